import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_styletx.data.folder import TextCorpus
from fairseq_styletx.data.text import decode_lines, write_lines
from fairseq_styletx.data.vocabulary import UNK
from fairseq_styletx.errors import InputError


@pytest.mark.parametrize(
    "data",
    [b"a\n\nb\n", b"a\n\nb", b"a\r\n\r\nb\r\n", b"a\r\rb\r", b"\xef\xbb\xbfa\n\nb\n"],
    ids=["clean", "no final newline", "CRLF", "CR", "BOM"],
)
def test_lines_are_the_same_however_saved(data):
    assert list(decode_lines(io.BytesIO(data), "f")) == ["a", "", "b"]


def test_only_line_endings_end_a_line():
    text = "a\u2028b\x0cc\x85d"
    assert list(decode_lines(io.BytesIO(text.encode()), "f")) == [text]


@pytest.mark.parametrize(
    ("data", "line"), [("a\ncafé".encode("latin-1"), 2), ("a\nb".encode("utf-16-le"), 1)]
)
def test_other_encodings_are_refused_by_line(data, line):
    with pytest.raises(InputError, match=f"f, line {line}: not UTF-8"):
        list(decode_lines(io.BytesIO(data), "f"))


def test_words_know_their_offsets_and_ids(corpus):
    [sentence] = corpus.vocabulary.parse([" b  zed\ta zed </s>"])
    assert [(w.text, w.start, w.end, w.ids) for w in sentence.words] == [
        ("b", 1, 2, (5,)),
        ("zed", 4, 7, (20,)),
        ("a", 8, 9, (4,)),
        ("zed", 10, 13, (20,)),
        ("</s>", 14, 18, (21,)),
    ]
    assert corpus.vocabulary.spell([21, 4, 20, UNK]) == ["</s>", "a", "zed", "<unk>"]


def test_a_rewrite_keeps_the_spacing_it_did_not_touch(corpus):
    [sentence] = corpus.vocabulary.parse(["  a\tb c  d   e "])
    assert sentence.rewritten(["a", "b", "f", "g", "d", "e"]) == "  a\tb f g d   e "


@given(st.text())
def test_any_text_survives_parsing(corpus, text):
    [sentence] = corpus.vocabulary.parse([text])
    assert sentence.rewritten(corpus.vocabulary.spell(sentence.ids)) == text


def sentences(style, count=40):
    return [f"{style} number {n}" for n in range(count)]


def test_a_messy_folder_reads_like_a_clean_one(tmp_path):
    for style in "ab":
        write_lines(tmp_path / "clean" / f"train.{style}", sentences(style))
        messy = ["", *(f" {line.replace(' ', '  ')}\t\r" for line in sentences(style)), " "]
        write_lines(tmp_path / "messy" / f"Train.{style}.txt", messy)
    assert TextCorpus.read(tmp_path / "messy") == TextCorpus.read(tmp_path / "clean")


def test_held_out_sentences_leave_training_with_their_duplicates(tmp_path):
    write_lines(tmp_path / "train.a", sentences("a") * 2)
    write_lines(tmp_path / "train.b", sentences("b"))
    write_lines(tmp_path / "valid.b", ["given"])
    corpus = TextCorpus.read(tmp_path)
    assert len(corpus.valid["a"]) == 2
    assert sorted(corpus.train["a"] + corpus.valid["a"] * 2) == sorted(sentences("a") * 2)
    assert (corpus.train["b"], corpus.valid["b"]) == (sentences("b"), ["given"])


@pytest.mark.parametrize(
    ("name", "lines", "message"),
    [
        ("notes", [], "has 1 train.<style> files"),
        ("train.b", ["", " "], "train.b has 0 sentences"),
        ("train.b", ["same"] * 20, "every sentence of style 'b' is the same"),
        ("train.b.bak", sentences("b"), "a style's name may have only"),
        ("train.a.txt", sentences("a"), "are both style 'a'"),
    ],
)
def test_a_bad_folder_is_refused(tmp_path, name, lines, message):
    write_lines(tmp_path / "train.a", sentences("a"))
    write_lines(tmp_path / name, lines)
    with pytest.raises(InputError, match=message):
        TextCorpus.read(tmp_path)
