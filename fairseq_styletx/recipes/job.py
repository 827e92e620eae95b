"""What a recipe is asked to do, and the sizing of its schedules to the corpus."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from fairseq_styletx.corpus.cleaning import TextCorpus, sample
from fairseq_styletx.corpus.source import Source
from fairseq_styletx.recipes.stage import (
    Hardware,
    Schedule,
)
from fairseq_styletx.recipes.weights import Weights, choose_weights
from fairseq_styletx.text.segmentation import rough_words

# In words.
SMALL_CORPUS, LARGE_CORPUS = 1_200_000, 1_600_000
# The share of a time limit that one round may take.
LONGEST_ROUND = 0.07
REWRITER_BATCH = 64
# Settings that only add stages at the end, so that a run can take them up later.
EXTENDING_SETTINGS = ("teacher",)


@dataclass(frozen=True)
class Job:
    source: Source
    corpus: TextCorpus
    seed: int
    minutes: float | None
    # What tells the styles apart: wording, meaning, or auto to find out.
    differ_by: str = "auto"
    hardware: Hardware = field(default_factory=Hardware)
    teacher: str | None = None

    @property
    def settings(self) -> dict[str, Any]:
        """What must stay the same for a run to resume."""
        return {
            "seed": self.seed,
            "minutes": self.minutes,
            "differ-by": self.differ_by,
            "workers": self.hardware.workers,
            "teacher": self.teacher,
            "gpu": self.hardware.has_gpu,
            "data": self.corpus.digest,
        }

    @cached_property
    def sentences(self) -> int:
        return len(self.corpus.sentences)

    @cached_property
    def words(self) -> int:
        lines = self.corpus.sentences[:: max(1, self.sentences // 10_000)]
        return sum(len(rough_words(line)) for line in lines) * self.sentences // len(lines)

    @cached_property
    def are_dialects(self) -> bool:
        if self.differ_by != "auto":
            return self.differ_by == "wording"
        from fairseq_styletx.scoring import counterparts  # Slow to import.

        drawn = sample(self.corpus.train, counterparts.MOST_SENTENCES).values()
        words = [list(map(rough_words, lines)) for lines in drawn]
        return counterparts.are_dialects(counterparts.find_counterparts(words, str))

    @property
    def weights(self) -> Weights:
        return choose_weights(self.are_dialects, self.words)

    def batch_size(self, largest: int) -> int:
        """Smaller for a small corpus, which would otherwise get too few updates."""
        return min(largest * self.hardware.batch_factor, max(8, self.sentences // 100))

    def schedule(self, passes: float, words_per_second: float, batch_size: int) -> Schedule:
        """Whole passes over the corpus: `passes` of a large one, and up to five of a small one."""
        passes *= self.hardware.batch_factor
        wanted = min(passes * LARGE_CORPUS / self.words, max(passes, SMALL_CORPUS / self.words))
        epochs = min(max(round(wanted), 1), 5)
        seconds = epochs * self.words / words_per_second
        return Schedule(epochs, self.sentences, self.batch_size(batch_size), seconds)

    def rounds(
        self,
        passes: float,
        most: int,
        round_size: int,
        words_per_second: float,
        pairs_per_sentence: float = 1,
    ) -> Schedule:
        """`passes` over the corpus but at most `most` words, in rounds of about `round_size`.

        A time limit shrinks the rounds, since one cannot be cut short while its pairs are made.
        """
        most, round_size = (n * self.hardware.batch_factor for n in (most, round_size))
        speed = words_per_second * self.sentences / self.words
        if self.minutes:
            round_size = min(round_size, round(LONGEST_ROUND * 60 * self.minutes * speed))
        sizes = [len(sentences) for sentences in self.corpus.train.values()]
        round_size = len(sizes) * max(1, min(round_size // len(sizes), *sizes))
        epochs = max(1, round(min(passes, most / self.words) * self.sentences / round_size))
        seconds = epochs * round_size / speed
        return Schedule(
            epochs, round_size, self.batch_size(REWRITER_BATCH), seconds, pairs_per_sentence
        )
