"""What every request passes before its body is read: its host, its key and its size."""

import asyncio
import ipaddress
import logging
import secrets
import time
import traceback
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fairseq_styletx.server.metrics import Metrics
from fairseq_styletx.server.schemas import Fault, Refusal
from fairseq_styletx.text.characters import encodable

logger = logging.getLogger(__name__)

MOST_BYTES, MOST_FILE_BYTES = 1_000_000, 20_000_000
# For the next part of a body, and for all of it.
STALL_SECONDS, UPLOAD_SECONDS = 10, 120
PAGE_ROUTES = "/page/"
SCRIPTS = ("playground.js", "common.js", "review.js", "tables.js")
OPEN_ROUTES = {
    "/",
    *(f"/{name}" for name in SCRIPTS),
    "/playground.css",
    "/health",
    "/openapi.json",
}
ROUTES = {*OPEN_ROUTES, "/v1/transfer", "/v1/check", "/v1/explain", "/v1/styles", "/metrics"}


def answer_to(refusal: Refusal) -> Response:
    body = Fault(detail=encodable(refusal.detail), field=refusal.field).model_dump_json()
    return Response(body, refusal.status, refusal.headers, "application/json")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _host_name(header: str) -> str:
    return header[1:].partition("]")[0] if header.startswith("[") else header.partition(":")[0]


@dataclass
class Gate:
    """`is_local` is for a server that only this machine should reach."""

    app: ASGIApp
    metrics: Metrics
    key: str
    is_local: bool

    def _check(self, path: str, headers: Headers) -> None:
        host = _host_name(headers.get("host", "localhost"))
        # Else any web page could read the answers, by pointing its own name at 127.0.0.1.
        if self.is_local and not self.key and not is_loopback(host):
            raise Refusal(
                403, "ask for localhost, or start the server with a key or --host", "Host"
            )
        scheme, _, given = headers.get("authorization", "").partition(" ")
        is_right = secrets.compare_digest(given.encode("latin-1"), self.key.encode())
        if self.key and path not in OPEN_ROUTES and not (is_right and scheme.lower() == "bearer"):
            raise Refusal(
                401, "send Bearer and the server's key", "Authorization", www_authenticate="Bearer"
            )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        path, headers, started = scope["path"], Headers(scope=scope), time.monotonic()
        limit = MOST_FILE_BYTES if path.startswith(PAGE_ROUTES) else MOST_BYTES
        too_large = f"the body has over {limit:,} bytes; send it in parts"
        status, received, is_read = 0, 0, False

        async def counted() -> Message:
            """A body sent in chunks does not say its size first."""
            nonlocal received, is_read
            left = min(STALL_SECONDS, started + UPLOAD_SECONDS - time.monotonic())
            try:
                message = await asyncio.wait_for(receive(), None if is_read else left)
            except asyncio.TimeoutError:
                raise HTTPException(
                    408, "the body came too slowly; send it again", {"Connection": "close"}
                ) from None
            is_read = not message.get("more_body")
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(413, too_large)
            return message

        async def noted(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            self._check(path, headers)
            if int(headers.get("content-length", 0)) > limit:
                raise Refusal(413, too_large)
            await self.app(scope, counted, noted)
        except Refusal as refusal:
            await answer_to(refusal)(scope, receive, noted)
        except Exception as error:
            # Without the error's message, which may quote a user's text.
            frames = "".join(traceback.format_tb(error.__traceback__))
            logger.error(f"a request failed with {type(error).__name__}\n{frames}")
            await answer_to(Refusal(500, "the server failed; its log says where"))(
                scope, receive, noted
            )
        route = path if path in ROUTES else "other"
        self.metrics.requests.labels(route, status).inc()
        self.metrics.seconds.labels(route).observe(time.monotonic() - started)
