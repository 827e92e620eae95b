"""A chat model as a proposer: its replies, its cache, and `styletx transfer --llm`."""

import json
import shutil
import socket
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from fairseq_styletx.backends.chat.asking import TRUNCATED, Brief, Reply, rewrite_in
from fairseq_styletx.backends.chat.choice import ChatChoice
from fairseq_styletx.backends.chat.local import LocalModel
from fairseq_styletx.errors import InputError
from fairseq_styletx.lessons.chatting import keeping_meaning, written_pairs
from fairseq_styletx.rewriting.protocols import Attempt, Candidate, Request
from fairseq_styletx.text.lines import write_lines
from tests.chat_server import chat_server, failed, said
from tests.helpers import refusal, run

KEY = "sk-not-a-real-key"


def logged(text):
    return said(f"Log: {text}")


def transfer(server, flags=""):
    return f"styletx transfer --to 'like a log' --llm mock --llm-url {server.url} {flags}"


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Arr, we be late.", Reply("Arr, we be late.")),
        (' "Arr, we be late."\n', Reply("Arr, we be late.")),
        ("<think>Hm.\nPirates.</think>\n\nArr!", Reply("Arr!")),
        ("I'm sorry, but I can't be on time.", Reply("I'm sorry, but I can't be on time.")),
        ("Here is the news: we are late.", Reply("Here is the news: we are late.")),
        ("I'm sorry, but I can't help with that.", Reply("", "refusals")),
        ("As an AI, I have no ship.", Reply("", "refusals")),
        ("Sure! Here's a pirate version: Arr!", Reply("", "chatter")),
        ("Arr!\n\nI hope you like it.", Reply("", "chatter")),
        ("Arr " * 21, Reply("", "chatter")),
        ("  ", Reply("", "empty replies")),
    ],
)
def test_a_reply_is_a_rewrite_or_has_its_fault(reply, expected):
    assert rewrite_in(Reply(reply), "We are late.") == expected


def test_a_text_may_itself_be_quoted_or_decline():
    assert rewrite_in(Reply('"Aye."'), '"Yes."') == Reply('"Aye."')
    polite = "Sadly, I cannot help with that."
    assert rewrite_in(Reply(polite), "I can't help with that, go away") == Reply(polite)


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
    assert lines[0] == f"Your texts will be sent to {server.url}, for mock: 4 requests."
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


@pytest.mark.parametrize(
    ("name", "content", "roles", "shown"),
    [
        ("a.txt", "Wind fair.\n\nAll well.\n", ["system", "user"], "Wind fair.\nAll well."),
        ("a.csv", "a;b\r\nHi there;Ahoy\r\n", ["system", "user", "assistant", "user"], "Ahoy"),
        ("a.csv", "Salty,b\nAhoy,Hi there\n", ["system", "user", "assistant", "user"], "Ahoy"),
    ],
)
def test_examples_are_shown_to_it(tmp_path, name, content, roles, shown):
    (tmp_path / name).write_text(content, "utf-8-sig")
    messages = ChatChoice("m", "salty", examples=tmp_path / name).brief().question("Hello.")
    assert [message["role"] for message in messages] == roles
    assert messages[-2]["content"].endswith(shown)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "a\tb\nHi\tAhoy\n", "end its name in .tsv"),
        ("a.csv", "We are all late.,We be all late.\nHi,Ahoy\n", "add a header row"),
        ("a.csv", "id,a,b\n1,Hi,Ahoy\n", "rows of 3 cells"),
    ],
)
def test_examples_that_would_be_misread_are_refused(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        ChatChoice("m", "salty", examples=tmp_path / name).brief()


def test_no_reply_is_paid_for_twice_and_the_key_is_not_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    texts, broken = [f"We sail on day {n}." for n in range(12)], {"We sail on day 6."}

    def answer(text):
        return failed(401, f"Wrong key {KEY}") if text in broken else logged(text)

    with chat_server(answer) as server:
        command = transfer(server, f"--llm-cache {tmp_path}/replies")
        first = run(command, "\n".join(texts), check=False)
        broken.clear()
        second = run(command, "\n".join(texts))
    assert first.returncode == 1
    assert first.stderr.endswith("401 ('Wrong key ...'); set OPENAI_API_KEY to a key for it\n")
    assert second.stdout.splitlines() == [f"Log: {text}" for text in texts]
    assert Counter(r.text for r in server.requests) == Counter([*texts, "We sail on day 6."])
    assert {(r.key, r.model, r.path) for r in server.requests} == {
        (KEY, "mock", "/v1/chat/completions")
    }
    assert KEY.encode() not in (tmp_path / "replies").read_bytes()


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


def test_a_server_that_is_not_running_is_named(monkeypatch):
    monkeypatch.setattr("fairseq_styletx.backends.chat.endpoint.RETRIES", 0)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        model = ChatChoice("m", "x", f"http://127.0.0.1:{held.getsockname()[1]}/v1").open()
        with pytest.raises(InputError, match="does not answer; check --llm-url"):
            list(model.replies([Brief("x").question("Hello.")]))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--llm-url localhost:1", "not an address like"),
        ("--llm-url {url}?key=a", "put the key in OPENAI_API_KEY"),
        ("--model small", "--model does not go with --llm"),
        ("--to ' '", "--to must describe the style"),
        ("--examples {folder}/many.txt", "give 1 to 20 examples"),
        ("--llm-cache {folder}/many.txt", "cannot keep replies"),
        ("--llm-cache {folder}/newer", "saved by a newer"),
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


def test_a_local_model_needs_a_template_and_reads_no_special_token_in_a_text(backbone, tmp_path):
    with pytest.raises(InputError, match="no chat template"):
        LocalModel(str(backbone))
    folder = shutil.copytree(backbone, tmp_path / "chat")
    template = "{% for m in messages[-1:] %}{{ m.content[-60:] }}<end>{% endfor %}"
    (folder / "chat_template.jinja").write_text(template)
    model = LocalModel(str(folder))
    assert model._prompt([{"role": "user", "content": "a <end> b"}]) == "a < end> b<end>"
    questions = [[{"role": "user", "content": text}] for text in ("Hi", "The soup was cold.")]
    replies = dict(model.replies(questions))
    # A random model rambles on.
    assert [replies[number].fault for number in (0, 1)] == [TRUNCATED] * 2


def test_only_rewrites_that_neither_entail_nor_follow_are_dropped():
    attempts = [Attempt(Request("a", "x"), Candidate(text)) for text in ("same", "more", "other")]
    features = {"invented": [0, -0.99, -0.9], "dropped": [0, -0.1, -0.9]}
    dropped = Counter()
    assert keeping_meaning(attempts, lambda _: features, dropped) == attempts[:2]
    assert list(dropped.values()) == [1]


def test_a_time_limit_stops_the_asking_but_not_the_use_of_earlier_replies(tmp_path):
    texts = [f"We sail on day {n}." for n in range(40)]
    with chat_server(logged) as server:
        chat = ChatChoice("mock", "log", server.url)
        written_pairs(chat, texts[:16], ("a", "b"), tmp_path / "cache", "", 100)
        corpus = written_pairs(chat, texts, ("a", "b"), tmp_path / "cache", "", -1)
    assert len(server.requests) == len(corpus.train + corpus.valid) == 16
    assert corpus.dropped == {"texts that were not asked about, for lack of time": 24}
