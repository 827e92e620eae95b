"""Rewrite text: one line out for each line in, or a table with one more column."""

import io
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, TextIO, cast

from tqdm import tqdm

from fairseq_styletx.cli import arguments
from fairseq_styletx.cli.estimate import Estimate
from fairseq_styletx.corpus.source import TEXT_COLUMNS
from fairseq_styletx.corpus.tables import TABLE_SUFFIXES, WORKBOOK_SUFFIXES, Table, open_table
from fairseq_styletx.errors import InputError
from fairseq_styletx.files import replacing
from fairseq_styletx.runs.finding import SHIPPED, find_model
from fairseq_styletx.text.lines import line_batches, without_ending

if TYPE_CHECKING:
    from fairseq_styletx.rewriting.results import Result

Rewrite = Callable[[Sequence[str], Sequence[int]], Iterator["Result"]]

ROWS_PER_CHUNK = 200
# A slow model gets so few at a time, so that its output, its bar and its estimate come soon.
SLOW_CHUNK = 8
# A terminal shows a progress bar once rewriting has taken this long.
BAR_DELAY_SECONDS = 1


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "file",
        metavar="FILE",
        nargs="?",
        default="-",
        help="text, or a CSV, TSV or JSON Lines table (default: text on standard input)",
    )
    add("--to", metavar="STYLE", required=True, help="the style to rewrite into")
    arguments.add_rewriting(parser)
    add("--out", metavar="FILE", type=Path, help="default: standard output")
    add("--text-column", metavar="NAME", help="the table's column to rewrite (default: text)")
    add("--new-column", metavar="NAME", default="rewrite", help="default: %(default)s")
    add("--json", action="store_true", help="a line of JSON for each text, with scores and edits")
    add(
        "--nbest",
        metavar="N",
        type=arguments.number(int, 1, 100),
        help="as --json, with up to N rewrites of each sentence",
    )
    add(
        "--min-confidence",
        metavar="0..1",
        type=arguments.number(float, 0, 1),
        default=0.0,
        help="leave a text unchanged unless its rewrite is this likely to be usable",
    )
    add("--no-rerank", action="store_true", help="the model's greedy output, as in the papers")


def run(args: Namespace) -> None:
    args.json = args.json or bool(args.nbest)
    path, is_piped = Path(args.file), args.file == "-"
    if args.text_column or path.suffix.lower() in TABLE_SUFFIXES + WORKBOOK_SUFFIXES:
        if not path.is_file():
            raise InputError(f"{args.file} is not a file; a table is read from one, named as FILE")
        columns = {"--text-column": [args.text_column] if args.text_column else TEXT_COLUMNS}
        table = open_table(path, columns, args.encoding)
        row_count = characters = 0
        for row in table:  # Also finds any fault before a row is written.
            row_count, characters = row_count + 1, characters + len(row.values[0]) + 1
        with _output(args.out) as output:
            _rewrite_table(table, row_count, _load(args, characters), args, output)
    else:
        with sys.stdin.buffer if is_piped else path.open("rb") as stream, _output(args.out) as out:
            assert isinstance(stream, io.BufferedIOBase)
            size = path.stat().st_size if path.is_file() and not is_piped else None
            _rewrite_lines(stream, size, _load(args, size), args, out)


@contextmanager
def _output(path: Path | None) -> Iterator[TextIO]:
    if path is None:
        yield sys.stdout
    else:
        with replacing(path) as stream, io.TextIOWrapper(stream, "utf-8", newline="") as text:
            yield text


def _load(args: Namespace, characters: int | None) -> Rewrite:
    """`characters` is about how many there are to rewrite in all, if that is known."""
    from fairseq_styletx.api import StyleTransfer

    model = StyleTransfer.load(args.model, teacher=args.teacher)
    transfer = partial(
        model.transfer,
        to=args.to,
        source=args.source,
        strength=args.strength,
        keep=args.keep,
        nbest=args.nbest or 1,
        rerank=not args.no_rerank,
        relevance=args.json,
        min_confidence=args.min_confidence,
    )
    transfer([])  # Refuses a wrong style before waiting for input.
    is_ready = find_model(args.model) == SHIPPED["ready"] and model._is_slow
    estimate = Estimate(
        characters, "For sentiment, --model small is far faster, but worse." * is_ready
    )

    def rewrite(texts: Sequence[str], lines: Sequence[int]) -> Iterator["Result"]:
        size = SLOW_CHUNK if model._is_slow else len(texts)
        for first in range(0, len(texts), size):
            chunk = texts[first : first + size]
            results = cast("list[Result]", transfer(chunk))
            estimate.advance(sum(len(text) + 1 for text in chunk))
            for line, result in zip(lines[first:], results, strict=False):
                if result.status == "not_moved":
                    tqdm.write(f"warning: line {line} could not be made {args.to}", file=sys.stderr)
                yield result

    return rewrite


def _as_line(result: "Result", args: Namespace) -> str:
    from fairseq_styletx.rewriting.results import to_json

    return to_json(result.as_dict()) if args.json else result.text


def _bar(total: int | None, unit: str, output: TextIO) -> tqdm:
    """None where the rewrites themselves scroll past, or where standard error is a file."""
    hidden = output.isatty() or not sys.stderr.isatty()
    return tqdm(total=total, unit=unit, unit_scale=True, delay=BAR_DELAY_SECONDS, disable=hidden)


def _rewrite_lines(
    stream: io.BufferedIOBase, size: int | None, rewrite: Rewrite, args: Namespace, output: TextIO
) -> None:
    def prompt(text: str) -> None:
        if stream.isatty():
            print(text, end="", file=sys.stderr, flush=True)

    prompt(f"Type a sentence to make it {args.to}. Ctrl-D ends.\n> ")
    name, done = "standard input" if args.file == "-" else args.file, 0
    with _bar(size, "B" if size else " lines", output) as bar:
        for lines in filter(None, line_batches(stream, name, args.encoding)):
            numbers = range(done + 1, done + len(lines) + 1)
            for result in rewrite(list(map(without_ending, lines)), numbers):
                print(_as_line(result, args), file=output, flush=True)
                bar.update(len(result.source) if size else 1)
            done += len(lines)
            bar.update((stream.tell() if size else done) - bar.n)
            prompt("> ")
    prompt("\n")


def _rewrite_table(
    table: Table, row_count: int, rewrite: Rewrite, args: Namespace, output: TextIO
) -> None:
    if not args.json:
        table.write_header(output, args.new_column)
    rows = iter(table)
    with _bar(row_count, " rows", output) as bar:
        while chunk := list(islice(rows, ROWS_PER_CHUNK)):
            results = rewrite([row.values[0] for row in chunk], [row.line for row in chunk])
            for row, result in zip(chunk, results, strict=True):
                if args.json:
                    print(_as_line(result, args), file=output)
                else:
                    table.write_row(output, row, args.new_column, result.text)
                bar.update()
            output.flush()
