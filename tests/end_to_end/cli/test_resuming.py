"""A table job that is stopped, or whose input changes. A chat model's requests mark the moments."""

import signal
import subprocess
import sys
from collections import Counter
from random import Random

import pytest

from fairseq_styletx.formats.lines import read_lines, write_lines
from fairseq_styletx.formats.tables import open_table
from fairseq_styletx.formats.tables.writing import write_table
from tests.support.chat_server import chat_server, said
from tests.support.helpers import run

TEXTS = [f"We sail on day {n}." for n in range(60)]


def write(path, texts):
    write_lines(plain := path.with_name("plain.tsv"), ["text", *texts])
    with path.open("wb") as stream:
        table = open_table(plain, {"text": ["text"]}, "utf-8")
        write_table(table, path.suffix[1:], stream, {"id": str}, ([t[-3:]] for t in texts))
    plain.unlink()
    return path


def cells(path):
    table = open_table(path, {"text": ["text"]}, "utf-8")
    return list(map(table.cells, table))


def heed_ctrl_c():
    """A shell's background job ignores it, and hands that on."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def arguments(server, path, out):
    return (
        f"transfer {path} --out {out} --to log --llm m --llm-url {server.url} --no-check --status"
    )


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "xlsx"])
def test_a_job_that_was_killed_three_times_ends_like_an_unbroken_one(tmp_path, suffix):
    path, moments = (
        write(tmp_path / f"a.{suffix}", TEXTS),
        sorted(Random(suffix).sample(range(2, 60), 3)),
    )
    whole, broken = (tmp_path / f"{name}.{suffix}" for name in ("whole", "broken"))
    signals, process = (
        dict(zip(moments, [signal.SIGKILL, signal.SIGTERM, signal.SIGINT], strict=True)),
        None,
    )

    def answer(text):
        if number := signals.pop(len(server.requests), None):
            process.send_signal(number)
        return said(f"Log: {text}")

    with chat_server(answer) as server:
        command = [
            sys.executable,
            "-m",
            "fairseq_styletx.cli.main",
            *arguments(server, path, broken).split(),
        ]
        for status in (-9, 143, 130):
            with subprocess.Popen(
                command, stderr=subprocess.DEVNULL, preexec_fn=heed_ctrl_c
            ) as process:
                assert process.wait() == status
            assert sorted(p.name for p in tmp_path.iterdir()) == [
                path.name,
                f"{broken.name}.progress",
            ]
        assert (tmp_path / f"{broken.name}.progress").stat().st_mode & 0o077 == 0
        run(f"styletx {arguments(server, path, broken)}")
        # Only a reply that was on its way is asked for again.
        assert Counter(r.text for r in server.requests).keys() == set(TEXTS)
        assert len(server.requests) <= len(TEXTS) + 3
        run(f"styletx {arguments(server, path, whole)}")
    assert cells(broken) == cells(whole)
    assert suffix == "xlsx" or broken.read_bytes() == whole.read_bytes()
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_table_that_is_saved_during_the_job_gets_the_right_rows(tmp_path, suffix):
    path, new = write(tmp_path / f"a.{suffix}", TEXTS[:5]), ["We land.", *TEXTS[4:0:-1]]

    def answer(text):
        if len(server.requests) == 2:
            write(path, new)
        return said(f"Log: {text}")

    with chat_server(answer) as server:
        assert "has changed" in run(f"styletx {arguments(server, path, path)}").stderr
    assert [(row[0], row[2]) for row in cells(path)] == [(text, f"Log: {text}") for text in new]
    assert len(server.requests) == 6


def test_other_options_are_noticed(tmp_path):
    path, out = write(tmp_path / "a.csv", TEXTS[:20]), tmp_path / "b.csv"
    with chat_server(
        lambda t: (
            (402, {}) if len(server.requests) == 19 else said(f"Log: {t}".replace("sail", "go"))
        )
    ) as server:
        run(f"styletx {arguments(server, path, out)}", check=False)
        assert "starts afresh" in run(f"styletx {arguments(server, path, out)} --keep sail").stderr
    assert all("Log: We sail" in line for line in read_lines(out)[1:])
