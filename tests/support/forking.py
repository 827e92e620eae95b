"""A folder of the real commands that start at once, as forks of a process that has fairseq."""

import atexit
import functools
import os
import shlex
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

TESTS = Path(__file__).parent
COMMANDS = [
    "python",
    "styletx",
    "fairseq-hydra-train",
    *(f"fairseq-{name}" for name in ("preprocess", "train", "generate", "interactive", "validate")),
]


@functools.cache
def forked_commands():
    cleanup = ExitStack()
    atexit.register(cleanup.close)
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
    client = [sys.executable, "-I", "-S", str(TESTS / "fork_client.py"), str(folder / "socket")]
    for name in COMMANDS:
        (folder / name).write_text(f'#!/bin/sh\nexec {shlex.join(client)} {name} "$@"\n')
        (folder / name).chmod(0o700)
    with socket.create_server(str(folder / "socket"), family=socket.AF_UNIX) as listener:
        number = listener.fileno()
        server = [sys.executable, TESTS / "fork_server.py", str(number), folder / "python"]
        cleanup.enter_context(subprocess.Popen(server, stdin=subprocess.PIPE, pass_fds=[number]))
    return folder


def run_forked(arguments, stdin="", cwd=None):
    """Any of the commands that this one starts, as a shell script or a recipe does, forks too."""
    path = os.pathsep.join([str(forked_commands()), os.environ["PATH"]])
    result = subprocess.run(
        arguments,
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        capture_output=True,
        cwd=cwd,
        env={**os.environ, "PATH": path},
    )
    # Not by `text=True`, which would hide the line endings.
    result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
    return result
