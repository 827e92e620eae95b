"""llama.cpp's server on loopback: greedy and unchecked."""

import json
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from fairseq_styletx.storage.resources import thread_count

# For each slot.
CONTEXT = 512


class Peer:
    def __init__(self, port: int, slots: int) -> None:
        self._port, self._slots = port, slots

    def ask(self, route: str, body: object = None) -> Any:
        with closing(HTTPConnection("127.0.0.1", self._port)) as connection:
            connection.request("POST" if body else "GET", route, json.dumps(body) if body else None)
            response = connection.getresponse()
            if response.status != 200:
                raise ConnectionError(f"llama.cpp answered {route} with {response.read()!r}")
            return json.load(response)

    def _complete(self, prompt: list[int], most: int) -> str:
        greedy = {"temperature": 0, "samplers": ["top_k"], "top_k": 1, "cache_prompt": True}
        return self.ask("/completion", {"prompt": prompt, "n_predict": most, **greedy})["content"]

    def rewrite(self, prompts: Sequence[tuple[list[int], int]]) -> list[str]:
        """Each prompt comes with the most tokens that its rewrite may have."""
        with ThreadPoolExecutor(self._slots) as pool:
            return list(pool.map(lambda own: self._complete(*own), prompts))


@contextmanager
def peer(server: Path | None, model: Path, slots: int) -> Iterator[Peer]:
    """Without a `server`, it is the wheel's."""
    program = [server] if server else [sys.executable, Path(__file__).with_name("wheel_server.py")]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = f"--port {port} -np {slots} -c {slots * CONTEXT} -t {thread_count()} --cache-ram 0"
    command = [*program, "-m", model, "--offline", *flags.split()]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with suppress(ConnectionError):
                    Peer(port, slots).ask("/health")
                    break
                time.sleep(0.2)
            else:
                sys.exit(f"error: {program[-1]} did not start")
            yield Peer(port, slots)
        finally:
            process.terminate()
