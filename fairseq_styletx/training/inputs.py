"""What a user has given, and which route it takes."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import permutations
from pathlib import Path
from typing import Any

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.corpus.aligned import AlignedSource, NoPairsError
from fairseq_styletx.formats.corpus.cleaning import TextCorpus, sample
from fairseq_styletx.formats.corpus.pairs import MIN_PAIRS, Direction, PairCorpus
from fairseq_styletx.formats.corpus.source import Source
from fairseq_styletx.formats.corpus.threshold import Threshold
from fairseq_styletx.formats.corpus.unlabelled import read_passages
from fairseq_styletx.formats.tables.columns import MissingColumnError
from fairseq_styletx.formats.tables.formats import format_of
from fairseq_styletx.rewriters.chat.choice import ChatChoice
from fairseq_styletx.storage.finding import lasting_name
from fairseq_styletx.text.styles import MAX_NAME_LENGTH, style_name
from fairseq_styletx.training.writer import PairWriter

DEFAULT_RECIPE, PRETRAINED = "edit", "pretrained"
DEFAULT_REQUESTS = 1000
# The style of the texts that a `PairWriter` rewrites.
ORIGINAL = "original"


def _names(given: str | Sequence[str]) -> tuple[str, ...]:
    """In a list, names may have commas of their own."""
    names = given.split(",") if isinstance(given, str) else given
    return tuple(name.strip() for name in names if name.strip())


@dataclass(frozen=True)
class TrainingData:
    """`texts` are unpaired, by their own style. `corpus` is where they came from, if all are."""

    given: "TrainingInput"
    recipe: str
    route: str
    directions: list[Direction]
    summary: list[str]
    pairs: PairCorpus | None = None
    texts: dict[str, list[str]] = field(default_factory=dict)
    corpus: TextCorpus | None = None

    @property
    def styles(self) -> list[str]:
        return sorted({style for _, style in self.directions})

    @property
    def some_texts(self) -> list[str]:
        """A few hundred of those that will be rewritten, the same every time."""
        texts = {"": [pair.source for pair in self.pairs.train]} if self.pairs else self.texts
        return [text for own in sample(texts, 300 // len(texts)).values() for text in own]

    @cached_property
    def digest(self) -> str:
        pairs = self.pairs and (self.pairs.train, self.pairs.valid)
        held = self.directions, pairs, self.texts, self.corpus and self.corpus.valid
        return hashlib.sha256(ascii(held).encode()).hexdigest()


@dataclass(frozen=True)
class TrainingInput:
    """What there is to learn from, and how to read it."""

    source: Source
    recipe: str | None = None
    pairs: tuple[str, ...] = ()
    parallel: bool = False
    both_ways: bool = False
    unpaired: Path | None = None
    from_model: str | None = None
    writer: PairWriter | None = None
    requests: int = DEFAULT_REQUESTS

    @classmethod
    def of(
        cls,
        data: str | Path,
        *,
        recipe: str | None = None,
        pairs: str | Sequence[str] = (),
        parallel: bool = False,
        both_ways: bool = False,
        unpaired: str | Path | None = None,
        from_model: str | Path | None = None,
        to: str | None = None,
        llm: str | None = None,
        llm_url: str | None = None,
        llm_key_env: str | None = None,
        examples: str | Path | None = None,
        requests: int = DEFAULT_REQUESTS,
        styles: str | Sequence[str] = (),
        threshold: str | float | None = None,
        **table: Any,
    ) -> "TrainingInput":
        """From the flags' values. `table` has the other fields of a `Source`."""
        try:
            cut = None if threshold is None else Threshold.parse(str(threshold))
        except ValueError:
            raise InputError(
                f"--threshold {threshold!r} is not a number, or two in order like 2:4"
            ) from None
        source = Source(Path(data), styles=_names(styles), threshold=cut, **table)
        return cls(
            source,
            recipe,
            _names(pairs),
            parallel,
            both_ways,
            Path(unpaired) if unpaired else None,
            None if from_model is None else str(from_model),
            PairWriter.of(to, ChatChoice.of(llm, llm_url, llm_key_env), examples, source.encoding),
            requests,
        )

    def __post_init__(self) -> None:
        aligned = {"--pairs": self.pairs, "--parallel": self.parallel, "--unpaired": self.unpaired}
        if self.writer and (flag := next(filter(aligned.get, aligned), None)):
            raise InputError(
                f"{flag} does not go with --to, whose DATA is more texts to rewrite; leave it "
                "out, and give a few pairs as --examples"
            )
        needs = aligned | {"--from-model": self.from_model, "--to": self.writer}
        if self.recipe not in (None, PRETRAINED) and (flag := next(filter(needs.get, needs), None)):
            raise InputError(f"{flag} does not go with --recipe {self.recipe}; leave one out")
        if len(self.pairs) == 1 or (self.both_ways and not self.pairs):
            raise InputError(
                "give --pairs a column and that of its rewrites, as in --pairs FROM,TO"
            )
        source = self.source
        labels = source.style_column or source.threshold
        if (self.writer and labels) or (
            (self.pairs or self.parallel) and not self.unpaired and (labels or source.text_column)
        ):
            raise InputError(
                "--text-column, --style-column and --threshold need labels; leave them out"
            )

    @property
    def paths(self) -> list[Path]:
        """The user's own files."""
        return list(
            filter(
                None,
                [self.source.path, self.unpaired, self.writer.examples if self.writer else None],
            )
        )

    @property
    def start(self) -> str | None:
        """`from_model`, as it is named from any working folder."""
        return None if self.from_model is None else lasting_name(self.from_model)

    @property
    def arguments(self) -> list[str]:
        """The flags with which `styletx prepare` reads the same for the pretrained recipe."""
        flags = [f"--recipe={PRETRAINED}", *(f"--pairs={name}" for name in self.pairs)]
        flags += ["--parallel"] * self.parallel + ["--both-ways"] * self.both_ways
        flags += [f"--unpaired={self.unpaired.resolve()}"] if self.unpaired else []
        flags += [f"--from-model={self.start}"] if self.start else []
        flags += [*self.writer.arguments, f"--requests={self.requests}"] if self.writer else []
        return [*self.source.arguments, *flags]

    def read(self) -> TrainingData:
        found = self._read()
        for style in found.styles if found.recipe == PRETRAINED else ():
            if "," in style or "$" in style or len(style) > MAX_NAME_LENGTH:
                raise InputError(
                    f"{style[:60]!r} is too long for a style's name, or has a comma or a $; "
                    "rename it, or for --pairs and --to name it with --styles"
                )
        return found

    def _read(self) -> TrainingData:
        if self.writer:
            return self._for_writer(self.writer)
        if self.pairs or self.parallel:
            return self._of_pairs(f"--{'pairs' if self.pairs else 'parallel'} was given")
        if self.unpaired:
            return self._of_pairs("the columns of the table go together")
        try:
            corpus = TextCorpus.read(self.source)
        except MissingColumnError as error:
            source = self.source
            if source.text_column or source.style_column or self.recipe not in (None, PRETRAINED):
                raise
            try:
                return self._of_pairs(
                    "the table has no labels, and its columns go together. Each is learnt from "
                    "the others; --pairs FROM,TO learns one direction, in less time"
                )
            except NoPairsError:
                raise InputError(f"{error}; or for aligned columns give --pairs FROM,TO") from None
        return self.of_corpus(corpus)

    def of_corpus(self, corpus: TextCorpus) -> TrainingData:
        recipe = self.recipe or (PRETRAINED if self.from_model else DEFAULT_RECIPE)
        if recipe == PRETRAINED:
            summary, flag = corpus.counts, "--recipe" if self.recipe else "--from-model"
            route = (
                "the pretrained rewriter learns by denoising and refinement, since the texts are "
                f"unpaired and {flag} was given"
            )
        else:
            reason = (
                "--recipe was given" if self.recipe else "the texts are labelled but not paired"
            )
            route = f"a small model learns by the {recipe} recipe, since {reason}"
            summary = corpus.summary
        directions = list(permutations(corpus.styles, 2))
        return TrainingData(self, recipe, route, directions, summary, None, corpus.train, corpus)

    def _of_pairs(self, reason: str) -> TrainingData:
        given = AlignedSource(self.source, self.pairs, self.parallel).read()
        directions = list(permutations(given.styles, 2))
        if self.pairs and not self.both_ways:
            del directions[1:]
        pairs = PairCorpus.of(given, directions, self.source.path)
        summary = [*given.notes, *pairs.summary]
        if not self.unpaired:
            route = f"the pretrained rewriter learns from pairs, since {reason}"
            return TrainingData(self, PRETRAINED, route, directions, summary, pairs)
        texts, notes = self._beside(pairs, directions, self.unpaired)
        route = f"the pretrained rewriter learns from pairs, since {reason}, and then by refinement"
        return TrainingData(self, PRETRAINED, route, directions, [*summary, *notes], pairs, texts)

    def _beside(
        self, pairs: PairCorpus, directions: list[Direction], path: Path
    ) -> tuple[dict[str, list[str]], list[str]]:
        """The unpaired texts that can be rewritten, and what to say of them."""
        source = replace(self.source, path=path, styles=(), sheet=None, no_header=False)
        rewritten = list(dict.fromkeys(own for own, _ in directions))
        is_labelled = source.existing_path.is_dir() or bool(source.style_column or source.threshold)
        if not is_labelled and format_of(path):
            is_labelled = source.has_labels
        if is_labelled:
            texts = TextCorpus.read(source).train
        elif len(rewritten) > 1:
            raise InputError(f"{path} has no labels; add some, or give --pairs one direction")
        else:
            texts = {rewritten[0]: read_passages(source, self.pairs[:1])}
        kept = {style: pairs.not_held_out(texts.get(style, [])) for style in rewritten}
        if not any(kept.values()):
            raise InputError(
                f"{path} has no new text of a style to rewrite ({', '.join(rewritten)}); "
                "correct its labels, or rename the pairs' styles with --styles"
            )
        counts = ", ".join(f"{style} {len(own):,}" for style, own in kept.items())
        notes = [f"Kept, for refinement: {counts} texts"]
        if unused := [style for style in texts if style not in rewritten]:
            notes.append(
                f"Left out, since no pair starts from them (--both-ways): {', '.join(unused)}"
            )
        return {style: own for style, own in kept.items() if own}, notes

    def _for_writer(self, writer: PairWriter) -> TrainingData:
        if len(self.source.styles) > 1:
            raise InputError("with --to, give --styles one name, for the style that it describes")
        [style] = map(style_name, self.source.styles or [writer.style.name])
        texts = read_passages(self.source)
        if len(texts) < MIN_PAIRS:
            raise InputError(
                f"{self.source.path} has {len(texts)} distinct texts; give at least {MIN_PAIRS}, "
                "or rewrite so few with styletx transfer"
            )
        chosen = sample({ORIGINAL: texts}, self.requests)
        return TrainingData(
            self,
            PRETRAINED,
            f"{writer.name} writes pairs for the pretrained rewriter, since --to was given",
            [(ORIGINAL, style)],
            [f"Kept {len(chosen[ORIGINAL]):,} of {len(texts):,} distinct passages (--requests)"],
            texts=chosen,
        )
