"""Imports the slow libraries once, then forks for each command that `fork_client.py` sends.

It never imports this package, so a command finds it as a fresh Python would. It ends when its
standard input does.
"""

import contextlib
import gc
import importlib
import logging
import marshal
import os
import runpy
import select
import signal
import socket
import sys
import threading
from importlib.metadata import entry_points
from pathlib import Path

PRELOADED = [
    "fairseq",
    "torch._dynamo",
    "sklearn.linear_model",
    "ot",
    "transformers.modeling_utils",
    "transformers.models.auto.tokenization_auto",
]
SCRIPTS = entry_points(group="console_scripts")


def start(name, *arguments):
    if name != "python":
        sys.argv = [name, *arguments]
        sys.exit(SCRIPTS[name].load()())
    elif arguments[0] == "-c":
        sys.argv = ["-c", *arguments[2:]]
        sys.path.insert(0, "")
        exec(arguments[1], {"__name__": "__main__"})
    elif arguments[0] == "-m":
        sys.argv = list(arguments[1:])
        sys.path.insert(0, "")
        runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
    else:
        sys.argv = list(arguments)
        sys.path.insert(0, str(Path(arguments[0]).resolve().parent))
        runpy.run_path(arguments[0], run_name="__main__")


def exit_status(command):
    try:
        start(*command)
    except SystemExit as stop:
        if isinstance(stop.code, str):
            print(stop.code, file=sys.stderr)
        return 1 if isinstance(stop.code, str) else stop.code or 0
    except BaseException:
        sys.excepthook(*sys.exc_info())
        return 1
    return 0


def end_with(client):
    client.recv(1)
    os.kill(os.getpid(), signal.SIGKILL)


def serve(client):
    """Take over the client's streams, folder and environment, and run its command."""
    _, streams, _, _ = socket.recv_fds(client, 1, 3)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    command, folder, environment = marshal.load(client.makefile("rb"))
    sys.stdin = os.fdopen(0, encoding="utf-8", closefd=False)
    sys.stdout = os.fdopen(1, "w", encoding="utf-8", closefd=False)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    threading.Thread(target=end_with, args=[client], daemon=True).start()
    status = exit_status(command)
    sys.stdout.flush()
    sys.stderr.flush()
    client.send(bytes([status]))


def main(listener, python):
    for name in PRELOADED:
        with contextlib.suppress(ModuleNotFoundError):
            importlib.import_module(name)
    # Importing fairseq set these, which a command may want to do first.
    logging.root.handlers.clear()
    logging.root.setLevel(logging.WARNING)
    # So that a recipe's stages are forked too.
    sys.executable = python
    gc.freeze()
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        client, _ = listener.accept()
        if os.fork() == 0:
            try:
                serve(client)
            finally:
                os._exit(0)
        client.close()
        with contextlib.suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass


if __name__ == "__main__":
    del sys.path[0]
    main(socket.socket(fileno=int(sys.argv[1])), sys.argv[2])
