import json
import os
import time

import pytest
from filelock import FileLock
from huggingface_hub import constants

from fairseq_styletx.cli.main import main
from fairseq_styletx.rewriters.pretrained.onnx.layout import FORMAT_VERSION
from fairseq_styletx.storage import cache


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path))
    now = f"v{FORMAT_VERSION}-"
    for name, source, days in [
        ("v0-" + "a" * 20, "old/format", 0),
        (now + "b" * 20, "used/lately", 1),
        (now + "c" * 20, "used/once", 40),
        (now + "d" * 20, "long/unused", 100),
        (now + "e" * 20, str(tmp_path / "deleted"), 0),
        ("progress/1234", "a job", 100),
        ("videos", "not ours", 100),
    ]:
        (folder := tmp_path / "fairseq-styletx" / name).mkdir(parents=True)
        (folder / "facts.json").write_text(json.dumps({"source": source}))
        for path in (folder / "facts.json", folder):
            os.utime(path, (time.time() - days * 86_400,) * 2)
    return tmp_path / "fairseq-styletx"


def left(root):
    return sorted(json.loads(path.read_text())["source"] for path in root.rglob("facts.json"))


def test_only_conversions_go_out_of_date(root):
    stale = cache.out_of_date(cache.entries(), FORMAT_VERSION)
    assert [entry.folder.name[-1] for entry in stale] == ["a", "d", "e"]


def test_listing_removes_nothing_and_pruning_spares_what_is_not_ours(root, capsys):
    assert main(["cache"]) == 0
    assert len(left(root)) == 7
    assert " 40 days unused  kept         used/once, converted" in capsys.readouterr().out
    main(["cache", "--prune", "50"])
    assert left(root) == ["not ours", "used/lately", "used/once"]
    with FileLock(root / f"v{FORMAT_VERSION}-{'b' * 20}.lock"):
        main(["cache", "--prune", "0"])
    assert left(root) == ["not ours", "used/lately"]
