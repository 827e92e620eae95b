"""An export, as others get it: from a mock of the hub, and through peft."""

import hashlib
import json
import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from tests.support.tiny_backbone import PAIRS

COLD, HOT = PAIRS[0][:2]
COMMIT = "c" * 40


@pytest.fixture
def hub(pairs_run):
    """It has `me/mine`, with the tag `v1`, and `me/other`, which is not an export."""
    files = {path.name: path.read_bytes() for path in (pairs_run / "model").iterdir()}
    repositories, asked = {"mine": files | {"run.py": b""}, "other": {"config.json": b"{}"}}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            found = re.match(r"(/api/models)?/me/(\w+)(?:/(\w+)/(\w+)/?([^?]*))?", self.path)
            own = repositories.get(found[2], {}) if found else {}
            if not own or found[4] not in (None, "main", "v1", COMMIT):
                content = None
            elif found[3] == "tree":
                content = [
                    {"type": "file", "path": n, "size": len(c), "oid": hashlib.sha1(c).hexdigest()}
                    for n, c in own.items()
                ]
            elif found[1]:
                content = {
                    "id": found[2],
                    "sha": COMMIT,
                    "siblings": [{"rfilename": n} for n in own],
                }
            else:
                content = own.get(found[5])
            body = content if isinstance(content, bytes) else json.dumps(content).encode()
            self.send_response(404 if content is None else 200)
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", hashlib.sha1(body).hexdigest())
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body * (self.command == "GET"))

        do_HEAD = do_GET

        def log_message(self, *unused):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}", asked=asked)
        server.shutdown()


def test_a_model_comes_from_the_hub_once_and_a_slip_in_a_path_never_goes_there(hub, tmp_path):
    def styletx(arguments):
        own = {"HF_ENDPOINT": hub.url, "HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "0"}
        command = [sys.executable, "-m", "fairseq_styletx.cli.main", *arguments.split()]
        hub.asked.clear()
        return subprocess.run(
            command, input=COLD, capture_output=True, text=True, env=os.environ | own, cwd=tmp_path
        )

    assert styletx("transfer --to positive --model me/mine@v1").stdout == f"{HOT}\n"
    assert not list(tmp_path.rglob("run.py"))
    assert "positive" in styletx("styles --model me/mine@v1").stdout and not hub.asked
    assert "no model that styletx export wrote" in styletx("styles --model me/other").stderr
    assert "there is no folder me/mine" in styletx("styles --model me/mine@v2").stderr
    (tmp_path / "me").mkdir()
    assert styletx("styles --model me/secret").returncode == 1 and not hub.asked


def test_the_model_cards_code_rewrites_with_peft_alone(pairs_run):
    card, names = (pairs_run / "model/README.md").read_text(), {}
    assert card.startswith("---\n") and 'library_name: "peft"' in card
    [code] = re.findall(r"(?s)```python\n(.*?)```", card)
    exec(code.replace("FOLDER_OR_HUB_NAME", str(pairs_run / "model")), names)
    assert names["rewrite"](COLD, "positive") == HOT
