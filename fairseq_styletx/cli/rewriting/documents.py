"""Rewriting one whole document."""

import sys
from argparse import Namespace
from pathlib import Path

from fairseq_styletx.cli.rewriting.diff import print_diff
from fairseq_styletx.cli.rewriting.rows import STANDARD_INPUT, as_line
from fairseq_styletx.cli.rewriting.session import Session, progress_bar
from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.documents import Document, open_document
from fairseq_styletx.formats.output import refuse_same_file

FOR_TABLES = (
    "status",
    "text_column",
    "no_header",
    "sheet",
    "separator",
    "to_column",
    "opposite_of",
    "variants",
)


def _open(path: Path | None, args: Namespace) -> Document:
    from fairseq_styletx.formats.documents.textual import TextDocument

    if path:
        return open_document(path, args.encoding)
    return TextDocument.of(sys.stdin.buffer, Path(STANDARD_INPUT), args.encoding, "text")


def rewrite_document(path: Path | None, args: Namespace) -> None:
    for flag in FOR_TABLES:
        if getattr(args, flag):
            raise InputError(
                f"--{flag.replace('_', '-')} is for a table, not a document; give --lines"
            )
    session, document = Session(path, args), _open(path, args)
    document.check_output(None if args.json else args.out, args.track_changes)
    if document.kind == "word" and not (args.out or args.json or args.diff):
        raise InputError(f"{path} is a Word file, which cannot be printed; give --out FILE.docx")
    refuse_same_file(path, args.out)
    with session.running(), session.writing() as output:
        passages, done = session.rewriting().passages(document), []
        session.begin(
            sum(len(p.text) + 1 for p in passages), session.rewriting().requests(passages)
        )
        shows_diff, line, place = args.diff, 1, 0
        # The document is written only at the end, so a terminal has room for the bar.
        with progress_bar(
            len(passages), " passages", sys.stdout.buffer if shows_diff else None
        ) as bar:
            for result in session.rewrite(passages):
                done.append(result)
                bar.update()
                line, place = line + document.text.count("\n", place, result.start), result.start
                if shows_diff:
                    is_word = document.kind == "word"
                    print_diff(result, f"passage {len(done)}" if is_word else f"line {line}")
        whole = session.rewriting().result(document.text, done)
        if args.json:
            output.write(as_line(whole, args))
        elif args.out or not args.diff:
            output.write(document.edited(whole.edits, args.track_changes))
