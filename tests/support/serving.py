"""The real server as a process, and asking it."""

import json
import os
import re
import subprocess
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from typing import NamedTuple

JSON = {"Content-Type": "application/json"}


class Answer(NamedTuple):
    status: int
    body: object
    headers: object


def ask(port, route, body=None, method=None, **headers):
    """`body` is sent as JSON, unless it is bytes already."""
    data = body if body is None or isinstance(body, bytes) else json.dumps(body)
    with closing(HTTPConnection("127.0.0.1", port, timeout=120)) as connection:
        connection.request(
            method or ("GET" if body is None else "POST"), route, data, JSON | headers
        )
        response = connection.getresponse()
        text = response.read().decode()
    is_json = response.headers["Content-Type"] == "application/json"
    return Answer(response.status, json.loads(text) if is_json else text, response.headers)


@contextmanager
def serving(model, *flags, **environment):
    """The process, with its `port`."""
    command = ["-m", "fairseq_styletx.cli.main", "serve", "--port", "0", *map(str, flags)]
    command += ["--model", str(model)] if model else []
    with subprocess.Popen(
        [sys.executable, *command], stderr=subprocess.PIPE, text=True, env=os.environ | environment
    ) as process:
        try:
            ports = (re.search(r"127\.0\.0\.1:(\d+)/ until", line) for line in process.stderr)
            process.port = int(next(filter(None, ports))[1])
            yield process
        finally:
            process.kill()
