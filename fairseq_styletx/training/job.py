"""What a recipe is asked to do: the data, the time, and the hardware."""

import time
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from fairseq_styletx.formats.corpus.cleaning import TextCorpus, sample
from fairseq_styletx.text.segmentation import rough_words
from fairseq_styletx.training.hardware import Hardware
from fairseq_styletx.training.inputs import TrainingData


@dataclass(frozen=True)
class Job:
    data: TrainingData
    seed: int = 1
    minutes: float | None = None
    # What tells the styles apart: wording, meaning, or auto to find out.
    differ_by: str = "auto"
    hardware: Hardware = field(default_factory=Hardware)
    backbone: str | None = None
    teacher: str | None = None
    # Of the run that is resumed.
    earlier_backbone: str | None = None
    # By the monotonic clock.
    started: float = field(default_factory=time.monotonic)

    @property
    def settings(self) -> dict[str, Any]:
        """What must stay the same for a run of any recipe to resume."""
        return {
            "seed": self.seed,
            "minutes": self.minutes,
            "differ-by": self.differ_by,
            "workers": self.hardware.workers,
            "gpu": self.hardware.has_gpu,
        }

    @property
    def corpus(self) -> TextCorpus:
        """Only labelled texts have one."""
        assert self.data.corpus
        return self.data.corpus

    @cached_property
    def sentences(self) -> int:
        return len(self.corpus.sentences)

    @cached_property
    def words(self) -> int:
        lines = self.corpus.sentences[:: max(1, self.sentences // 10_000)]
        return sum(len(rough_words(line)) for line in lines) * self.sentences // len(lines)

    @cached_property
    def are_dialects(self) -> bool:
        """Whether the styles differ by wording. Pairs are too few to tell by, and most do."""
        if self.differ_by != "auto" or not self.data.corpus:
            return self.differ_by != "meaning"
        from fairseq_styletx.rewriters.small.scoring import counterparts  # Slow to import.

        drawn = sample(self.corpus.train, counterparts.MOST_SENTENCES).values()
        words = [list(map(rough_words, lines)) for lines in drawn]
        return counterparts.are_dialects(counterparts.find_counterparts(words, str))

    @property
    def difference(self) -> str:
        return f"The styles differ by {'wording' if self.are_dialects else 'meaning'} (--differ-by)"
