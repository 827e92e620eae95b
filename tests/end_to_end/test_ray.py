import os
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.paths import ROOT
from tests.support.tiny_backbone import PAIRS

COLD, HOT = PAIRS[0][:2]


@pytest.mark.slow
def test_the_example_rewrites_a_table_on_a_local_cluster(pairs_run, tmp_path):
    pq.write_table(pa.table({"id": range(60), "text": [COLD, None] * 30}), tmp_path / "a.parquet")
    arguments = [tmp_path / "a.parquet", tmp_path / "out", "positive", pairs_run / "model"]
    command = [sys.executable, ROOT / "examples/ray_table.py", *arguments]
    subprocess.run(command, check=True, timeout=300, env=os.environ | {"RAY_ADDRESS": "local"})
    found = pq.read_table(tmp_path / "out").sort_by("id").to_pydict()
    assert found["rewrite"] == [HOT, ""] * 30
    assert found["status"] == ["rewritten", "skipped"] * 30
