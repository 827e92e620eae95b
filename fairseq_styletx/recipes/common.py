"""The stages that every recipe starts with, and the sizing of its schedules."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from fairseq_styletx.data.folder import TextCorpus
from fairseq_styletx.recipes.stage import (
    BIN,
    CLASSIFIER,
    COMMAND_START_SECONDS,
    Schedule,
    Stage,
    training_stage,
)

LARGE_CORPUS = 160_000
# The share of a time limit that one round may take.
LONGEST_ROUND = 0.07
SAMPLED_WORDS = 800
SHORTLIST_SIZE = 1500
REWRITER_BATCH = 64


@dataclass(frozen=True)
class Job:
    """What a recipe is asked to do."""

    data: Path
    corpus: TextCorpus
    seed: int
    minutes: float | None

    @cached_property
    def sentences(self) -> int:
        return len(self.corpus.sentences)

    @cached_property
    def words(self) -> int:
        return sum(sentence.count(" ") + 1 for sentence in self.corpus.sentences)

    def batch_size(self, largest: int) -> int:
        """Smaller for a small corpus, which would otherwise get too few updates."""
        return min(largest, max(8, self.sentences // 100))

    def schedule(self, passes: float, words_per_second: float, batch_size: int) -> Schedule:
        """Whole passes over the corpus: `passes` of a large one, and up to five of a small one."""
        epochs = min(max(round(passes * LARGE_CORPUS / self.sentences), 1), 5)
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
        """`passes` over the corpus but at most `most` sentences, in rounds of about `round_size`.

        A time limit shrinks the rounds, since one cannot be cut short while its pairs are made.
        """
        speed = words_per_second * self.sentences / self.words
        if self.minutes:
            round_size = min(round_size, round(LONGEST_ROUND * 60 * self.minutes * speed))
        sizes = [len(sentences) for sentences in self.corpus.train.values()]
        round_size = len(sizes) * max(1, min(round_size // len(sizes), *sizes))
        epochs = max(1, round(min(passes * self.sentences, most) / round_size))
        seconds = epochs * round_size / speed
        return Schedule(
            epochs, round_size, self.batch_size(REWRITER_BATCH), seconds, pairs_per_sentence
        )


def binarizing_stages(job: Job) -> list[Stage]:
    # Rare words become unknown and are copied, which beats learning to spell them.
    threshold = min(max(job.words // 150_000, 3), 10)
    preprocess = ["fairseq-preprocess", "--only-source", "--destdir", BIN]
    dictionary = f"--dict-only --trainpref corpus/all --thresholdsrc {threshold} --padding-factor 1"
    binarize = f"--trainpref corpus/train --validpref corpus/valid --srcdict {BIN}/dict.txt"
    seconds = COMMAND_START_SECONDS + job.words / 500_000
    return [
        Stage("corpus", ["styletx", "prepare", str(job.data.resolve()), "--out", "corpus"], 1),
        Stage("dictionary", preprocess + dictionary.split(), seconds, stale=(f"{BIN}/dict.txt",)),
        *(
            Stage(
                f"binarize_{style}",
                [*preprocess, "--source-lang", style, *binarize.split()],
                seconds,
            )
            for style in job.corpus.styles
        ),
    ]


def classifier_stage(job: Job, flags: str = "--lr 3e-3") -> Stage:
    task = "--task style_classification --arch text_cnn --criterion style_classification"
    return training_stage("classifier", f"{task} {flags}", job.schedule(2, 50_000, 128), job.seed)


def language_model_stage(job: Job, flags: str, passes: int, words_per_second: float) -> Stage:
    flags = f"""
        --task style_language_modeling --arch style_lm --criterion style_language_modeling
        --sampled-words {SAMPLED_WORDS} {flags}
    """
    schedule = job.schedule(passes, words_per_second, 96)
    return training_stage("language_model", flags, schedule, job.seed)


def rewriter_stage(job: Job, name: str, flags: str, schedule: Schedule) -> Stage:
    flags = f"""
        {flags} --classifier {CLASSIFIER} --round-size {schedule.round_size}
        --sampled-words {SAMPLED_WORDS} --shortlist-size {SHORTLIST_SIZE}
        --best-checkpoint-metric self_g2 --maximize-best-checkpoint-metric
    """
    return training_stage(name, flags, schedule, job.seed)
