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
from fairseq_styletx.pipeline.goals import Target, names_a_file, own_style
from fairseq_styletx.pipeline.passages import Passage
from fairseq_styletx.pipeline.protocols import Request
from fairseq_styletx.pipeline.results import Result, SentenceResult
from fairseq_styletx.storage.cache import PROGRESS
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
# Each holds its prompt in memory.
STYLES_AT_HAND = 2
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


def _question(passage: Passage, to: str | None) -> object:
    return to, passage.text, passage.role, passage.is_whole_text, [p.text for p in passage.earlier]


class Session:
    def __init__(self, path: Path | None, args: Namespace) -> None:
        self._path, self._args, self.chat = path, args, ChatSession.of(args)
        self._journal: Journal | None = None
        self._estimate, self._statuses = Estimate(None, ""), Counter[str]()
        self._rewritings: dict[str | None, Rewriting] = {}
        self._variant_counts = Counter[int]()
        # A file is read now, so that a fault in it is found before any other work.
        self._to: Target | None = args.to
        if args.examples or (args.to and names_a_file(args.to)):
            self._to = own_style(args.to, args.examples, args.encoding)
        self._options: dict[str, Any] = {
            "variants": args.variants,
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
        return __version__, self._to, self._options, model, stamps

    def _progress_folder(self) -> Path | None:
        """Printed output has no place of its own, and a small model is soon done again."""
        out, path = self._args.out, self._path
        if is_written_whole(out):
            return out.resolve().with_name(f"{out.name[:100]}.progress")
        if not (path and path.is_file() and (self.chat or self.model.is_slow)):
            return None
        key = hashlib.sha256(ascii((path.resolve(), self._to, self._options)).encode()).hexdigest()[
            :20
        ]
        return cache_folder() / PROGRESS / key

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
        if wanted := self._args.variants:
            counts = self._variant_counts
            print(
                f"Of {counts.total():,} texts, {counts[wanted]:,} have {wanted} variants, and "
                f"{counts[0]:,} have none that passed, and so no row.",
                file=sys.stderr,
            )
        elif held := self._statuses["unsure"]:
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
    def model(self) -> "StyleTransfer":
        if self.chat:
            return self.chat.open(
                self._journal.folder if self._journal else None, self._options["check"]
            )
        return arguments.load_model(self._args)

    def rewriting(self, to: str | None = None) -> "Rewriting":
        """Into a row's own style, or else into that of --to."""
        if to not in self._rewritings:
            if len(self._rewritings) > STYLES_AT_HAND:
                del self._rewritings[next(iter(self._rewritings))]
            target = to or (self.model.styles[0] if self._to is None else self._to)
            self._rewritings[to] = self.model.rewriting(target, **self._options)
        return self._rewritings[to]

    def begin(self, characters: int | None, requests: Iterable[Request] | None) -> None:
        """Of all that there is to rewrite, if that is known. A wrong style is refused here."""
        self.rewriting()
        self._statuses, self._variant_counts = Counter(), Counter()
        if self.chat:
            self.chat.announce(requests, self._options["check"])
        hint = (
            ""
            if self.chat or not self.model.is_slow
            else HINTS.get(find_model(self._args.model), "")
        )
        self._estimate = Estimate(characters, hint)

    def rewrite(
        self, passages: Iterable[Passage], to: str | None = None
    ) -> Iterator[SentenceResult]:
        passages, journal = iter(passages), self._journal
        while chunk := list(islice(passages, SLOW_CHUNK if self.model.is_slow else FAST_CHUNK)):
            done = {}
            for passage in chunk if journal else ():
                if journal and (found := journal.get(_question(passage, to))):
                    done[passage] = replace(SentenceResult.from_dict(found), start=passage.start)
                    passage.record(done[passage])
            new = [passage for passage in chunk if passage not in done]
            self._estimate.skip(sum(len(passage.text) + 1 for passage in done))
            done |= zip(new, self.rewriting(to).rewrite(new), strict=True)
            if journal:
                journal.put((_question(passage, to), done[passage].as_dict()) for passage in new)
            self._estimate.advance(sum(len(passage.text) + 1 for passage in new))
            self._statuses.update(r.status for r in done.values() if r.status != "skipped")
            yield from map(done.__getitem__, chunk)

    def results(
        self, texts: Sequence[str], places: Sequence[str], targets: Sequence[str | None]
    ) -> Iterator[Result]:
        """The texts of each style are rewritten together."""
        by_style = {
            to: self._results([t for t, own in zip(texts, targets, strict=True) if own == to], to)
            for to in dict.fromkeys(targets)
        }
        if len(by_style) > 1:
            by_style = {to: iter(list(results)) for to, results in by_style.items()}
        for place, to in zip(places, targets, strict=True):
            result = next(by_style[to])
            if self._args.variants and result.source.strip():
                self._variant_counts[len(result.variants)] += 1
            elif result.status == "not_moved":
                tqdm.write(f"warning: {place} could not be made {to or self._args.to}", sys.stderr)
            yield result

    def _results(self, texts: Sequence[str], to: str | None) -> Iterator[Result]:
        rewriting = self.rewriting(to)
        cut = list(map(rewriting.passages, texts))
        done = self.rewrite((passage for own in cut for passage in own), to)
        for text, own in zip(texts, cut, strict=True):
            yield rewriting.result(text, islice(done, len(own)))
