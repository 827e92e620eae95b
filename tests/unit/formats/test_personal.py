"""Telling the entries of a vocabulary that may identify somebody."""

import pytest

from fairseq_styletx.formats.corpus.personal import find_names, personal_entries


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_names_are_told_by_their_capitals():
    sentences = ["The soup by Okafor was Bad.", "Nowak's soup was bad, I say.", "Soup was bad."]
    assert find_names(sentences + ["The end."] * 10) == ["nowak", "okafor"]


def test_entries_that_look_personal_are_sorted_by_kind():
    counts = {"▁nowak's": 3, "▁soup": 3, "rice": 50, "45": 3, "ac-4471": 3, "jo@x.org": 3}
    found = {("number", "ac-4471"), ("address", "jo@x.org")}
    assert set(personal_entries(counts, {"nowak"})) == found | {("name", "nowak's")}
    rare = {("rare word", "nowak's"), ("rare word", "soup")}
    assert set(personal_entries(counts, set())) == found | rare
