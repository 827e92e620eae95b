"""Rewrite text: one line out for each line in, or a table with one more column."""

import io
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, cast

from tqdm import tqdm

from fairseq_styletx.cli import arguments, chat_options
from fairseq_styletx.cli.chat_session import ChatSession
from fairseq_styletx.cli.estimate import Estimate
from fairseq_styletx.cli.output import refuse_same_file, writing
from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.corpus.source import TEXT_COLUMNS
from fairseq_styletx.formats.lines import (
    file_lines,
    has_mark,
    is_compressed,
    line_batches,
    open_bytes,
    without_ending,
)
from fairseq_styletx.formats.tables import Row, Table, open_table
from fairseq_styletx.formats.tables.base import without_missing
from fairseq_styletx.formats.tables.formats import BINARY_FORMATS, format_of
from fairseq_styletx.formats.tables.plain_text import PlainText
from fairseq_styletx.formats.tables.writing import check_fit, write_table
from fairseq_styletx.pipeline.options import DEFAULT_STRENGTH
from fairseq_styletx.storage.finding import SHIPPED, find_model

if TYPE_CHECKING:
    from fairseq_styletx.pipeline.results import Result

Rewrite = Callable[[Sequence[str], Sequence[int]], Iterator["Result"]]

STANDARD_INPUT = "standard input"
NEW_COLUMN = "rewrite"
ROWS_PER_CHUNK = 200
# A slow model gets so few at a time, so that its output, its bar and its estimate come soon.
SLOW_CHUNK = 25
# A terminal shows a progress bar once rewriting has taken this long.
BAR_DELAY_SECONDS = 1


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "file",
        metavar="FILE",
        nargs="?",
        default="-",
        help="text, or a CSV, TSV, JSON, Excel or Parquet table (default: standard input)",
    )
    add(
        "--to",
        metavar="STYLE",
        required=True,
        help="the style to rewrite into; with --llm, any description",
    )
    arguments.add_rewriting(parser)
    add("--out", metavar="FILE", type=Path, help="in the format of its suffix (default: printed)")
    arguments.add_table(parser)
    add("--new-column", metavar="NAME", default=NEW_COLUMN, help="default: %(default)s")
    add("--status", action="store_true", help="add the columns status and confidence too")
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
    chat_options.add_chat(parser)
    add("--llm-cache", metavar="FILE", type=Path, help="keep its replies here, for a second run")


def run(args: Namespace) -> None:
    args.json = args.json or bool(args.nbest)
    args.chat = _chat(args)
    _transfer(args)
    if args.chat:
        args.chat.report()


def _transfer(args: Namespace) -> None:
    path = None if args.file == "-" else Path(args.file)
    table = _open_table(path, args)
    kind = _output_format(table, args)
    # A table's copy has all that the table had, so it may take its place.
    if not (table and kind == table.format and args.out):
        refuse_same_file(path, args.out)
    if args.status and not (kind or args.json):
        raise InputError("--status adds columns to a table; give one, or --out FILE.csv or --json")
    # Such a file is written all or not at all, so any fault must be found before the work is done.
    is_whole = args.out and (args.out.is_file() or not args.out.exists())
    # A chat model's requests are counted before any is sent.
    if not table and (kind or ((is_whole or args.chat) and (path or not sys.stdin.isatty()))):
        table = _open_text(path, args.encoding)
    if table:
        _rewrite_table(table, kind, path, args)
        return
    with _open_input(path) as stream, writing(args.out, path) as output:
        size = path.stat().st_size if path and path.is_file() and not is_compressed(path) else None
        _rewrite_lines(stream, size, _load(args, size), args, output)


def _chat(args: Namespace) -> ChatSession | None:
    if not (choice := chat_options.chat(args)):
        if args.llm_cache:
            raise InputError("--llm-cache is for a chat model; name it with --llm")
        return None
    unfit = {
        "--model": args.model,
        "--teacher": args.teacher,
        "--backend": args.backend != "auto",
        "--from": args.source,
        "--strength": args.strength != DEFAULT_STRENGTH,
        "--min-confidence": args.min_confidence,
        "--no-rerank": args.no_rerank,
    }
    if flag := next(filter(unfit.get, unfit), None):
        raise InputError(f"{flag} does not go with --llm; leave one out")
    return ChatSession(choice, args.llm_cache)


def _open_table(path: Path | None, args: Namespace) -> Table | None:
    if not (args.text_column or args.no_header or args.sheet or (path and format_of(path))):
        return None
    if not (path and path.is_file()):
        raise InputError(f"{args.file} is not a file; a table is read from one, named as FILE")
    columns = {"--text-column": [args.text_column] if args.text_column else TEXT_COLUMNS}
    return open_table(
        path,
        columns,
        args.encoding,
        has_header=not args.no_header,
        sheet=args.sheet,
        quotes=args.quotes,
    )


def _open_input(path: Path | None) -> AbstractContextManager[io.BufferedIOBase]:
    return open_bytes(path) if path else nullcontext(cast(io.BufferedIOBase, sys.stdin.buffer))


def _open_text(path: Path | None, encoding: str) -> Table:
    if path and path.is_file():
        return PlainText(path, partial(file_lines, path, encoding), has_mark(path))
    name = path or Path(STANDARD_INPUT)
    with _open_input(path) as stream:  # A pipe can be read only once.
        lines = list(chain.from_iterable(line_batches(stream, str(name), encoding)))
    return PlainText(name, lambda: lines, has_mark=False)


def _output_format(table: Table | None, args: Namespace) -> str | None:
    """The format of the table to write, or None for lines."""
    named = format_of(args.out) if args.out else None
    if args.json:
        if named not in (None, "json", "jsonl"):
            raise InputError(f"--json cannot fill {args.out}; name it .jsonl, or give --status")
        return None
    if named or not table:
        return named
    return "csv" if table.format in BINARY_FORMATS else table.format


def _load(args: Namespace, characters: int | None, table: Table | None = None) -> Rewrite:
    """`characters` is about how many there are to rewrite in all, if that is known."""
    unit = table.unit if table else "line"
    if args.chat:
        model = args.chat.open(table and _texts(table, table))
    else:
        model = arguments.load_model(args)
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
    is_ready = find_model(args.model) == SHIPPED["ready"] and model.is_slow and not args.chat
    estimate = Estimate(
        characters, "For sentiment, --model small is far faster, but worse." * is_ready
    )

    def rewrite(texts: Sequence[str], lines: Sequence[int]) -> Iterator["Result"]:
        size = SLOW_CHUNK if model.is_slow else len(texts)
        for first in range(0, len(texts), size):
            chunk = texts[first : first + size]
            results = cast("list[Result]", transfer(chunk))
            estimate.advance(sum(len(text) + 1 for text in chunk))
            for line, result in zip(lines[first:], results, strict=False):
                if result.status == "not_moved":
                    tqdm.write(f"warning: {unit} {line} could not be made {args.to}", sys.stderr)
                yield result

    return rewrite


def _as_line(result: "Result", args: Namespace) -> bytes:
    from fairseq_styletx.pipeline.results import to_json

    return f"{to_json(result.as_dict()) if args.json else result.text}\n".encode()


def _bar(total: int | None, unit: str, output: BinaryIO) -> tqdm:
    """None where the rewrites themselves scroll past, or where standard error is a file."""
    hidden = output.isatty() or not sys.stderr.isatty()
    return tqdm(total=total, unit=unit, unit_scale=True, delay=BAR_DELAY_SECONDS, disable=hidden)


def _rewrite_lines(
    stream: io.BufferedIOBase, size: int | None, rewrite: Rewrite, args: Namespace, output: BinaryIO
) -> None:
    def prompt(text: str) -> None:
        if stream.isatty():
            print(text, end="", file=sys.stderr, flush=True)

    prompt(f"Type a sentence to make it {args.to}. Ctrl-D ends.\n> ")
    name, done = STANDARD_INPUT if args.file == "-" else args.file, 0
    with _bar(size, "B" if size else " lines", output) as bar:
        for lines in filter(None, line_batches(stream, name, args.encoding)):
            numbers = range(done + 1, done + len(lines) + 1)
            for result in rewrite(list(map(without_ending, lines)), numbers):
                output.write(_as_line(result, args))
                output.flush()
                bar.update(len(result.source) if size else 1)
            done += len(lines)
            bar.update((stream.tell() if size else done) - bar.n)
            prompt("> ")
    prompt("\n")


def _new_columns(args: Namespace) -> dict[str, type]:
    """Naming the rewrite's column renames the others, so a table can be rewritten twice."""
    if not args.new_column.strip():
        raise InputError("--new-column is blank; give the column a name")
    prefix = "" if args.new_column == NEW_COLUMN else f"{args.new_column}_"
    more = {f"{prefix}status": str, f"{prefix}confidence": float} if args.status else {}
    return {args.new_column: str, **more}


def _rewrite_table(table: Table, kind: str | None, path: Path | None, args: Namespace) -> None:
    names = _new_columns(args)
    row_count = characters = 0
    for row in table:  # Also finds any fault before a row is rewritten.
        row_count, characters = row_count + 1, characters + len(row.values[0]) + 1
    check_fit(table, kind, names)
    with writing(args.out, path) as output:
        rewrite = _load(args, characters, table)
        with _bar(row_count, f" {table.unit}s", output) as bar:
            results = _results(table, rewrite, bar, output)
            if args.json:
                output.writelines(_as_line(result, args) for result in results)
            else:
                cells = ([r.text, r.status, r.confidence][: len(names)] for r in results)
                write_table(table, kind, output, names, cells)


def _texts(table: Table, rows: Iterable[Row]) -> list[str]:
    return [without_missing(row.values[0]) if table.format else row.values[0] for row in rows]


def _results(table: Table, rewrite: Rewrite, bar: tqdm, output: BinaryIO) -> Iterator["Result"]:
    rows = iter(table)
    while chunk := list(islice(rows, ROWS_PER_CHUNK)):
        for result in rewrite(_texts(table, chunk), [row.line for row in chunk]):
            bar.update()
            yield result
        output.flush()
