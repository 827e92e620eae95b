"""`exit_with_parent.py PID MODULE ...` runs the module, and ends when that process does.

So however `styletx` dies, no orphan goes on writing into a run folder whose lock is gone. Waiting
for a pipe to close would be quicker, but on Windows a pending read blocks all other use of it.
"""

import os
import runpy
import sys
import threading
import time
from contextlib import suppress

import psutil

POLL_SECONDS = 0.05


def _exit_with(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(POLL_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_exit_with, args=[int(sys.argv[1])], daemon=True).start()
    del sys.argv[:2], sys.path[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
