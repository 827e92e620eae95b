"""Counted words, in a pretrained rewriter's verdicts."""

import shutil

from fairseq_styletx import StyleTransfer
from fairseq_styletx.storage.steering import Steering, as_json


def test_a_marked_word_counts_against_a_register_but_not_an_opinion(pairs_run, tmp_path):
    folder = shutil.copytree(pairs_run / "model", tmp_path / "model")
    texts = {"formal": "Thank you for the help.", "positive": "The soup was hot."}

    def statuses():
        model = StyleTransfer.load(folder)
        return [model.transfer(text, style).status for style, text in texts.items()]

    assert statuses() == ["already_in_style"] * 2
    marked = Steering(words={"the": 50.0})
    (folder / "steering.json").write_bytes(as_json(dict.fromkeys(texts, marked)))
    assert [status == "already_in_style" for status in statuses()] == [False, True]
