"""Rewriting each line of a text, or each row of a table."""

import io
import sys
from argparse import Namespace
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, cast

from tqdm import tqdm

from fairseq_styletx.cli import arguments
from fairseq_styletx.cli.rewriting.diff import print_diff
from fairseq_styletx.cli.rewriting.session import Session, is_written_whole, progress_bar, stamp
from fairseq_styletx.cli.rewriting.targets import Targets, target_columns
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
from fairseq_styletx.formats.output import refuse_same_file
from fairseq_styletx.formats.tables import Row, Table
from fairseq_styletx.formats.tables.base import Cell, without_missing
from fairseq_styletx.formats.tables.formats import format_of
from fairseq_styletx.formats.tables.plain_text import PlainText
from fairseq_styletx.formats.tables.writing import (
    check_fit,
    output_format,
    write_repeated,
    write_table,
)
from fairseq_styletx.pipeline.protocols import Request
from fairseq_styletx.pipeline.results import Result, to_json

STANDARD_INPUT = "standard input"
NEW_COLUMN = "rewrite"
ROWS_PER_CHUNK = 192
# An input that is saved again during the job is read again, so many times at most.
MOST_READINGS = 3


def as_line(result: Result, args: Namespace) -> bytes:
    """Or with --variants, a line for each."""
    results = result.variants if args.variants else [result]
    lines = (to_json(own.as_dict()) if args.json else _on_one_line(own) for own in results)
    return "".join(f"{line}\n" for line in lines).encode()


def _on_one_line(result: Result) -> str:
    """A style may make a list of a line, but the output's lines must answer to the input's."""
    return result.text.replace("\n", " ")


def rewrite_rows(path: Path | None, args: Namespace) -> None:
    session, read_at = Session(path, args), stamp(path)
    table = _open_table(path, args)
    kind = output_format(table, args.out, args.json)
    # A table's copy has all that the table had, so it may take its place.
    if args.variants or not (table and kind == table.format and args.out):
        refuse_same_file(path, args.out)
    if args.status and not (kind or args.json):
        raise InputError("--status adds columns to a table; give one, or --out FILE.csv or --json")
    # Such a file is written all or not at all, so any fault must be found before the work is done.
    # And a chat model's requests are counted before any is sent.
    is_read_first = is_written_whole(args.out) or session.chat
    if not table and (kind or (is_read_first and (path or not sys.stdin.isatty()))):
        table = _open_text(path, args.encoding)
    size = _size(table, kind, args) if table else (0, 0)
    with session.running():
        if not table:
            with _open_input(path) as stream, session.writing() as output:
                is_sized = path and path.is_file() and not is_compressed(path)
                _rewrite_lines(
                    stream,
                    path.stat().st_size if path and is_sized else None,
                    session,
                    args,
                    output,
                )
            return
        for reading in range(1, MOST_READINGS + 1):
            try:
                with session.writing() as output:
                    _rewrite_table(table, kind, size, session, args, output)
                    if stamp(path) != read_at:
                        raise InputError(
                            f"{path} changed during the job; run the same command again"
                        )
                return
            except Exception:  # Half of an old file and half of a new one can fail in any way.
                if (
                    stamp(path) == read_at
                    or reading == MOST_READINGS
                    or not is_written_whole(args.out)
                ):
                    raise
            print(f"{path} has changed, so it is read again.", file=sys.stderr)
            read_at = stamp(path)
            table = _open_table(path, args) or _open_text(path, args.encoding)
            size = _size(table, kind, args)


def _open_table(path: Path | None, args: Namespace) -> Table | None:
    targets = target_columns(args)
    is_named = args.text_column or args.no_header or args.sheet or args.separator or targets
    if not (is_named or (path and format_of(path))):
        return None
    if not (path and path.is_file()):
        raise InputError(f"{args.file} is not a file; a table is read from one, named as FILE")
    columns = {"--text-column": [args.text_column] if args.text_column else TEXT_COLUMNS}
    return arguments.table(path, {**columns, **targets}, args)


def _open_input(path: Path | None) -> AbstractContextManager[io.BufferedIOBase]:
    return open_bytes(path) if path else nullcontext(cast(io.BufferedIOBase, sys.stdin.buffer))


def _open_text(path: Path | None, encoding: str) -> Table:
    if path and path.is_file():
        return PlainText(path, partial(file_lines, path, encoding), has_mark(path))
    name = path or Path(STANDARD_INPUT)
    with _open_input(path) as stream:  # A pipe can be read only once.
        lines = list(chain.from_iterable(line_batches(stream, str(name), encoding)))
    return PlainText(name, lambda: lines, has_mark=False)


def _shown(results: Iterable[Result], places: Iterable[str], args: Namespace) -> Iterator[Result]:
    for result, place in zip(results, places, strict=True):
        for passage in result.sentences if args.diff else ():
            print_diff(passage, place)
        yield result


def _rewrite_lines(
    stream: io.BufferedIOBase, size: int | None, session: Session, args: Namespace, output: BinaryIO
) -> None:
    def prompt(text: str) -> None:
        if stream.isatty():
            print(text, end="", file=sys.stderr, flush=True)

    session.begin(size, None)
    prompt(f"Type a sentence to make it {args.to}. Ctrl-D ends.\n> ")
    name, done = STANDARD_INPUT if args.file == "-" else args.file, 0
    with progress_bar(size, "B" if size else " lines", output) as bar:
        for lines in filter(None, line_batches(stream, name, args.encoding)):
            places = [f"line {done + number + 1}" for number in range(len(lines))]
            results = session.results(list(map(without_ending, lines)), places, [None] * len(lines))
            for result in _shown(results, places, args):
                if args.out or not args.diff:
                    output.write(as_line(result, args))
                sys.stdout.flush()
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
    # A text that stays as typed must not pass for one with the new label.
    has_status = args.status or (args.to is None and not args.variants)
    more = {
        "to": (str, args.opposite_of),
        "variant": (str, args.variants),
        "status": (str, has_status),
        "confidence": (float, has_status),
    }
    wanted = {prefix + name: kind for name, (kind, is_wanted) in more.items() if is_wanted}
    return {args.new_column: str, **wanted}


def _cells(result: Result, to: str | None, args: Namespace) -> list[list[Cell]]:
    """The new cells of each row that a result makes."""
    rows = enumerate(result.variants if args.variants else [result], 1)
    count = len(_new_columns(args))
    return [
        [
            own.text,
            *[to] * bool(args.opposite_of),
            *[str(n)] * bool(args.variants),
            own.status,
            own.confidence,
        ][:count]
        for n, own in rows
    ]


def _size(table: Table, kind: str | None, args: Namespace) -> tuple[int, int]:
    """Its rows and characters. Any fault is found here, before the model is loaded."""
    rows = characters = 0
    for row in table:
        rows, characters = rows + 1, characters + len(row.values[0]) + 1
    check_fit(table, kind, _new_columns(args))
    return rows, characters


def _rewrite_table(
    table: Table,
    kind: str | None,
    size: tuple[int, int],
    session: Session,
    args: Namespace,
    output: BinaryIO,
) -> None:
    names, (row_count, characters) = _new_columns(args), size
    targets = Targets(table, session.model, args)

    def requests(row: Row) -> Iterator[Request]:
        rewriting = session.rewriting(targets[row])
        return rewriting.requests(rewriting.passages(_text(table, row)))

    session.begin(characters, chain.from_iterable(map(requests, table)))
    with progress_bar(row_count, f" {table.unit}s", output) as bar:
        results = _results(table, targets, session, args, bar, output)
        if args.json or (args.variants and not kind):
            output.writelines(as_line(result, args) for result, _ in results)
        elif args.diff and not args.out:
            deque(results, 0)
        elif args.variants:
            write_repeated(table, kind, output, names, (_cells(*own, args) for own in results))
        else:
            cells = (_cells(r, to, args)[0] if kind else [_on_one_line(r)] for r, to in results)
            write_table(table, kind, output, names, cells)


def _text(table: Table, row: Row) -> str:
    return without_missing(row.values[0]) if table.format else row.values[0]


def _results(
    table: Table, targets: Targets, session: Session, args: Namespace, bar: tqdm, output: BinaryIO
) -> Iterator[tuple[Result, str | None]]:
    rows = iter(table)
    while chunk := list(islice(rows, ROWS_PER_CHUNK)):
        places = [f"{table.unit} {row.line}" for row in chunk]
        styles = [targets[row] for row in chunk]
        results = session.results([_text(table, row) for row in chunk], places, styles)
        for result, to in zip(_shown(results, places, args), styles, strict=True):
            bar.update()
            yield result, to
        output.flush()
