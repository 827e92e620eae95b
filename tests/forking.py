"""Running a command's own entry point in a fork of a process that has imported torch already."""

import logging
import multiprocessing
import os
import subprocess
import sys
import tempfile
from importlib.metadata import entry_points
from pathlib import Path

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["fairseq", "torch._dynamo", "sklearn.linear_model", "ot", __name__])


def _command(arguments, folder, cwd):
    for descriptor, name in enumerate(["in", "out", "err"]):
        os.dup2(os.open(folder / name, os.O_RDWR | os.O_CREAT), descriptor)
    sys.stdin = os.fdopen(0, encoding="utf-8")
    logging.root.handlers.clear()
    logging.root.setLevel(logging.WARNING)
    os.chdir(cwd)
    sys.argv = arguments
    [script] = entry_points(group="console_scripts", name=arguments[0])
    try:
        sys.exit(script.load()())
    except Exception:
        sys.excepthook(*sys.exc_info())
        sys.exit(1)


def run_forked(arguments, stdin, cwd):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "in").write_bytes(stdin.encode() if isinstance(stdin, str) else stdin)
        process = FORKS.Process(target=_command, args=(arguments, folder, cwd or Path.cwd()))
        process.start()
        process.join()
        outputs = ((folder / stream).read_bytes().decode() for stream in ("out", "err"))
        return subprocess.CompletedProcess(arguments, process.exitcode, *outputs)
