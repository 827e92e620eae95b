"""The routes."""

import asyncio
import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import StreamingResponse

from fairseq_styletx import __version__
from fairseq_styletx.api import StyleTransfer
from fairseq_styletx.errors import InputError, UnavailableError
from fairseq_styletx.pipeline.problems import EXPLANATIONS
from fairseq_styletx.server import schemas
from fairseq_styletx.server.batching import Batcher, BatchSize
from fairseq_styletx.server.gate import SCRIPTS, Gate
from fairseq_styletx.server.metrics import Metrics
from fairseq_styletx.server.page import documents, tables
from fairseq_styletx.server.schemas import Refusal
from fairseq_styletx.server.streaming import passage_lines
from fairseq_styletx.text.segmentation import sentence_spans

SLOW_BATCH, FAST_BATCH = BatchSize(16, 1), BatchSize(64, 16)
# nginx's status for a client that has gone. Only the metrics see it.
CLIENT_LEFT = 499
PLAYGROUND = {
    "/": ("index.html", "text/html"),
    **{f"/{name}": (name, "text/javascript") for name in SCRIPTS},
    "/playground.css": ("playground.css", "text/css"),
}
PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}
TRIED_IN_TURN = (
    "to",
    "examples",
    "source",
    "rerank",
    "strength",
    "keep",
    "check",
    "min_confidence",
    "nbest",
    "variants",
)
FAULTS: dict[int | str, dict[str, Any]] = {
    status: {"model": schemas.Fault} for status in (401, 413, 422, 429)
}


def _refuse_invalid(request: Request, error: Exception) -> Response:
    assert isinstance(error, RequestValidationError)
    # A field that may be one text or a list has an error for each, and the wrong kind says least.
    first = min(error.errors(), key=lambda e: (-len(e["loc"]), e["type"].endswith("_type")))
    if first["type"] == "json_invalid" or len(first["loc"]) < 2:
        return _refuse_unreadable(request, error)
    items = "".join(f" (item {part})" for part in first["loc"][2:] if isinstance(part, int))
    is_unknown = first["type"] == "extra_forbidden"
    message = "there is no such field; /openapi.json lists them" if is_unknown else first["msg"]
    raise Refusal(
        422,
        message.replace(" after validation", "").removeprefix("Value error, ") + items,
        first["loc"][1],
    )


def _refuse_unreadable(request: Request, error: Exception) -> Response:
    raise Refusal(422, "send a JSON object in UTF-8, as Content-Type: application/json", "body")


def _refuse_input(request: Request, error: Exception) -> Response:
    """Such as a chat endpoint's failure, which is no fault of the request."""
    raise Refusal(502 if isinstance(error, UnavailableError) else 422, str(error))


def _refuse_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    advice = "" if error.status_code in (408, 413) else "; /openapi.json lists the routes"
    raise Refusal(error.status_code, error.detail + advice, **(error.headers or {}))


def _check(model: StyleTransfer, options: dict[str, Any]) -> None:
    """The options are tried one more at a time, to find the field that the model refuses."""
    tried: dict[str, Any] = {"to": model.styles[0]}
    options = {name: value for name, value in options.items() if value is not None}
    if "examples" in options:  # With them, the style's name may be any.
        tried["to"] = options.pop("to")
    for name in TRIED_IN_TURN:
        if name in options:
            try:
                model.rewriting(**(tried := tried | {name: options[name]}))
            except InputError as error:
                raise Refusal(422, str(error), name) from None


async def _until_it_leaves(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


async def _awaited(request: Request, answers: asyncio.Future[list[Any]]) -> list[Any]:
    leaving = asyncio.ensure_future(_until_it_leaves(request))
    either: list[asyncio.Future[Any]] = [answers, leaving]
    try:
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
    finally:
        leaving.cancel()
        answers.cancel()
    if answers.cancelled():
        raise Refusal(CLIENT_LEFT, "the client left")
    return answers.result()


def _json(value: object) -> Response:
    return Response(json.dumps(value), media_type="application/json")


def _add_file(app: FastAPI, route: str, name: str, kind: str) -> None:
    content = (Path(__file__).with_name("playground") / name).read_bytes()

    @app.get(route, include_in_schema=False)
    async def file() -> Response:
        return Response(content, headers=PAGE_HEADERS, media_type=kind)


def create_app(
    model: StyleTransfer, most_waiting: int, key: str, is_local: bool, origins: Sequence[str] = ()
) -> FastAPI:
    # FastAPI's own pages of documentation load their scripts from outside.
    app = FastAPI(title="fairseq-styletx", version=__version__, docs_url=None, redoc_url=None)
    metrics = Metrics()
    size = SLOW_BATCH if model.is_slow else FAST_BATCH
    batcher = Batcher(size, most_waiting, metrics.batches.observe)
    metrics.waiting.set_function(lambda: batcher.waiting)
    app.add_middleware(Gate, metrics=metrics, key=key, is_local=is_local)
    if origins:  # Outside the gate, since a browser asks first without the key.
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization"],
            expose_headers=["Retry-After"],
        )
    app.add_exception_handler(InputError, _refuse_input)
    app.add_exception_handler(RequestValidationError, _refuse_invalid)
    app.add_exception_handler(400, _refuse_unreadable)
    app.add_exception_handler(HTTPException, _refuse_route)
    app.include_router(tables.router)
    app.include_router(documents.router(model))
    for route, (name, kind) in PLAYGROUND.items():
        _add_file(app, route, name, kind)

    @app.post(
        "/v1/transfer",
        response_model=schemas.TextAnswer | list[schemas.TextAnswer],
        responses=FAULTS,
    )
    async def transfer(body: schemas.Transfer, request: Request) -> Response:
        """Rewrite a text into the style `to`. A list of texts gets a list of results."""
        _check(model, options := body.options())
        rewriting = model.rewriting(**options)
        texts = [body.text] if isinstance(body.text, str) else body.text
        batcher.require_room(len(texts))  # Cutting them up takes time too.
        passages = await asyncio.to_thread(lambda: list(map(rewriting.passages, texts)))
        if body.stream:
            lines = passage_lines(batcher, json.dumps(options), rewriting.rewrite, passages)
            return StreamingResponse(lines, media_type="application/x-ndjson")
        queued = batcher.submit(json.dumps(options), rewriting.rewrite, passages)
        results = list(map(rewriting.result, texts, await _awaited(request, queued)))
        for result in results:
            metrics.texts.labels(result.status).inc()
        answers = [
            result.as_dict() | ({"variants": result.variants} if body.variants else {})
            for result in results
        ]
        return _json(answers[0] if isinstance(body.text, str) else answers)

    @app.post("/page/rewrite", include_in_schema=False)
    async def rewrite_passages(body: documents.Passages, request: Request) -> Response:
        _check(model, options := body.options())
        work = model.rewriting(**options).rewrite
        queued = batcher.submit(json.dumps(options), work, [body.linked()])
        [results] = await _awaited(request, queued)
        return _json([result.as_dict() for result in results])

    @app.get("/page/model", include_in_schema=False)
    async def described() -> Response:
        facts = {name: getattr(model, name) for name in ("styles", "is_slow", "takes_any_style")}
        return _json(facts | {"is_chat": model.is_chat, "problems": EXPLANATIONS})

    @app.post("/v1/check", response_model=schemas.CheckAnswer, responses=FAULTS)
    async def check(body: schemas.CheckRequest, request: Request) -> Response:
        """Whether anyone's rewrite of a text into the style `to` keeps what it must."""
        if not body.to.strip():
            raise Refusal(422, "name the style that was wanted", "to")
        work = partial(model.check_all, to=body.to)
        queued = batcher.submit(("check", body.to), work, [[(body.source, body.rewrite)]])
        [[found]] = await _awaited(request, queued)
        return _json(found.as_dict())

    @app.post("/v1/explain", response_model=schemas.ExplanationAnswer, responses=FAULTS)
    async def explain(body: schemas.Explain, request: Request) -> Response:
        """How much each word of a text, and of its rewrites, adds to its style."""
        _check(model, options := body.options())

        def work(sentences: Sequence[str]) -> list[dict[str, Any]]:
            return [model.explain(sentence, **options).as_dict() for sentence in sentences]

        spans = await asyncio.to_thread(lambda: list(sentence_spans(body.text)))
        queued = batcher.submit(work, work, [[body.text[start:end] for start, end in spans]])
        [parts] = await _awaited(request, queued)
        return _json({"sentences": [line for part in parts for line in part["sentences"]]})

    @app.get("/v1/styles")
    async def styles() -> schemas.Styles:
        return schemas.Styles(styles=model.styles)

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/metrics", response_class=Response)
    async def prometheus_metrics() -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return app
