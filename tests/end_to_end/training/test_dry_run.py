"""The script of a dry run."""

import os
import subprocess

from tests.support.helpers import run


def test_the_dry_run_script_stops_at_its_first_error(demo_data, tmp_path):
    script = run(f"styletx train {demo_data} --out {tmp_path}/run --dry-run").stdout
    for name, body in [("styletx", "exit 3"), ("fairseq-preprocess", "touch went-on")]:
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    shell = subprocess.run(["sh", "-c", script], env={"PATH": f"{tmp_path}:{os.defpath}"})
    assert (shell.returncode, list((tmp_path / "run").iterdir())) == (3, [])
