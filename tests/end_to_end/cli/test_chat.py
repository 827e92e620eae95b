"""`styletx transfer --llm`, against a mock endpoint."""

import json
import pickle
import re
import sqlite3
from collections import Counter
from contextlib import closing
from itertools import cycle

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import csv as pa_csv
from pyarrow import json as pa_json

from fairseq_styletx import StyleTransfer
from fairseq_styletx.formats.lines import read_lines, write_lines
from fairseq_styletx.pipeline.goals import own_style
from fairseq_styletx.rewriters.chat.choice import ChatChoice
from fairseq_styletx.training.examples.from_chat import written_by_chat
from tests.support.chat_server import chat_server, failed, said
from tests.support.helpers import refusal, run

KEY = "sk-not-a-real-key"


AGAIN = "A reply that fails the check is asked for once more."


def logged(text):
    return said(f"Log: {text}")


def transfer(server, flags=""):
    return f"styletx transfer --to 'like a log' --llm mock --llm-url {server.url} {flags}"


def test_spans_and_kept_words_survive_and_faults_are_counted():
    replies = {
        "We sail at 9:30 from Oslo.": said("At 9:30 we depart from Christiania."),
        "Pay the $5 fee now.": said("Settle the $7 fee forthwith."),
        "Go away.": said(None, refusal="No."),
        "It rains.": said("Rain, then", "length"),
    }
    with chat_server(replies.get) as server:
        result = run(transfer(server, "--keep oslo"), "\n".join([*replies, "", "It rains."]))
    assert result.stdout.split("\n") == [
        "At 9:30 we depart from Oslo.",
        "Settle the $5 fee forthwith.",
        *("Go away.", "It rains.", "", "It rains.", ""),
    ]
    lines = result.stderr.splitlines()
    assert lines[0] == f"Your texts will be sent to {server.url}, for mock: 4 requests. " + AGAIN
    assert lines[-2:] == ["Dropped refusals: 1", "Dropped truncated replies: 2"]
    assert "warning: line 3 could not be made like a log" in lines
    assert sorted(request.text for request in server.requests) == sorted(replies)


def test_a_table_gets_its_column_and_json_its_edits(tmp_path):
    (tmp_path / "a.csv").write_text("id,text\n1,We sail.\n2,NaN\n")
    with chat_server(logged) as server:
        table = run(transfer(server, f"{tmp_path}/a.csv")).stdout
        record = json.loads(run(transfer(server, "--json"), "We sail.").stdout)
    assert table == "id,text,rewrite\n1,We sail.,Log: We sail.\n2,NaN,\n"
    assert record["edits"] == [{"start": 0, "end": 0, "before": "", "after": "Log: "}]


def test_no_reply_is_paid_for_twice_and_the_key_is_not_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    texts, broken = [f"We sail on day {n}." for n in range(12)], {"We sail on day 6."}

    def answer(text):
        return failed(401, f"Wrong key {KEY}") if text in broken else logged(text)

    with chat_server(answer) as server:
        command = transfer(server, f"--llm-cache {tmp_path}/replies --llm-key-env MY_KEY")
        first = run(command, "\n".join(texts), check=False)
        broken.clear()
        second = run(command, "\n".join(texts))
    assert first.returncode == 1
    assert "401 ('Wrong key ...'); give --llm-key-env" in first.stderr.splitlines()[-1]
    assert second.stdout.splitlines() == [f"Log: {text}" for text in texts]
    assert Counter(r.text for r in server.requests) == Counter([*texts, "We sail on day 6."])
    assert {(r.key, r.model, r.path) for r in server.requests} == {
        (KEY, "mock", "/v1/chat/completions")
    }
    assert KEY.encode() not in (tmp_path / "replies").read_bytes()
    assert (tmp_path / "replies").stat().st_mode & 0o777 == 0o600


def test_a_table_resumes_after_an_error_with_no_cache_named(tmp_path):
    texts, broken = [f"We sail on day {n}." for n in range(40)], {"We sail on day 30."}
    write_lines(tmp_path / "a.csv", ["text", *texts])
    with chat_server(lambda t: failed(402, "Pay up") if t in broken else logged(t)) as server:
        command = transfer(server, f"{tmp_path}/a.csv --out {tmp_path}/b.csv")
        assert run(command, check=False).returncode == 1
        broken.clear()
        assert "10 requests" in run(command).stderr
    assert Counter(r.text for r in server.requests) == Counter([*texts, "We sail on day 30."])
    assert read_lines(tmp_path / "b.csv")[1:] == [f"{text},Log: {text}" for text in texts]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "b.csv"]


def test_a_reply_that_fails_the_check_is_asked_for_again_and_then_held_back():
    replies = {
        "We sail tomorrow.": iter(["Sailing Tuesday.", "Sailing tomorrow."]),
        "We owe them 2.5k.": iter(["Owing 250.", "Owing 25."]),
    }
    with chat_server(lambda text: said(next(replies[text]))) as server:
        result = run(transfer(server), "\n".join(replies))
    assert result.stdout.splitlines() == ["Sailing tomorrow.", "We owe them 2.5k."]
    assert (
        "changes a day, a time or a period ('tomorrow')"
        in server.requests[2].messages[-1]["content"]
    )
    assert result.stderr.splitlines()[-1].startswith("Held back 1 of 2 passages")
    with chat_server(lambda text: said("Owing 250.")) as server:
        assert run(transfer(server, "--no-check"), "We owe them 2.5k.").stdout == "Owing 250.\n"


def test_it_fails_if_no_reply_was_a_rewrite():
    with chat_server(lambda text: said(None, refusal="No.")) as server:
        result = run(transfer(server), "Go away.", check=False)
    assert (result.returncode, "(refusals: 1)" in result.stderr.splitlines()[-1]) == (1, True)


def test_a_busy_server_is_asked_again():
    answers = iter([failed(429, "Slow down"), failed(503, "Busy"), said("Log: calm.")])
    with chat_server(lambda text: next(answers)) as server:
        assert run(transfer(server), "It is calm.").stdout == "Log: calm.\n"


@pytest.mark.parametrize(
    ("answer", "message"),
    [(failed(404, "No model"), "check --llm"), ((200, {"page": 1}), "as a chat API does")],
)
def test_a_wrong_server_gets_its_cause(answer, message):
    with chat_server(lambda text: answer) as server:
        result = run(transfer(server), "Hello there.", check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--llm-url localhost:1", "not an address like"),
        ("--llm-url {url}?key=a", "name its key with --llm-key-env"),
        ("--model small", "--model does not go with --llm"),
        ("--to ' '", "' ' is no style"),
        ("--examples {folder}/many.txt", "give 1 to 20 examples"),
        ("--llm-cache {folder}/many.txt", "cannot keep replies"),
        ("--llm-cache {folder}/newer", "made by a newer"),
    ],
)
def test_mistakes_get_one_line_and_nothing_is_sent(tmp_path, flags, message):
    write_lines(tmp_path / "many.txt", ["All well."] * 21)
    with closing(sqlite3.connect(tmp_path / "newer")) as database:
        database.execute("PRAGMA user_version = 99")
    with chat_server(logged) as server:
        command = transfer(server, flags.format(url=server.url, folder=tmp_path))
        assert message in refusal(command, "Hello there.")
    assert server.requests == []
    assert (tmp_path / "many.txt").read_text() == "All well.\n" * 21


def test_a_time_limit_stops_the_asking_but_not_the_use_of_earlier_replies(tmp_path):
    texts = [f"We sail on day {n}." for n in range(40)]
    with chat_server(logged) as server:
        chat, goal = ChatChoice("mock", server.url), own_style("log")
        written_by_chat(chat, goal, texts[:16], tmp_path / "cache", "", 100)
        written = written_by_chat(chat, goal, texts, tmp_path / "cache", "", -1)
    assert len(server.requests) == len(written.pairs) == 16
    assert written.dropped == {"texts that were not asked about, for lack of time": 24}


def test_python_takes_an_endpoint_any_style_and_a_pickle_without_the_key(monkeypatch):
    monkeypatch.setenv("MOCK_KEY", KEY)
    with chat_server(logged) as server:
        model = StyleTransfer.load(llm="mock", llm_url=server.url, llm_key_env="MOCK_KEY")
        model.prepare()
        assert server.requests == []
        model.add_style("salty", [("Hello.", "Ahoy.")])
        assert KEY.encode() not in (pickled := pickle.dumps(model))
        assert pickle.loads(pickled).transfer("We sail.", "salty") == "Log: We sail."
    [request] = server.requests
    assert (request.key, request.messages[2]["content"]) == (KEY, "Ahoy.")


def test_a_saved_style_asks_what_its_description_and_examples_did(tmp_path):
    (tmp_path / "a.csv").write_text("text,rewrite\nHello there.,Ahoy there.\n")
    shown, saved = f"--to 'like a log' --examples {tmp_path}/a.csv", tmp_path / "log.json"
    run(f"styletx styles {shown} --save {saved}")
    assert json.loads(saved.read_text())["pairs"] == [["Hello there.", "Ahoy there."]]
    assert "is there already" in refusal(f"styletx styles {shown} --save {saved}")
    with chat_server(logged) as server:
        for flags in (shown, f"--to {saved}"):
            run(f"styletx transfer --llm mock --llm-url {server.url} {flags}", "We sail.")
    assert server.requests[0].messages == server.requests[1].messages


def asked_styles(server):
    return [re.search(r"Style: (.*)", r.messages[-1]["content"])[1] for r in server.requests]


def test_each_row_gets_its_own_style_or_its_labels_opposite(tmp_path):
    (path := tmp_path / "a.csv").write_text(
        "text,label\nIt is bad.,Negative\n,\nIt is good.,positive\n"
    )
    with chat_server(logged) as server:
        command = f"styletx transfer {path} --llm mock --llm-url {server.url}"
        assert run(f"{command} --opposite-of label").stdout.splitlines() == [
            "text,label,rewrite,to,status,confidence",
            "It is bad.,Negative,Log: It is bad.,positive,rewritten,0.881",
            ",,,,skipped,",
            "It is good.,positive,Log: It is good.,negative,rewritten,0.881",
        ]
        run(f"{command} --to-column label")
        assert asked_styles(server) == ["positive", "negative", "negative", "positive"]
        for cell, message in [("pos", "'pos' is no style"), ("", "the style is blank")]:
            path.write_text(f"text,label\nIt is bad.,formal\nIt is good.,{cell}\n")
            assert f"line 3: {message}" in refusal(f"{command} --to-column label")
        path.write_text("text,label\nIt is bad.,polite\n")
        assert "polite has no opposite" in refusal(f"{command} --opposite-of label")
    assert len(server.requests) == 4


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet"])
def test_variants_get_a_row_each_and_near_copies_none(tmp_path, kind):
    rows = [{"id": 7, "text": "It is worth nothing at all to me."}, {"id": 8, "text": "Go away."}]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "a.parquet")
    write_lines(tmp_path / "a.jsonl", map(json.dumps, rows))
    write_lines(tmp_path / "a.csv", ["id,text", *(f"{r['id']},{r['text']}" for r in rows)])
    first, near, other = (
        "It is worth every penny to me and my family.",
        "It is worth every dollar to me and my family.",
        "I find it of great value.",
    )
    replies = cycle([first, near, other])
    with chat_server(
        lambda t: said(None, refusal="No.") if "Go" in t else said(next(replies))
    ) as server:
        command = (
            f"styletx transfer {tmp_path}/a.{kind} --to positive --llm mock --llm-url {server.url}"
        )
        heard = run(f"{command} --variants 4 --out {tmp_path}/b.{kind}").stderr
        assert "both input and output" in refusal(
            f"{command} --variants 2 --out {tmp_path}/a.{kind}"
        )
    read = {"csv": pa_csv.read_csv, "jsonl": pa_json.read_json, "parquet": pq.read_table}[kind]
    found = read(tmp_path / f"b.{kind}").to_pylist()
    assert [(r["id"], r["rewrite"], int(r["variant"])) for r in found] == [
        (7, first, 1),
        (7, other, 2),
    ]
    assert "Of 2 texts, 0 have 4 variants, and 1 have none" in heard
