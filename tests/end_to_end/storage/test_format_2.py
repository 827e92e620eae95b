"""The files that version 2 of a run changed or added, as it saved them."""

import shutil
from types import SimpleNamespace

from fairseq_styletx.rewriters.chat.cache import ReplyCache
from fairseq_styletx.rewriters.chat.prompts import Reply
from fairseq_styletx.storage.adapter import AdapterSettings
from fairseq_styletx.storage.card import Card
from fairseq_styletx.storage.finding import styles_of
from fairseq_styletx.storage.manifest import Manifest
from fairseq_styletx.storage.steering import load_steering
from tests.support.paths import FIXTURES

RUN = FIXTURES / "run_format_2"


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
