"""An OpenAI-compatible endpoint on a free local port, answering by a function."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


def said(text, finish_reason="stop", refusal=None):
    message = {"role": "assistant", "content": text, "refusal": refusal}
    return 200, {"choices": [{"index": 0, "finish_reason": finish_reason, "message": message}]}


def failed(status, message, code=None):
    return status, {"error": {"message": message, "code": code}}


@contextmanager
def chat_server(answer):
    """`answer` takes the quoted text. The server has its `url`, and the `requests` so far."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            quoted = (re.search(r'(?s)Text: "(.*)"', turn["content"]) for turn in body["messages"])
            text = list(filter(None, quoted))[-1][1]
            key = self.headers["Authorization"].removeprefix("Bearer ")
            requests.append(
                SimpleNamespace(text=text, key=key, path=self.path, headers=self.headers, **body)
            )
            status, fields = answer(text)
            content = json.dumps(fields).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(content)))
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *unused):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield SimpleNamespace(
                url=f"http://127.0.0.1:{server.server_port}/v1", requests=requests
            )
        finally:
            server.shutdown()
