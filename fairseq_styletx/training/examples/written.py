"""Pairs that a model wrote, as a corpus."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.corpus.aligned import Aligned
from fairseq_styletx.formats.corpus.pairs import MIN_PAIRS, Direction, PairCorpus
from fairseq_styletx.training.writer import PairWriter

NO_TIME = "texts that were not asked about, for lack of time"


class Written(NamedTuple):
    """`dropped` counts the texts that gave no pair, by the reason."""

    pairs: list[tuple[str, str]]
    dropped: Counter[str]

    def corpus(self, writer: PairWriter, direction: Direction, place: Path) -> PairCorpus:
        if len(self.pairs) < MIN_PAIRS:
            counts = ", ".join(f"{reason}: {count:,}" for reason, count in (+self.dropped).items())
            raise InputError(
                f"{writer.name} gave {len(self.pairs)} usable rewrites and {MIN_PAIRS} are needed "
                f"({counts}); give --examples or a larger model, with another --out"
            )
        own, style = direction
        rows = [{own: [a], style: [b]} for a, b in [*writer.style.pairs, *self.pairs]]
        corpus = PairCorpus.of(Aligned([own, style], rows, []), [direction], place)
        corpus.dropped.update(+self.dropped)
        return corpus
