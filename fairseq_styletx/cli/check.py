"""Check anyone's rewrites: a table of texts and their rewrites gets each one's verdict."""

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from fairseq_styletx.cli import arguments
from fairseq_styletx.cli.rewriting.rows import NEW_COLUMN
from fairseq_styletx.cli.rewriting.session import progress_bar
from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.corpus.source import TEXT_COLUMNS
from fairseq_styletx.formats.output import refuse_same_file, writing
from fairseq_styletx.formats.tables.columns import MissingColumnError, matches
from fairseq_styletx.formats.tables.writing import check_fit, output_format, write_table
from fairseq_styletx.pipeline.problems import Assessment
from fairseq_styletx.pipeline.results import to_json

NEW_COLUMNS = {"passed": str, "confidence": float, "problems": str}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="TABLE", type=Path, help="a CSV, TSV, JSON, Excel or Parquet table")
    add("--to", metavar="STYLE", help="the style that was wanted (default: the column style)")
    arguments.add_table(parser)
    arguments.add_separator(parser)
    add("--rewrite-column", metavar="NAME", default=NEW_COLUMN, help="default: %(default)s")
    add("--out", metavar="FILE", type=Path, help="in the format of its suffix (default: printed)")
    add("--json", action="store_true", help="a line of JSON for each row, with the problems' spans")
    arguments.add_encoding(parser)


def run(args: Namespace) -> None:
    from fairseq_styletx.api import StyleTransfer
    from fairseq_styletx.rewriters.check.texts import MOST_CHARACTERS

    columns = {
        "--text-column": [args.text_column] if args.text_column else [*TEXT_COLUMNS, "source"],
        "--rewrite-column": [args.rewrite_column],
    }
    try:
        table = arguments.table(args.file, columns | ({} if args.to else {"--to": ["style"]}), args)
    except MissingColumnError:
        arguments.table(args.file, columns, args)
        raise InputError(f"{args.file} has no column 'style'; name the style with --to") from None
    kind = output_format(table, args.out, args.json)
    if not (kind == table.format and args.out):
        refuse_same_file(args.file, args.out)
    prefix = "check_" * bool(matches(table.header, list(NEW_COLUMNS)))
    names = {prefix + name: cells for name, cells in NEW_COLUMNS.items()}
    count = 0
    for count, (line, (source, rewrite, *style), _) in enumerate(table, 1):  # noqa: B007
        if max(len(source), len(rewrite)) > MOST_CHARACTERS:
            raise InputError(f"{table.where(line)}: over {MOST_CHARACTERS:,} characters; cut it up")
        if style and not style[0].strip() and (source + rewrite).strip():
            raise InputError(f"{table.where(line)}: the style is blank; fill it in, or give --to")
    check_fit(table, kind, names)
    model, passed = StyleTransfer.load(), Counter[bool]()

    def assessments() -> Iterator[Assessment]:
        with progress_bar(count, " rows", output) as bar:
            for _, (source, rewrite, *style), _ in table:
                found = model.check(source, rewrite, args.to or style[0].strip() or "any")
                passed[found.passed] += 1
                bar.update()
                yield found

    with writing(args.out, args.file) as output:
        if args.json:
            output.writelines(f"{to_json(found.as_dict())}\n".encode() for found in assessments())
        else:
            cells = (
                [str(found.passed).lower(), found.confidence, "; ".join(map(str, found.problems))]
                for found in assessments()
            )
            write_table(table, kind, output, names, cells)
    print(f"{passed[True]:,} of {count:,} rewrites passed.", file=sys.stderr)
