"""One run of `styletx transfer`: its model, its record of progress, and what it says at the end."""

import hashlib
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from tqdm import tqdm

from fairseq_styletx import __version__
from fairseq_styletx.cli import arguments
from fairseq_styletx.cli.rewriting.chat import ChatSession
from fairseq_styletx.cli.rewriting.estimate import Estimate
from fairseq_styletx.formats.output import writing
from fairseq_styletx.pipeline.passages import Passage
from fairseq_styletx.pipeline.results import Result, SentenceResult
from fairseq_styletx.storage.check import check_folder
from fairseq_styletx.storage.files import DESCRIPTOR_FOLDERS
from fairseq_styletx.storage.finding import SHIPPED, find_model
from fairseq_styletx.storage.hub import cache_folder
from fairseq_styletx.storage.journal import Journal, keeping_journal

if TYPE_CHECKING:
    from fairseq_styletx.api import Rewriting, StyleTransfer

# Passages at a time. A slow model gets few, so that its output and its estimate come soon, and an
# interruption loses little.
SLOW_CHUNK, FAST_CHUNK = 16, 400
# A terminal shows a progress bar once rewriting has taken this long.
BAR_DELAY_SECONDS = 1
HINTS = {
    SHIPPED["ready"]: "--model fast takes a fraction of that, but holds more back.",
    SHIPPED["fast"]: "For sentiment, --model small is far faster, but worse.",
}


def stamp(path: Path | None) -> object:
    """It changes when the file does."""
    found = path.stat() if path and path.is_file() else None
    return found and (found.st_size, found.st_mtime_ns)


def is_written_whole(out: Path | None) -> bool:
    return (
        out is not None
        and out.parent not in DESCRIPTOR_FOLDERS
        and (out.is_file() or not out.exists())
    )


def progress_bar(total: int | None, unit: str, output: BinaryIO | None) -> tqdm:
    """None where the rewrites themselves scroll past, or where standard error is a file."""
    hidden = (output and output.isatty()) or not sys.stderr.isatty()
    return tqdm(total=total, unit=unit, unit_scale=True, delay=BAR_DELAY_SECONDS, disable=hidden)


def _question(passage: Passage) -> object:
    return passage.text, passage.role, passage.is_whole_text, [p.text for p in passage.earlier]


class Session:
    def __init__(self, path: Path | None, args: Namespace) -> None:
        self._path, self._args, self.chat = path, args, ChatSession.of(args)
        self._journal: Journal | None = None
        self._estimate, self._statuses = Estimate(None, ""), Counter[str]()
        self._options: dict[str, Any] = {
            "to": args.to,
            "source": args.source,
            "strength": args.strength,
            "keep": args.keep,
            "nbest": args.nbest or 1,
            "rerank": not args.no_rerank,
            "relevance": args.json,
            "min_confidence": args.min_confidence,
            "check": not args.no_check,
        }

    def _settings(self) -> object:
        args = self._args
        folders = [check_folder(), *([] if self.chat else [find_model(args.model)])]
        stamps = [
            (path.name, stamp(path)) for folder in folders for path in sorted(folder.rglob("*"))
        ]
        model = self.chat.settings if self.chat else (args.backend, args.teacher)
        return __version__, self._options, model, stamps

    def _progress_folder(self) -> Path | None:
        """Printed output has no place of its own, and a small model is soon done again."""
        out, path = self._args.out, self._path
        if is_written_whole(out):
            return out.resolve().with_name(f"{out.name[:100]}.progress")
        if not (path and path.is_file() and (self.chat or self._model.is_slow)):
            return None
        key = hashlib.sha256(ascii((path.resolve(), self._options)).encode()).hexdigest()[:20]
        return cache_folder() / "progress" / key

    @contextmanager
    def running(self) -> Iterator[None]:
        with ExitStack() as stack:
            if folder := self._progress_folder():
                self._journal = self._kept(stack, folder)
            try:
                yield
            except BrokenPipeError:
                stack.close()  # The reader has had all that it wants.
                raise
            except KeyboardInterrupt:
                if self._journal and self._journal.counts()[0]:
                    print(f"\nThe same command goes on from {folder}.", end="", file=sys.stderr)
                raise
        if self.chat:
            self.chat.report()
        if held := self._statuses["unsure"]:
            print(
                f"Held back {held:,} of {self._statuses.total():,} passages, which stay as typed. "
                "--diff or --json says why, and --no-check delivers the best attempts.",
                file=sys.stderr,
            )

    def _kept(self, stack: ExitStack, folder: Path) -> Journal | None:
        try:
            journal = stack.enter_context(keeping_journal(folder, self._settings()))
        except OSError as error:
            if is_written_whole(self._args.out):
                error.filename = str(self._args.out)
                raise
            return None  # What is printed is not lost.
        own, other = journal.counts()
        if own:
            print(f"Going on after {own:,} passages that were done before.", file=sys.stderr)
        elif other:
            print("The options or the model have changed, so it starts afresh.", file=sys.stderr)
        return journal

    @contextmanager
    def writing(self) -> Iterator[BinaryIO]:
        out = self._args.out
        within = self._journal.folder if self._journal and is_written_whole(out) else None
        with writing(out, self._path, within) as stream:
            yield stream

    @cached_property
    def _model(self) -> "StyleTransfer":
        if self.chat:
            return self.chat.open(
                self._journal.folder if self._journal else None, self._options["check"]
            )
        return arguments.load_model(self._args)

    @cached_property
    def rewriting(self) -> "Rewriting":
        return self._model.rewriting(**self._options)

    def begin(self, characters: int | None, passages: Iterable[Passage] | None) -> None:
        """Of all that there is to rewrite, if that is known. A wrong style is refused here."""
        rewriting, self._statuses = self.rewriting, Counter()
        if self.chat:
            self.chat.announce(
                None if passages is None else rewriting.requests(passages), self._options["check"]
            )
        hint = (
            ""
            if self.chat or not self._model.is_slow
            else HINTS.get(find_model(self._args.model), "")
        )
        self._estimate = Estimate(characters, hint)

    def rewrite(self, passages: Iterable[Passage]) -> Iterator[SentenceResult]:
        passages, journal = iter(passages), self._journal
        while chunk := list(islice(passages, SLOW_CHUNK if self._model.is_slow else FAST_CHUNK)):
            done = {}
            for passage in chunk if journal else ():
                if journal and (found := journal.get(_question(passage))):
                    done[passage] = replace(SentenceResult.from_dict(found), start=passage.start)
                    passage.record(done[passage])
            new = [passage for passage in chunk if passage not in done]
            self._estimate.skip(sum(len(passage.text) + 1 for passage in done))
            done |= zip(new, self.rewriting.rewrite(new), strict=True)
            if journal:
                journal.put((_question(passage), done[passage].as_dict()) for passage in new)
            self._estimate.advance(sum(len(passage.text) + 1 for passage in new))
            self._statuses.update(r.status for r in done.values() if r.status != "skipped")
            yield from map(done.__getitem__, chunk)

    def results(self, texts: Sequence[str], places: Sequence[str]) -> Iterator[Result]:
        cut = list(map(self.rewriting.passages, texts))
        done = self.rewrite(passage for own in cut for passage in own)
        for text, own, place in zip(texts, cut, places, strict=True):
            result = self.rewriting.result(text, islice(done, len(own)))
            if result.status == "not_moved":
                tqdm.write(f"warning: {place} could not be made {self._args.to}", sys.stderr)
            yield result
