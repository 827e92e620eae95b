"""From labelled texts to the distinct sentences that a model trains and validates on."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import TypeVar

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.corpus import subwords
from fairseq_styletx.formats.corpus.personal import NAMES_FILE, find_names
from fairseq_styletx.formats.corpus.prepared import write_prepared
from fairseq_styletx.formats.corpus.source import Source
from fairseq_styletx.text.protected import without_markup
from fairseq_styletx.text.segmentation import (
    MAX_CHARACTERS,
    MAX_WORDS,
    has_prose,
    is_tokenised,
    rough_words,
    sentence_spans,
    tidy,
)
from fairseq_styletx.text.wrapping import unwrapped

MIN_SENTENCES = 10
# Validation rewrites every sentence after every epoch, so it is kept small.
MAX_VALID_SENTENCES = 1000
HELD_OUT_SHARE = 0.05

Item = TypeVar("Item")


def sample(sentences: Mapping[str, Sequence[Item]], size: int) -> dict[str, list[Item]]:
    """At most `size` of each style's sentences, the same ones every time."""
    return {s: Random(0).sample(lines, min(size, len(lines))) for s, lines in sentences.items()}


def training_sentences(text: str, dropped: Counter[str]) -> tuple[str, ...]:
    sentences = []
    for start, end in sentence_spans(text):
        if end - start > MAX_CHARACTERS:
            dropped[f"sentences of more than {MAX_CHARACTERS:,} characters"] += 1
            continue
        sentence = tidy(without_markup(unwrapped(text[start:end])))
        if not has_prose(sentence):
            dropped["sentences without a word"] += 1
        elif len(sentence) > MAX_WORDS and len(rough_words(sentence)) > MAX_WORDS:
            dropped[f"sentences of more than {MAX_WORDS} words"] += 1
        else:
            sentences.append(sentence)
    return tuple(sentences)


def _hold_out(texts: list[tuple[str, ...]], usable: set[str], count: int) -> list[str]:
    """The usable sentences of whole texts drawn at random, until there are `count`."""
    held: dict[str, None] = {}
    for text in Random(0).sample(texts, len(texts)):
        sentences = [sentence for sentence in text if sentence in usable]
        # One very long text must not take the training data with it.
        if len(held) + len(sentences) <= max(count, len(usable) // 4):
            held |= dict.fromkeys(sentences)
        if len(held) >= count:
            break
    return list(held)


@dataclass(frozen=True)
class TextCorpus:
    train: dict[str, list[str]]
    valid: dict[str, list[str]]
    dropped: Counter[str]
    uses_subwords: bool

    @classmethod
    def read(cls, source: Source) -> "TextCorpus":
        given = source.read()
        dropped = given.dropped
        texts = {
            style: [sentences for text in lines if (sentences := training_sentences(text, dropped))]
            for style, lines in given.train.items()
        }
        counts = {
            style: Counter(sentence for text in lines for sentence in text)
            for style, lines in texts.items()
        }
        labels = Counter(sentence for found in counts.values() for sentence in found)
        train, valid = {}, {}
        for style, found in counts.items():
            train[style] = [sentence for sentence in found if labels[sentence] == 1]
            own = sum(found[sentence] for sentence in train[style])
            dropped["repeated sentences"] += own - len(train[style])
            dropped["sentences found under several styles"] += found.total() - own
            size = min(max(1, round(HELD_OUT_SHARE * len(train[style]))), MAX_VALID_SENTENCES)
            if style in given.valid:
                offered = list(
                    {s: None for t in given.valid[style] for s in training_sentences(t, dropped)}
                )
                valid[style] = Random(0).sample(offered, min(len(offered), MAX_VALID_SENTENCES))
            else:
                valid[style] = _hold_out(texts[style], set(train[style]), size)

        held_out = {sentence for sentences in valid.values() for sentence in sentences}
        for style, distinct in train.items():
            train[style] = [sentence for sentence in distinct if sentence not in held_out]
            if len(distinct) < MIN_SENTENCES:
                raise InputError(
                    f"{source.path}: style {style!r} has {len(distinct)} distinct sentences "
                    f"that no other style has; give at least {MIN_SENTENCES}, or pick other styles "
                    "with --styles"
                )
            if not (valid[style] and train[style]):
                raise InputError(
                    f"{source.path}: style {style!r} cannot be parted into training and "
                    "validation; give several shorter texts, or other ones in its valid file"
                )
            if style in given.valid:
                dropped["sentences also given for validation"] += len(distinct) - len(train[style])
        tokenised = is_tokenised([sentence for lines in train.values() for sentence in lines])
        uses_subwords = source.tokens == "subwords" or (source.tokens == "auto" and not tokenised)
        return cls(train, valid, +dropped, uses_subwords)

    @property
    def styles(self) -> list[str]:
        return list(self.train)

    @cached_property
    def sentences(self) -> list[str]:
        return [sentence for sentences in self.train.values() for sentence in sentences]

    @property
    def counts(self) -> list[str]:
        kept = (f"{s} {len(self.train[s]):,} + {len(self.valid[s]):,}" for s in self.styles)
        return [
            f"Kept, for training + validation: {', '.join(kept)} sentences",
            *(f"Dropped {reason}: {count:,}" for reason, count in sorted(self.dropped.items())),
        ]

    @property
    def summary(self) -> list[str]:
        tokens = "SentencePiece subwords" if self.uses_subwords else "the text's own words"
        return [*self.counts, f"Tokens: {tokens}"]

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(bytes([self.uses_subwords]))
        for style in self.styles:
            for lines in ([style], self.train[style], self.valid[style]):
                digest.update("\n".join(lines).encode() + b"\0")
        return digest.hexdigest()

    def write(self, folder: Path, lower_case: bool = False, source: Path | None = None) -> None:
        """Write the files `fairseq-preprocess` reads. `all` is for building the dictionary."""
        files = {"all": self.sentences}
        for style in self.styles:
            files |= {f"train.{style}": self.train[style], f"valid.{style}": self.valid[style]}
        contents = {}
        if self.uses_subwords:
            with TemporaryDirectory() as scratch:
                path = Path(scratch, subwords.FILE_NAME)
                model = subwords.train(self.sentences, path, lower_case)
                contents[path.name] = path.read_bytes()
            files = {name: list(map(model.encode, lines)) for name, lines in files.items()}
        for name, lines in (files | {NAMES_FILE: find_names(self.sentences)}).items():
            contents[name] = "".join(f"{line}\n" for line in lines).encode()
        write_prepared(folder, contents, source)
