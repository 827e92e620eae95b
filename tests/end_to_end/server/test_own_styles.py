"""A server of a chat model: described styles, streams, and other origins."""

import json

import pytest

from fairseq_styletx import Style
from tests.support.chat_server import chat_server, failed, said
from tests.support.serving import ask, serving

ORIGIN = "https://app.example.com"
KEY = {"Authorization": "Bearer sesame"}


@pytest.fixture(scope="module")
def endpoint():
    with chat_server(lambda t: failed(404, "Gone.") if "fail" in t else said(f"Log: {t}")) as own:
        yield own


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    Style("house", "in our house style").save(path := tmp_path_factory.mktemp("style") / "a.json")
    return path


@pytest.fixture(scope="module")
def port(endpoint, saved):
    flags = "--llm", "mock", "--llm-url", endpoint.url, "--style", saved
    with serving(None, *flags, "--allow-origin", f"{ORIGIN}/", STYLETX_API_KEY="sesame") as server:
        yield server.port


@pytest.mark.parametrize(
    ("fields", "asked"),
    [
        ({"to": "like a log"}, "Style: like a log"),
        ({"to": "house"}, "Style: in our house style"),
        ({"to": "salty", "examples": [["Hello.", "Ahoy."]]}, "Ahoy."),
        ({"to": "salty", "examples": ["Wind fair."]}, "Wind fair."),
    ],
)
def test_a_style_is_described_shown_or_saved(port, endpoint, fields, asked):
    assert (
        ask(port, "/v1/transfer", {"text": "We sail.", **fields}, **KEY).body["text"]
        == "Log: We sail."
    )
    assert asked in str(endpoint.requests[-1].messages)


def test_a_request_can_name_no_file(port, saved):
    for route, fields in [
        ("transfer", {"text": "a", "to": str(saved)}),
        ("transfer", {"text": "a", "to": "salty", "examples": str(saved)}),
        ("explain", {"text": "a", "to": str(saved)}),
        ("check", {"source": "a", "rewrite": "b", "to": str(saved)}),
    ]:
        answer = ask(port, f"/v1/{route}", fields, **KEY)
        assert (answer.status, answer.body["field"]) == (422, list(fields)[-1])


def test_a_misspelling_and_an_endpoints_failure_are_told_apart(port):
    misspelt = ask(port, "/v1/transfer", {"text": "We sail.", "to": "fromal"}, **KEY)
    assert misspelt.status == 422 and "did you mean 'formal'" in misspelt.body["detail"]
    assert ask(port, "/v1/transfer", {"text": "We fail.", "to": "formal"}, **KEY).status == 502


def test_a_stream_has_each_passage_and_says_how_it_ended(port):
    def lines(text):
        body = {"text": text, "to": "like a log", "stream": True}
        return list(map(json.loads, ask(port, "/v1/transfer", body, **KEY).body.splitlines()))

    *passages, last = lines("We sail.\n\nWe land.")
    assert [(p["text"], p["start"], p["rewrites"][0]["text"]) for p in passages] == [
        (0, 0, "Log: We sail."),
        (0, 10, "Log: We land."),
    ]
    assert last == {"done": True}
    assert [next(iter(line)) for line in lines("We sail.\n\nWe fail.")] == ["text", "detail"]


@pytest.mark.parametrize(("origin", "allowed"), [(ORIGIN, ORIGIN), ("https://example.org", None)])
def test_only_a_listed_origin_may_call_it_and_asks_first_without_the_key(port, origin, allowed):
    asking = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization",
    }
    first = ask(port, "/v1/transfer", method="OPTIONS", Origin=origin, **asking)
    assert (first.status == 200) == bool(allowed)
    assert (
        ask(port, "/v1/styles", Origin=origin, **KEY).headers["Access-Control-Allow-Origin"]
        == allowed
    )
