"""The boot module lets fairseq import, and touches nothing else."""

import subprocess
import sys


def python(code, tmp_path):
    result = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def test_other_programs_load_nothing_more(tmp_path):
    code = "import sys; print([m in sys.modules for m in ('_fairseq_styletx_boot', 'dataclasses')])"
    assert python(code, tmp_path) == "[True, False]"


def test_other_dataclasses_stay_unhashable(tmp_path):
    code = "import fairseq, dataclasses; print(dataclasses.make_dataclass('Mine', ['x']).__hash__)"
    assert python(code, tmp_path) == "None"


def test_the_command_starts_without_torch(tmp_path):
    code = "import sys, fairseq_styletx.cli.main; print('torch' in sys.modules)"
    assert python(code, tmp_path) == "False"
