"""From aligned rows to the pairs that a rewriter trains and validates on."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.corpus.aligned import Aligned, AlignedRow
from fairseq_styletx.formats.corpus.examples import Example
from fairseq_styletx.text.segmentation import (
    MAX_CHARACTERS,
    MAX_WORDS,
    has_prose,
    rough_words,
    tidy,
)

MIN_PAIRS = 10
MAX_PAIR_WORDS = 2 * MAX_WORDS
HELD_OUT_SHARE, MOST_HELD_OUT = 0.1, 500
WITH_A_CHAT_MODEL = "have a chat model rewrite other texts: TEXTS --llm NAME --examples PAIRS"

# A style, and one that its texts are rewritten into.
Direction = tuple[str, str]


def gist(text: str) -> str:
    """Texts that differ only by case, spacing or marks count as one source."""
    return "".join(filter(str.isalnum, text.casefold()))


def _cleaned(texts: Iterable[str], dropped: Counter[str]) -> list[str]:
    kept = []
    for text in texts:
        if len(text) > MAX_CHARACTERS or len(rough_words(text)) > MAX_PAIR_WORDS:
            dropped[f"texts of more than {MAX_PAIR_WORDS} words"] += 1
        elif has_prose(text := tidy(text)):
            kept.append(text)
        else:
            dropped["texts without a word"] += 1
    return kept


def _groups(
    rows: Sequence[AlignedRow], directions: Sequence[Direction], dropped: Counter[str]
) -> list[list[Example]]:
    """The distinct pairs, together where their rows begin with the same text."""
    groups: dict[str, dict[Example, None]] = {}
    for given in rows:
        row = {style: _cleaned(texts, dropped) for style, texts in given.items()}
        pairs = [
            Example(source, target, style, own_style=own)
            for own, style in directions
            for source in row[own][:1]
            for target in row[style]
        ]
        if not pairs:
            dropped["rows that lack one side"] += any(given.values())
            continue
        group = groups.setdefault(gist(pairs[0].source), {})
        dropped["repeated pairs"] += len(group) + len(pairs) - len(group | dict.fromkeys(pairs))
        group |= dict.fromkeys(pairs)
    return list(map(list, groups.values()))


def _flat(groups: Iterable[list[Example]]) -> Iterator[Example]:
    return (pair for group in groups for pair in group)


@dataclass(frozen=True)
class PairCorpus:
    train: list[Example]
    valid: list[Example]
    dropped: Counter[str]

    @classmethod
    def of(cls, given: Aligned, directions: Sequence[Direction], where: Path) -> "PairCorpus":
        dropped: Counter[str] = Counter()
        groups = _groups(given.train, directions, dropped)
        if len(groups) < MIN_PAIRS:
            raise InputError(
                f"{where} gives {len(groups)} usable pairs and at least {MIN_PAIRS} are needed; "
                f"write more, or {WITH_A_CHAT_MODEL}"
            )
        held_out = _groups(given.valid, directions, dropped)
        if not held_out:
            Random(0).shuffle(groups)
            size = min(max(2, round(HELD_OUT_SHARE * len(groups))), MOST_HELD_OUT)
            held_out, groups = groups[:size], groups[size:]
        valid, offered = list(_flat(held_out)), list(_flat(groups))
        sources = {gist(pair.source) for pair in valid}
        train = [pair for pair in offered if gist(pair.source) not in sources]
        dropped["pairs whose source is also in validation"] += len(offered) - len(train)
        if not train:
            raise InputError(f"{where}: every source is also given for validation; give other ones")
        if all(pair.source == pair.target for pair in train):
            raise InputError(f"{where}: both sides of every pair are the same; check --pairs")
        return cls(train, valid, +dropped)

    def not_held_out(self, texts: Iterable[str]) -> list[str]:
        sources = {gist(pair.source) for pair in self.valid}
        return [text for text in texts if gist(text) not in sources]

    @property
    def summary(self) -> list[str]:
        train, valid = (
            Counter(f"{pair.own_style} -> {pair.style}" for pair in pairs)
            for pairs in (self.train, self.valid)
        )
        kept = (f"{name} {count:,} + {valid[name]:,}" for name, count in sorted(train.items()))
        return [
            f"Kept, for training + validation: {', '.join(kept)} pairs",
            *(f"Dropped {reason}: {count:,}" for reason, count in sorted(self.dropped.items())),
        ]
