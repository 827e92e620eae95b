"""The download script, against a local server with made-up reviews in the repositories' layout."""

import json
import os
import subprocess
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from fairseq_styletx.formats.lines import read_lines, write_lines
from tests.support.helpers import run
from tests.support.paths import ROOT

SCRIPT = ROOT / "scripts/get_yelp.py"
SHEN = "shentianxiao/language-style-transfer/master/data/yelp"
LUO = "luofuli/DualRL/master"
SYSTEMS = "CrossAlignment_Shen DeleteRetrieve_Li DualRL UnpairedRL_Xu UnsuperMT_Zhang"


@pytest.fixture
def served(tmp_path, demo_data):
    folder = tmp_path / "served"
    for number, (style, other) in enumerate([("negative", "positive"), ("positive", "negative")]):
        train, valid, test = (
            read_lines(demo_data / f"{split}.{style}")[:50] for split in ("train", "valid", "test")
        )
        rewrites = read_lines(demo_data / f"test.{other}")[50:]
        unwanted = [train[0], valid[0], test[0], rewrites[0], "in both styles .", ""]
        files = {
            f"{SHEN}/sentiment.dev.{number}": train[:30],
            f"{SHEN}/sentiment.test.{number}": unwanted + train[30:],
            f"{LUO}/data/yelp/dev.{number}": valid,
            f"{LUO}/data/yelp/test.{number}": [f"{line} \r" for line in test],
            **{f"{LUO}/references/yelp/reference{n}.{number}": rewrites for n in range(4)},
            **{f"{LUO}/outputs/yelp/{name}/test.{number}.tsf": test for name in SYSTEMS.split()},
            f"{LUO}/outputs/yelp/DualRL/test.{number}.tsf": rewrites,
        }
        for name, lines in files.items():
            write_lines(folder / name, lines)
    return folder


@pytest.fixture
def get(served):
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served))
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield lambda out: subprocess.run(
        [sys.executable, SCRIPT, out, "--mirror", f"http://127.0.0.1:{server.server_port}/"],
        env=os.environ | {"no_proxy": "127.0.0.1"},
        capture_output=True,
        text=True,
    )
    server.shutdown()
    server.server_close()


def test_the_download_is_ready_for_the_table(get, tmp_path, demo_data):
    out = tmp_path / "yelp"
    assert get(out).returncode == 0
    for name in ["train.negative", "train.positive", "valid.negative", "test.positive"]:
        assert read_lines(out / name) == read_lines(demo_data / name)[:50]
    systems = " ".join(map(str, sorted(out.glob("outputs/*"))))
    report = json.loads(run(f"styletx evaluate {out} {systems} --json").stdout)
    assert "|refs:4,4|" in report["signature"]
    assert {row["system"]: row["bleu"] == 100 for row in report["systems"]} == {
        **dict.fromkeys(["CrossAlign", "DelRetri", "Unpaired", "UnsuperMT"], False),
        "DualRL": True,
        "copy the input": False,
    }
    assert "is not empty; give a new folder" in get(out).stderr


@pytest.mark.parametrize(
    ("name", "lines", "message"),
    [
        (f"{SHEN}/sentiment.test.1", None, "HTTP Error 404"),
        (f"{LUO}/data/yelp/dev.0", [], "is empty"),
        (f"{LUO}/references/yelp/reference3.1", ["<html>"], "has 1 lines for 50 test sentences"),
    ],
)
def test_a_bad_file_is_named_and_nothing_is_written(get, served, tmp_path, name, lines, message):
    (served / name).unlink()
    if lines is not None:
        write_lines(served / name, lines)
    result = get(tmp_path / "yelp")
    [line] = result.stderr.splitlines()
    assert result.returncode == 1
    assert name in line
    assert message in line
    assert not (tmp_path / "yelp").exists()
