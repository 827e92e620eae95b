"""Rewrite a document; or text, one line out for each line in; or a table, with one more column."""

import sys
from argparse import ArgumentParser, Namespace
from itertools import islice
from pathlib import Path

from fairseq_styletx.cli import arguments, chat_options
from fairseq_styletx.cli.rewriting.documents import rewrite_document
from fairseq_styletx.cli.rewriting.rows import NEW_COLUMN, rewrite_rows
from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.documents.kinds import (
    PLAIN,
    SAMPLE_LINES,
    is_a_document,
    kind_of,
    suffix_of,
)
from fairseq_styletx.formats.lines import file_lines
from fairseq_styletx.formats.tables.formats import format_of
from fairseq_styletx.pipeline.options import MAX_VARIANTS


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "file",
        metavar="FILE",
        nargs="?",
        default="-",
        help="text; Markdown, HTML or Word; or a CSV, TSV, JSON, Excel or Parquet table "
        "(default: standard input)",
    )
    target = parser.add_mutually_exclusive_group(required=True).add_argument
    target("--to", metavar="STYLE", help="a style's name, its description, or its .json file")
    target("--to-column", metavar="NAME", help="the column that has each row's style")
    target("--opposite-of", metavar="NAME", help="the column of labels, each to be turned round")
    arguments.add_examples(parser)
    add(
        "--variants",
        metavar="N",
        type=arguments.number(int, 1, MAX_VARIANTS),
        default=0,
        help="up to N rewrites of each text that differ and pass the check, a row each",
    )
    arguments.add_rewriting(parser)
    add("--out", metavar="FILE", type=Path, help="in the format of its suffix (default: printed)")
    either = parser.add_mutually_exclusive_group().add_argument
    either("--document", action="store_true", help="the text is one document, in paragraphs")
    either("--lines", action="store_true", help="each line is a text of its own")
    add("--diff", action="store_true", help="print the changes, and what was held back")
    add("--track-changes", action="store_true", help="write a Word file's edits as revisions")
    arguments.add_table(parser)
    arguments.add_separator(parser)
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
        help="leave a passage as typed unless its rewrite is this likely to be usable",
    )
    add("--no-check", action="store_true", help="deliver the best attempt, even if it may mislead")
    add("--no-rerank", action="store_true", help="the model's greedy output, as in the papers")
    chat_options.add_chat(parser)
    add("--llm-cache", metavar="FILE", type=Path, help="keep its replies here, for a second run")


def _is_document(path: Path | None, args: Namespace) -> bool:
    if args.lines or not path:
        return args.document
    if kind_of(path):
        return True
    if format_of(path) and args.document:
        raise InputError(f"{path} is a table; leave out --document")
    is_table = args.text_column or args.no_header or args.separator or args.to is None
    if args.document or is_table or suffix_of(path) not in PLAIN or not path.is_file():
        return args.document
    try:
        found = is_a_document(list(islice(file_lines(path, args.encoding), SAMPLE_LINES)))
    except InputError:
        return False  # Reading its lines finds the fault again, after any in the flags.
    if found is None:
        raise InputError(
            f"{path} may have paragraphs that run over several lines; give --document if so, or "
            "--lines if each line is a text"
        )
    if found:
        print(f"{path} is read as one document; --lines makes each line a text.", file=sys.stderr)
    return found


def run(args: Namespace) -> None:
    args.json = args.json or bool(args.nbest)
    if args.diff and args.json:
        raise InputError("--diff does not go with --json, which has the edits; leave one out")
    if args.examples and args.to is None:
        raise InputError("--examples show one style; name it with --to")
    if args.variants and (args.nbest or args.diff or args.no_check):
        raise InputError("--variants does not go with --nbest, --diff or --no-check; leave one out")
    path = None if args.file == "-" else Path(args.file)
    if _is_document(path, args):
        rewrite_document(path, args)
    elif args.track_changes:
        raise InputError("--track-changes is for a Word file; leave it out")
    else:
        rewrite_rows(path, args)
