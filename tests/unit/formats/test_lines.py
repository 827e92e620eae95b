"""Reading lines."""

import io

import pytest

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats import lines
from fairseq_styletx.formats.lines import MAX_LINE_LENGTH, line_batches, without_ending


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
