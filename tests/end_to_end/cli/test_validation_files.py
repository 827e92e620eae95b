"""The names that validation files go by."""

import gzip

import pytest

from fairseq_styletx.formats.corpus.source import Source


@pytest.mark.parametrize(
    ("train", "valid"),
    [
        ("train.{}", "dev.{}"),
        ("{}.txt", "Dev.{}.txt"),
        ("train.{}.txt.gz", "validation.{}.gz"),
        ("{}.txt.gz", "val.{}"),
    ],
)
def test_validation_files_go_by_several_names(tmp_path, train, valid):
    for name, text in [(train, "train"), (valid, "valid")]:
        for style in "ab":
            pack = gzip.compress if name.endswith(".gz") else bytes
            (tmp_path / name.format(style)).write_bytes(pack(f"{text} {style}\n".encode()))
    (tmp_path / "dev.log.1").write_text("not a style")
    texts = Source(tmp_path).read()
    assert texts.train == {"a": ["train a"], "b": ["train b"]}
    assert texts.valid == {"a": ["valid a"], "b": ["valid b"]}
