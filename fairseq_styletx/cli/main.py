"""The entry point. Subcommands import torch only when they run, so `--help` answers at once."""

import argparse
import gc
import io
import logging
import os
import re
import signal
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, NoReturn

from fairseq_styletx import __version__
from fairseq_styletx.errors import InputError
from fairseq_styletx.errors import explain as explain_error
from fairseq_styletx.installation import is_full, require_full

SUBCOMMANDS = [
    "demo",
    "train",
    "transfer",
    "check",
    "explain",
    "serve",
    "styles",
    "evaluate",
    "export",
    "prepare",
    "cache",
]
IN_THE_LIGHT_INSTALL = ["transfer", "check", "explain", "serve", "styles", "cache"]


class Parser(argparse.ArgumentParser):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        # As from Python 3.13, so that `--threshold -1:1` is not taken for two flags.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}; see {self.prog} --help\n")


def build_parser() -> Parser:
    parser = Parser(prog="styletx", description="Rewrite sentences into another style.")
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in SUBCOMMANDS:
        if not (name in IN_THE_LIGHT_INSTALL or is_full()):
            # With no character to mark flags, it takes whatever follows.
            subparser = subparsers.add_parser(
                name, help="(needs the full install)", prefix_chars="\0", add_help=False
            )
            subparser.add_argument("ignored", nargs="*")
            subparser.set_defaults(run=lambda _, name=name: require_full(f"styletx {name}"))
            continue
        module = import_module(f"fairseq_styletx.cli.{name}")
        subparser = subparsers.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(subparser)
        subparser.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(argv)
    # At the default of 700, collecting garbage takes a fifth of the time to the first output.
    gc.set_threshold(50_000)
    if args.run.__module__.endswith(("transfer", "check")):
        signal.signal(signal.SIGTERM, _stop)
    return run_politely(args.run, args)


class Stopped(KeyboardInterrupt):
    """By SIGTERM, which then clears up as Ctrl-C does."""


def _stop(*unused: object) -> NoReturn:
    raise Stopped


def run_politely(command: Callable[[argparse.Namespace], None], args: argparse.Namespace) -> int:
    """The exit status of a command whose user's mistakes end in one line, not a traceback."""
    # Before importing fairseq, which would otherwise switch on its own chatter.
    logging.basicConfig(level=logging.WARNING, format="warning: %(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Tables bring their own line endings, to which Windows would add another carriage return.
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    try:
        command(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # Keeps Python from reporting the closed pipe again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        print(f"error: {explain_error(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt as stop:
        print(file=sys.stderr)
        return 143 if isinstance(stop, Stopped) else 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
