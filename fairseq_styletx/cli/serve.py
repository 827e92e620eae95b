"""Serve rewrites over HTTP, with a page to try them on. STYLETX_API_KEY sets a key."""

import os
from argparse import ArgumentParser, Namespace

from fairseq_styletx.cli import arguments


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_loading(parser)
    add = parser.add_argument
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
        model.prepare()
        serve(model, listener, args.max_queue, os.environ.get("STYLETX_API_KEY", "").strip())
