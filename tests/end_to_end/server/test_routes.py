"""`styletx serve`, as a process on loopback."""

import base64
import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import pytest

from fairseq_styletx import StyleTransfer
from tests.support.helpers import refusal
from tests.support.serving import JSON, ask, serving
from tests.support.tiny_backbone import PAIRS

COLD, HOT = PAIRS[0][:2]
GOOD = {"text": COLD, "to": "positive"}


@pytest.fixture(scope="module")
def port(pairs_run):
    with serving(pairs_run / "model") as server:
        yield server.port


@pytest.fixture(scope="module")
def model(pairs_run):
    return StyleTransfer.load(pairs_run / "model")


def metric(port, name):
    found = re.search(rf"(?m)^{re.escape(name)} (.*)", ask(port, "/metrics").body)
    return float(found[1]) if found else 0


def begin(port, body):
    connection = HTTPConnection("127.0.0.1", port, timeout=120)
    connection.request("POST", "/v1/transfer", json.dumps(body), JSON)
    return connection


def wait_for(condition):
    assert any(condition() for _ in range(50_000))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"nbest": 3, "relevance": True},
        {"keep": "cold"},
        {"keep": ["cold", "soup"], "source": "negative", "strength": 1},
        {"rerank": False},
        {"check": False},
    ],
)
def test_it_answers_as_the_library_does(port, model, options):
    expected = model.transfer(COLD, "positive", **options).as_dict()
    assert ask(port, "/v1/transfer", GOOD | options)[:2] == (200, expected)


def test_a_list_gets_a_list(port):
    answers = ask(port, "/v1/transfer", {"text": [COLD, "", HOT], "to": "Positive"}).body
    assert [(answer["text"], answer["status"]) for answer in answers] == [
        (HOT, "rewritten"),
        ("", "skipped"),
        (HOT, "already_in_style"),
    ]
    assert ask(port, "/v1/transfer", {"text": [], "to": "positive"})[:2] == (200, [])


def test_the_other_routes(port, model):
    assert ask(port, "/v1/explain", GOOD).body == model.explain(COLD, "positive").as_dict()
    assert ask(port, "/v1/styles").body == {"styles": ["formal", "negative", "positive"]}
    assert ask(port, "/health").body == {"status": "ok"}
    paths = set(ask(port, "/openapi.json").body["paths"])
    assert paths == {
        "/v1/transfer",
        "/v1/check",
        "/v1/explain",
        "/v1/styles",
        "/health",
        "/metrics",
    }


def test_openapi_describes_every_field_of_an_answer(port):
    schemas = ask(port, "/openapi.json").body["components"]["schemas"]
    result = ask(port, "/v1/transfer", GOOD | {"relevance": True}).body
    [sentence] = result["sentences"]
    given = {
        "TextAnswer": result | {"variants": "only if asked for"},
        "SentenceAnswer": sentence,
        "RewriteAnswer": sentence["rewrites"][0],
    }
    for name, fields in given.items():
        assert schemas[name]["properties"].keys() == fields.keys()


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"to": "positive"}, "text"),
        ({"text": COLD}, "to"),
        (GOOD | {"text": 5}, "text"),
        (GOOD | {"text": [COLD, None]}, "text"),
        (GOOD | {"text": "x" * 100_001}, "text"),
        (GOOD | {"text": ["x"] * 1001}, "text"),
        (GOOD | {"text": "half \ud83d an emoji"}, "text"),
        (GOOD | {"to": "pirate"}, "to"),
        (GOOD | {"from": "pirate"}, "source"),
        (GOOD | {"strength": 2}, "strength"),
        (GOOD | {"strength": float("nan")}, "strength"),
        (GOOD | {"strength": 0.7, "rerank": False}, "strength"),
        (GOOD | {"nbest": 0}, "nbest"),
        (GOOD | {"nbest": True}, "nbest"),
        (GOOD | {"keep": [1]}, "keep"),
        (GOOD | {"min_confidence": 0.5, "check": False}, "min_confidence"),
        (GOOD | {"strenght": 1}, "strenght"),
        (b"{", "body"),
        (b"[]", "body"),
        (b"", "body"),
        (b'{"text": "\xff"}', "body"),
        (b"[" * 100_000, "body"),
    ],
    ids=lambda value: ascii(value)[-30:],
)
def test_a_bad_request_names_its_field(port, body, field):
    status, answer, _ = ask(port, "/v1/transfer", body)
    assert (status, answer["field"]) == (422, field)
    assert answer["detail"].startswith(f"{field}: ")


def test_a_large_body_is_refused_before_it_is_sent(port):
    assert ask(port, "/v1/transfer", b"", **{"Content-Length": "1000001"}).status == 413


def test_a_large_body_in_chunks_is_refused_before_it_ends(port):
    with closing(HTTPConnection("127.0.0.1", port, timeout=120)) as connection:
        chunked = JSON | {"Transfer-Encoding": "chunked"}
        connection.request("POST", "/v1/transfer", b"f4241\r\n" + b" " * 1_000_001, chunked)
        assert connection.getresponse().status == 413


def test_a_local_server_answers_only_to_local_names(port):
    names = ["localhost:80", "[::1]:80", "shop.example"]
    assert [ask(port, "/v1/styles", Host=name).status for name in names] == [200, 200, 403]


def test_concurrent_requests_share_batches_and_get_their_own_answers(port):
    before = metric(port, "styletx_batch_texts_count")
    bodies = [{"text": source, "to": style} for source, _, style in PAIRS] * 8
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda body: ask(port, "/v1/transfer", body).body, bodies))
    assert [answer["text"] for answer in answers] == [target for _, target, _ in PAIRS] * 8
    assert metric(port, "styletx_batch_texts_count") - before < len(bodies)


@pytest.mark.slow
def test_a_full_queue_refuses_and_a_client_that_leaves_frees_it(port):
    before = metric(port, "styletx_batch_texts_sum")
    many = GOOD | {"text": [f"{COLD}\n\n" * 30] * 1000}
    with closing(begin(port, many)):
        wait_for(lambda: metric(port, "styletx_waiting_texts"))
        status, _, headers = ask(port, "/v1/transfer", many)
        assert (status, int(headers["Retry-After"]) > 0) == (429, True)
    wait_for(lambda: not metric(port, "styletx_waiting_texts"))
    assert ask(port, "/v1/transfer", GOOD).body["text"] == HOT
    assert metric(port, "styletx_batch_texts_sum") - before < 500


def test_a_long_text_is_given_up_halfway_when_its_client_leaves(port):
    names = "styletx_batch_texts_count", 'styletx_texts_total{status="rewritten"}'
    batches, rewritten = (metric(port, name) for name in names)
    with closing(begin(port, GOOD | {"text": f"{COLD}\n\n" * 4000})):
        wait_for(lambda: metric(port, names[0]) > batches)
    ask(port, "/v1/transfer", GOOD)
    assert metric(port, names[1]) == rewritten + 1


def test_sigterm_finishes_what_was_accepted_and_no_text_is_logged(pairs_run):
    texts = ["zebra " * 120, *[COLD] * 100]
    with (
        serving(pairs_run / "model") as server,
        closing(begin(server.port, GOOD | {"text": texts})) as connection,
    ):
        wait_for(lambda: metric(server.port, "styletx_batch_texts_count"))
        server.terminate()
        assert [answer["text"] for answer in json.load(connection.getresponse())][1:] == [HOT] * 100
        assert (server.stderr.read(), server.wait()) == ("", 0)


@pytest.mark.slow
def test_a_stalled_upload_is_refused_and_does_not_hold_up_sigterm(pairs_run):
    with (
        serving(pairs_run / "model") as server,
        closing(HTTPConnection("127.0.0.1", server.port, timeout=120)) as connection,
    ):
        connection.request("POST", "/v1/transfer", b"{", JSON | {"Content-Length": "99"})
        ask(server.port, "/health")
        server.terminate()
        assert (connection.getresponse().status, server.wait()) == (408, 0)


def test_a_short_text_is_answered_while_the_longest_is_still_at_work(port):
    name = "styletx_batch_texts_count"
    before = metric(port, name)
    with closing(begin(port, GOOD | {"text": f"{COLD}\n\n" * 5000})):
        wait_for(lambda: metric(port, name) > before)
        assert ask(port, "/v1/transfer", {"text": HOT, "to": "negative"}).body["text"] == COLD
        assert metric(port, "styletx_waiting_texts") == 1


def test_anyones_rewrite_is_checked(port, model):
    body = {"source": "cant do tmrw", "rewrite": "I cannot do Tuesday.", "to": "formal"}
    answer = ask(port, "/v1/check", body).body
    assert answer == model.check(**body).as_dict()
    assert (answer["passed"], answer["problems"][0]["before"]) == (False, "tmrw")
    assert ask(port, "/v1/check", body | {"to": " "}).body["field"] == "to"


def test_a_key_guards_all_but_the_page_and_health(pairs_run):
    with serving(pairs_run / "model", STYLETX_API_KEY="sesame") as server:
        for route, body in [("/v1/transfer", GOOD), ("/v1/styles", None), ("/metrics", None)]:
            keys = ["", "Bearer sesam", "Bearer s\xe9same", "Basic sesame", "Bearer sesame"]
            statuses = [ask(server.port, route, body, Authorization=key).status for key in keys]
            assert statuses == [401, 401, 401, 401, 200]
        assert [ask(server.port, route).status for route in ("/", "/health")] == [200, 200]


def test_a_port_in_use_gets_one_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "give another" in refusal(f"styletx serve --port {taken.getsockname()[1]}")


def upload(text, **fields):
    return {"name": "a.csv", "content": base64.b64encode(text.encode()).decode(), **fields}


def test_a_table_is_copied_as_it_was_saved(port):
    table = '\ufeffExport\r\n\r\nid;Text;status\r\n1;"a; b";x\r\n2;NaN;y\r\n'
    assert ask(port, "/page/table/read", upload(table)).body["columns"] == ["id", "Text", "status"]
    assert ask(port, "/page/table/read", upload(table, column="Text")).body["texts"] == ["a; b", ""]
    rows = [{"text": text, "status": "ok", "confidence": 0.5} for text in ("=1", "")]
    assert ask(port, "/page/table/write", upload(table, column="Text", rows=rows)).body == (
        "\ufeffExport\r\n\r\nid;Text;status;rewrite_2;status_2;confidence_2\r\n"
        '1;"a; b";x;"\'=1";"ok";0.5\r\n2;NaN;y;;ok;0.5\r\n'
    )


@pytest.mark.parametrize(
    ("table", "columns"),
    [
        ('Comment\r\n"hi, there"\r\nyo; ok\r\n', ["Comment"]),
        ("text\nGreat\nCold soup; rude staff\nNever again\n", ["text"]),
        ("\ufeffKommentar\nGut\nKalt; leider\nNie wieder\n", ["Kommentar"]),
        ("Reviews\nid,body\n1,Great\n2,Cold\n", ["id", "body"]),
        ("body,note\nGreat,\nCold,\n", ["body", "note"]),
        ("id,Review,,\na,Cold,late,twice\nb,Fine,early,once\n", ["id", "Review"]),
        ("1,The soup was cold.\n2,Fine\n", ["1", "2"]),
    ],
)
def test_a_lone_column_is_told_from_a_title(port, table, columns):
    assert ask(port, "/page/table/read", upload(table)).body["columns"] == columns


def test_a_lone_column_with_a_bare_comma_is_refused_as_by_the_command(port):
    answer = ask(port, "/page/table/read", upload("text\nGood\nCold, sadly\n", column="text"))
    assert "a.csv, line 3: 2 cells under 1 columns; put double quotes" in answer.body["detail"]


def test_a_wrong_route_or_method_points_to_the_right_ones(port):
    for route, status in [("/transfer", 404), ("/v1/transfer", 405)]:
        answer = ask(port, route)
        assert (answer.status, answer.body["field"]) == (status, None)
        assert "/openapi.json" in answer.body["detail"]


def test_a_faulty_table_is_refused_by_its_own_name(port):
    status, answer, _ = ask(port, "/page/table/read", upload(""))
    assert (status, answer["detail"]) == (422, "a.csv is empty; give a table with a header row")
