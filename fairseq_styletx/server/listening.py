"""Opening the port, and serving on it until told to stop."""

import logging
import signal
import socket
import sys
from collections.abc import Sequence

import uvicorn

from fairseq_styletx.api import StyleTransfer
from fairseq_styletx.errors import InputError
from fairseq_styletx.server.app import create_app
from fairseq_styletx.server.gate import is_loopback

logger = logging.getLogger(__name__)


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, TypeError, UnicodeError) as error:
        reason = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise InputError(
            f"cannot listen on {host}, port {port}: {reason}; give another --host or --port"
        ) from None
    # Connections inherit it. Without it, each answer's body waits for its headers' receipt.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(
    model: StyleTransfer,
    listener: socket.socket,
    most_waiting: int,
    key: str,
    origins: Sequence[str] = (),
) -> None:
    host, port = listener.getsockname()[:2]
    if not (key or is_loopback(host)):
        logger.warning("anyone who reaches this port can use it; set STYLETX_API_KEY to need a key")
    # Its warnings quote the text that they are about.
    logging.getLogger("fairseq_styletx.pipeline").setLevel(logging.ERROR)
    app = create_app(model, most_waiting, key, is_loopback(host), origins)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, ws="none"))
    # uvicorn finishes what it has accepted, then passes the signal on to this handler.
    signal.signal(signal.SIGTERM, server.handle_exit)
    address = f"[{host}]" if ":" in host else host
    print(f"Serving on http://{address}:{port}/ until Ctrl-C.", file=sys.stderr, flush=True)
    server.run([listener])
