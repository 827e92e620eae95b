"""What Windows does differently, imitated on any system."""

import io
import logging
import subprocess
import sys
from argparse import Namespace
from pathlib import Path

from fairseq_styletx.cli.main import run_politely
from fairseq_styletx.training import running


def test_a_tables_line_endings_reach_standard_output_as_they_are(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO(), newline="\r\n"))
    monkeypatch.setattr(logging, "basicConfig", lambda **unused: None)
    assert run_politely(lambda args: print("a,b", end="\r\n"), Namespace()) == 0
    assert written.getvalue() == b"a,b\r\n"


def test_a_stage_follows_its_parent_without_reading_standard_input(tmp_path, monkeypatch):
    (tmp_path / "stage.py").write_text("print(input(), flush=True)\ninput()")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    script = Path(running.__file__).with_name("exit_with_parent.py")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen([sys.executable, "-c", "input()"], **pipes) as parent,
        subprocess.Popen([sys.executable, script, str(parent.pid), "stage"], **pipes) as stage,
    ):
        print("all of it", file=stage.stdin, flush=True)
        assert stage.stdout.readline() == "all of it\n"
        parent.kill()
        assert stage.wait(60) == 1
