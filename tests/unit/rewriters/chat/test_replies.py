"""What a chat model is shown, and which of its replies are rewrites."""

import shutil
import socket
from collections import Counter

import pytest

from fairseq_styletx.errors import InputError
from fairseq_styletx.pipeline.goals import own_style
from fairseq_styletx.pipeline.protocols import Attempt, Candidate, Request
from fairseq_styletx.rewriters.chat.choice import ChatChoice
from fairseq_styletx.rewriters.chat.local import LocalModel
from fairseq_styletx.rewriters.chat.prompts import TRUNCATED, Reply, question, rewrite_in
from fairseq_styletx.training.examples.from_chat import keeping_meaning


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
    messages = question(own_style("salty", tmp_path / name), "Hello.")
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
        own_style("salty", tmp_path / name)


def test_a_server_that_is_not_running_is_named(monkeypatch):
    monkeypatch.setattr("fairseq_styletx.rewriters.chat.endpoint.RETRIES", 0)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        model = ChatChoice("m", f"http://127.0.0.1:{held.getsockname()[1]}/v1").open()
        with pytest.raises(InputError, match="does not answer; check --llm-url"):
            list(model.replies([question(own_style("x"), "Hello.")]))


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
