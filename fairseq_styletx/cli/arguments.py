"""Checked argument types, and the options that several subcommands share."""

import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.lines import DEFAULT_ENCODING, encoding_named
from fairseq_styletx.formats.tables import Columns, Table, open_table
from fairseq_styletx.formats.tables.dialects import SEPARATORS
from fairseq_styletx.storage.adapter import BACKENDS

if TYPE_CHECKING:
    from fairseq_styletx.api import StyleTransfer

CHAT_OPTIONS = ("llm", "llm_url", "llm_key_env")


def number(
    kind: type[int] | type[float], low: float, high: float = math.inf
) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            value = kind(text)
        except ValueError:
            value = math.nan
        if not (low <= value <= high and math.isfinite(value)):
            what = "a whole number" if kind is int else "a number"
            bounds = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
            raise ArgumentTypeError(f"{text!r} is not {what} {bounds}")
        return value

    return parse


def encoding(name: str) -> str:
    try:
        return encoding_named(name)
    except InputError as error:
        raise ArgumentTypeError(str(error)) from None


def add_encoding(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--encoding",
        metavar="NAME",
        type=encoding,
        default=DEFAULT_ENCODING,
        help="of the input (default: %(default)s)",
    )


def add_table(parser: ArgumentParser) -> None:
    """How to read a table, for training and for rewriting."""
    add = parser.add_argument
    add("--text-column", metavar="NAME", help="the table's column of texts (default: text)")
    add("--no-header", action="store_true", help="the first row is data; columns are 1, 2, ...")
    add("--sheet", metavar="NAME", help="of a workbook (default: the first with the columns)")
    add(
        "--quotes",
        choices=["auto", "csv", "text"],
        default="auto",
        help="whether double quotes enclose a table's cells (csv) or are part of them (text)",
    )


def separator(name: str) -> str:
    found = SEPARATORS.get(name.lower(), name)
    if len(found) != 1 or found in '"\r\n':
        raise ArgumentTypeError(f"{name!r} is not one character, or {', '.join(SEPARATORS)}")
    return found


def add_separator(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--separator",
        metavar="MARK",
        type=separator,
        help="of cells: a character, tab, or none for one column (default: detected)",
    )


def table(path: Path, columns: Columns, args: Namespace) -> Table:
    return open_table(
        path,
        columns,
        args.encoding,
        has_header=not args.no_header,
        sheet=args.sheet,
        quotes=args.quotes,
        separator=args.separator,
    )


def add_source(parser: ArgumentParser) -> None:
    """Where the training texts are, and how to read them."""
    add = parser.add_argument
    add(
        "data",
        metavar="DATA",
        type=Path,
        help="a CSV, TSV, JSON, Excel or Parquet table, or a folder of <style>.txt files",
    )
    add_table(parser)
    add("--style-column", metavar="NAME", help="default: label, or else style")
    add(
        "--styles",
        metavar="A,B",
        nargs="+",
        action="extend",
        default=[],
        help="use only these labels (default: all)",
    )
    add(
        "--threshold",
        metavar="LOW:HIGH",
        help="cut a numeric label, at a number or around a gap, into low and high or two --styles",
    )
    add_encoding(parser)
    add(
        "--tokens",
        choices=["auto", "words", "subwords"],
        default="auto",
        help="auto takes tokenised text's own words, and cuts raw text with SentencePiece",
    )


def add_examples(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--examples",
        metavar="FILE",
        type=Path,
        help="a few lines in the style of --to, or a table of texts and their rewrites",
    )


def add_model(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        metavar="RUN",
        help="a trained run; ready, the default; fast, far smaller; small, for sentiment only; or "
        "OWNER/NAME[@REVISION] on the Hugging Face hub",
    )


def add_loading(parser: ArgumentParser) -> None:
    add_model(parser)
    add = parser.add_argument
    add("--teacher", action="store_true", help="use the run's teacher too: better, but far slower")
    add(
        "--backend",
        choices=BACKENDS,
        default="auto",
        help="what runs a pretrained model (default: torch on a GPU, else the 8-bit engine)",
    )


def load_model(args: Namespace) -> "StyleTransfer":
    from fairseq_styletx.api import StyleTransfer

    chat = {name: value for name, value in vars(args).items() if name in CHAT_OPTIONS}
    return StyleTransfer.load(args.model, teacher=args.teacher, backend=args.backend, **chat)


def add_rewriting(parser: ArgumentParser) -> None:
    """The options that `transfer` and `explain` share."""
    add_loading(parser)
    add = parser.add_argument
    add("--from", dest="source", metavar="STYLE", help="the input's style (default: detected)")
    add(
        "--strength",
        metavar="0..1",
        type=number(float, 0, 1),
        default=0.5,
        help="0 returns the input; more trades content for style (default: 0.5)",
    )
    add(
        "--keep",
        metavar="WORD",
        action="append",
        default=[],
        help="a word or phrase to leave untouched; repeatable",
    )
    add_encoding(parser)
