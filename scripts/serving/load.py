"""Many clients at once on a server that this starts, on loopback."""

import json
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from http.client import HTTPConnection
from itertools import cycle
from random import Random
from statistics import mean
from typing import NamedTuple

import psutil

CLIENTS = 16


class Item(NamedTuple):
    text: str
    to: str


def under_load(
    command: Sequence[str], expected: Mapping[Item, str], seconds: float
) -> dict[str, float]:
    """Each request is for one text, and its answer must be what that text got in a batch."""
    with subprocess.Popen([*command, "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            ports = (re.search(r":(\d+)/ until", line) for line in server.stderr)
            found = next(filter(None, ports), None) or sys.exit("error: the server did not start")
            return _measured(int(found[1]), psutil.Process(server.pid), expected, seconds)
        finally:
            server.terminate()


def _measured(
    port: int, server: psutil.Process, expected: Mapping[Item, str], seconds: float
) -> dict[str, float]:
    items, started = cycle(Random(0).sample(list(expected), len(expected))), time.perf_counter()

    def client() -> Counter[str]:
        counts: Counter[str] = Counter()
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            while time.perf_counter() - started < seconds:
                item, kind = next(items), {"Content-Type": "application/json"}
                connection.request("POST", "/v1/transfer", json.dumps(item._asdict()), kind)
                response = connection.getresponse()
                answer = json.load(response)
                is_right = (answer.get("source"), answer.get("text")) == (item.text, expected[item])
                counts[
                    "failed" if response.status != 200 else "right" if is_right else "wrong"
                ] += 1
        return counts

    memory = [server.memory_info().rss / 1e9]
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(client) for _ in range(CLIENTS)]
        while wait(clients, 0.25).not_done:
            memory.append(server.memory_info().rss / 1e9)
    counts, third = sum((c.result() for c in clients), Counter[str]()), max(len(memory) // 3, 1)
    return {
        "answers_per_second": counts["right"] / (time.perf_counter() - started),
        "answers": counts.total(),
        "failed": counts["failed"],
        "wrong": counts["wrong"],
        "server_peak_gb": max(memory),
        "memory_last_third_over_middle": mean(memory[-third:]) / mean(memory[-2 * third :][:third]),
    }
