"""Serve rewrites over HTTP, with a page to try them on. STYLETX_API_KEY sets a key."""

import os
import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from fairseq_styletx.cli import arguments, chat_options

_ORIGIN = re.compile(r"[a-z][a-z-]*://[^/\s*?#@]+")


def _origin(text: str) -> str:
    origin = text.lower().removesuffix("/")
    if not _ORIGIN.fullmatch(origin):
        raise ArgumentTypeError(f"{text!r} is not an origin like https://example.com:8080")
    return origin


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_loading(parser)
    add = parser.add_argument
    chat_options.add_chat(parser)
    add(
        "--style",
        metavar="FILE.json",
        type=Path,
        action="append",
        default=[],
        help="offer this saved style too, by its name; repeatable",
    )
    add(
        "--allow-origin",
        metavar="URL",
        type=_origin,
        action="append",
        default=[],
        help="let pages from this origin call it, such as https://example.com; repeatable",
    )
    add("--host", default="127.0.0.1", help="0.0.0.0 for other machines too (default: %(default)s)")
    add(
        "--port",
        metavar="N",
        type=arguments.number(int, 0, 65535),
        default=8000,
        help="0 takes any free one (default: %(default)s)",
    )
    add(
        "--max-queue",
        metavar="N",
        type=arguments.number(int, 1),
        default=1000,
        help="refuse a request that would lengthen the queue past N texts (default: %(default)s)",
    )


def run(args: Namespace) -> None:
    from fairseq_styletx.server.listening import listen, serve

    with listen(args.host, args.port) as listener:
        model = arguments.load_model(args)
        for path in args.style:
            model.add_style(path)
        if chat := chat_options.chat(args):
            print(chat.notice("a request for every few sentences"), file=sys.stderr)
        model.prepare()
        key = os.environ.get("STYLETX_API_KEY", "").strip()
        serve(model, listener, args.max_queue, key, args.allow_origin)
