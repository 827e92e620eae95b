"""Lines, sentences and words."""

import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_styletx.errors import InputError
from fairseq_styletx.text import lines
from fairseq_styletx.text.lines import MAX_LINE_LENGTH, line_batches, without_ending
from fairseq_styletx.text.segmentation import is_tokenised, sentence_spans


def decode(data, encoding="utf-8"):
    batches = line_batches(io.BytesIO(data), "f", encoding)
    return [without_ending(line) for batch in batches for line in batch]


@pytest.mark.parametrize("chunk", [1, 2, 1000])
@pytest.mark.parametrize(
    ("data", "encoding"),
    [
        ("é\n\nb\n".encode(), "utf-8"),
        ("é\n\nb".encode(), "utf-8"),
        ("é\r\n\r\nb\r\n".encode(), "utf-8"),
        ("é\r\rb\r".encode(), "utf-8"),
        ("é\n\nb\n".encode("utf-8-sig"), "utf-8"),
        ("é\r\n\r\nb".encode("utf-16"), "utf-16"),
        (b"\xe9\n\nb", "cp1252"),
    ],
)
def test_lines_are_the_same_however_saved_and_however_they_arrive(
    monkeypatch, data, encoding, chunk
):
    monkeypatch.setattr(lines, "CHUNK_BYTES", chunk)
    assert decode(data, encoding) == ["é", "", "b"]


def test_only_line_endings_end_a_line():
    text = "a\u2028b\x0cc\x85d"
    assert decode(text.encode()) == [text]


@pytest.mark.parametrize(
    ("data", "line"), [("a\ncafé".encode("latin-1"), 2), ("a\nb".encode("utf-16-le"), 1)]
)
def test_other_encodings_are_refused_by_line(data, line):
    with pytest.raises(InputError, match=f"f, line {line}: not UTF-8.*--encoding"):
        decode(data)


def test_an_endless_line_is_refused_without_reading_it_all():
    stream = io.BytesIO(b"fine\n" + b"a" * 100 * MAX_LINE_LENGTH)
    with pytest.raises(InputError, match="line 2: longer than 100,000"):
        list(line_batches(stream, "f", "utf-8"))
    assert stream.tell() < 2 * MAX_LINE_LENGTH


@pytest.mark.parametrize(
    "marked",
    [
        "It was bad.| We left!!  |Why? |no idea",
        "Dr. Lee paid $4.50 at 5 p.m. on St. Mark's day.| It was OK. |Fine.",
        "the food was cold. |service too",
        'He said "go!" and went. |"Stop." |She did.',
        "Well... maybe not... |No.",
        "it was bad . |we left ! ! |so sad",
        "Great! :) 😀",
        "One line\r\n|Another",
        "很难吃。|服务也不好\uff01|「真的。」|是",
        "खाना अच्छा था। |हम खुश थे।",
        "See example.com/a?b=c now",
    ],
)
def test_sentences_end_where_marked(marked):
    text = marked.replace("|", "")
    assert [text[a:b] for a, b in sentence_spans(text)] == [s.strip() for s in marked.split("|")]


@given(st.text(st.sampled_from("aB .!?…。\n\"')😀\xa0") | st.characters()))
def test_sentences_lie_in_order_and_cover_every_word(text):
    edges = [edge for span in sentence_spans(text) for edge in span]
    assert edges == sorted(edges)
    covered = "".join(text[a:b] for a, b in sentence_spans(text))
    assert covered.count("😀") == text.count("😀")
    # A letter with a bracket may be a list's mark.
    assert covered.count("B") >= text.count("B") - text.count("B)")


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [("so , mr. x left .", True), ("So, he left.", False), ("很好。", False), ("很 好 。", True)],
)
def test_tokenised_text_is_recognised(sentence, expected):
    assert is_tokenised([sentence]) == expected
