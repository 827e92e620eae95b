"""The files that version 2 of a run changed or added, as it saved them."""

import shutil
from pathlib import Path
from types import SimpleNamespace

from fairseq_styletx.backends.chat.asking import Reply
from fairseq_styletx.backends.chat.cache import ReplyCache
from fairseq_styletx.runs.adapter import AdapterSettings
from fairseq_styletx.runs.card import Card
from fairseq_styletx.runs.finding import styles_of
from fairseq_styletx.runs.manifest import Manifest
from fairseq_styletx.runs.steering import load_steering

RUN = Path(__file__).with_name("run_format_2")


def test_the_run_opens():
    assert Manifest.load_finished(RUN).verdict == {"grade": "good", "findings": []}
    assert Card.load(RUN) == Card(["en"], source_styles=["plain"])
    assert styles_of(RUN) == AdapterSettings.load(RUN / "model").styles
    assert styles_of(RUN)[-2:] == ["polite", "pirate"]
    steering = load_steering(RUN / "model")["pirate"]
    assert (steering.edit_cost, steering.words["my"]) == (0.23, 5.61)


def test_its_replies_are_found(tmp_path):
    path = shutil.copyfile(RUN / "data/replies.sqlite", tmp_path / "replies")
    cache = ReplyCache(SimpleNamespace(name="m", place="this machine"), path)
    assert cache.get([{"role": "user", "content": "Hello."}]) == Reply("Ahoy.")
