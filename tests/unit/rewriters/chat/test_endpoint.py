"""What real servers do, played by a mock."""

import time
from types import SimpleNamespace

import pytest

from fairseq_styletx.errors import InputError
from fairseq_styletx.rewriters.chat import endpoint
from fairseq_styletx.rewriters.chat.endpoint import Endpoint
from fairseq_styletx.rewriters.chat.prompts import REFUSED, TRUNCATED, Reply, question
from fairseq_styletx.storage.style import Style
from tests.support.chat_server import chat_server, failed, said


def replies(server, *texts):
    found = dict(Endpoint("m", server.url).replies([question(Style("x"), text) for text in texts]))
    return [found[number] for number in range(len(texts))]


def test_what_is_openais_goes_to_openai_alone(monkeypatch):
    for name in ("API_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "secret")
    with chat_server(said) as server:
        replies(server, "Hi")
    assert "secret" not in str(server.requests[0].headers)
    urls = "https://api.openai.com/v1", "http://api.openai.com/v1", "https://api.openai.com.example"
    assert [Endpoint("m", url)._client.api_key for url in urls] == ["secret", "none", "none"]
    with pytest.raises(InputError, match="NO_SUCH_KEY is empty"):
        Endpoint("m", server.url, "NO_SUCH_KEY")


def test_one_refused_text_does_not_stop_the_rest():
    with chat_server(lambda t: failed(400, "No", "invalid_prompt") if t == "a" else said(t)) as s:
        assert replies(s, "a", "b") == [Reply("", REFUSED), Reply("b")]


def test_a_local_server_gets_a_limit_that_it_knows_no_sampling_and_one_request_at_a_time():
    at_once = []

    def answer(text):
        time.sleep(0.02)
        at_once.append(len(server.requests) - len(at_once))
        return said(text)

    with chat_server(answer) as server:
        replies(server, "a", "b", "c")
    assert {(r.max_tokens, r.temperature) for r in server.requests} == {(2048, 0)}
    assert not any(hasattr(r, "max_completion_tokens") for r in server.requests)
    assert at_once == [1, 1, 1]


@pytest.mark.parametrize("status", [400, 422])
def test_a_refused_field_is_renamed_or_left_out_once(status):
    def answer(text):
        refused = {"max_tokens", "temperature"} & vars(server.requests[-1]).keys()
        return failed(status, f"Unsupported: {min(refused)}") if refused else said(text)

    with chat_server(answer) as server:
        assert replies(server, "a", "b") == [Reply("a"), Reply("b")]
    assert (len(server.requests), server.requests[-1].max_completion_tokens) == (4, 2048)


def test_a_model_that_reasons_is_given_more_room():
    def answer(text):
        return (
            said(text)
            if server.requests[-1].max_tokens > 2048 and text == "a"
            else said("", "length")
        )

    with chat_server(answer) as server:
        assert replies(server, "a", "b") == [Reply("a"), Reply("", TRUNCATED)]


def test_a_rate_limit_is_waited_out_but_not_a_spent_quota(monkeypatch):
    pauses = []
    monkeypatch.setattr(endpoint, "RETRIES", 0)
    monkeypatch.setattr(endpoint, "time", SimpleNamespace(sleep=pauses.append))
    with chat_server(lambda t: said(t) if sum(pauses) > 60 else failed(429, "Slow")) as server:
        assert replies(server, "a") == [Reply("a")]
    assert pauses == [5, 15, 30, 60]
    with (
        chat_server(lambda t: failed(429, "Spent", "insufficient_quota")) as server,
        pytest.raises(InputError, match="429"),
    ):
        replies(server, "a")
    assert len(pauses) == 4
