"""Runs the module named by its first argument, and ends when its own parent does.

The parent holds the other end of standard input. However it dies the pipe closes, so no orphan goes
on writing into a run folder whose lock is gone.
"""

import os
import runpy
import sys
import threading


def _exit_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    del sys.argv[0], sys.path[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
