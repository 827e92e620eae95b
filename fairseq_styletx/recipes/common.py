"""The stages that every recipe starts with, and the sizing of its schedules."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from fairseq_styletx.data.cleaning import TextCorpus, sample
from fairseq_styletx.data.segmentation import rough_words
from fairseq_styletx.data.source import Source
from fairseq_styletx.recipes.stage import (
    BIN,
    CLASSIFIER,
    COMMAND_START_SECONDS,
    Hardware,
    Schedule,
    Stage,
    training_stage,
)
from fairseq_styletx.recipes.weights import Options, Weights, as_flags, choose_weights

# In words.
SMALL_CORPUS, LARGE_CORPUS = 1_200_000, 1_600_000
# The share of a time limit that one round may take.
LONGEST_ROUND = 0.07
SAMPLED_WORDS = 800
SEARCH = {"shortlist_size": 1500}
REWRITER_BATCH = 64


@dataclass(frozen=True)
class Job:
    """What a recipe is asked to do."""

    source: Source
    corpus: TextCorpus
    seed: int
    minutes: float | None
    # What tells the styles apart: wording, meaning, or auto to find out.
    differ_by: str = "auto"
    hardware: Hardware = field(default_factory=Hardware)
    teacher: str | None = None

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


def binarizing_stages(job: Job) -> list[Stage]:
    # Rare words become unknown and are copied, which beats learning to spell them.
    threshold = 0 if job.corpus.uses_subwords else min(max(job.words // 150_000, 3), 10)
    preprocess = ["fairseq-preprocess", "--only-source", "--destdir", BIN]
    dictionary = f"--dict-only --trainpref corpus/all --thresholdsrc {threshold} --padding-factor 1"
    binarize = f"--trainpref corpus/train --validpref corpus/valid --srcdict {BIN}/dict.txt"
    seconds = COMMAND_START_SECONDS + job.words / 500_000
    prepare = ["styletx", "prepare", *job.source.arguments, "--out", "corpus"]
    # Case says little about meaning, and rewriting restores it from the typed text.
    if job.corpus.uses_subwords and not job.are_dialects:
        prepare.append("--lower-case")
    return [
        Stage("corpus", prepare, 1 + job.words / 300_000),
        Stage("dictionary", preprocess + dictionary.split(), seconds, stale=(f"{BIN}/dict.txt",)),
        *(
            Stage(
                f"binarize_{style}",
                [*preprocess, f"--source-lang={style}", *binarize.split()],
                seconds,
            )
            for style in job.corpus.styles
        ),
    ]


def classifier_stage(job: Job, flags: str = "--lr 3e-3") -> Stage:
    task = "--task style_classification --arch text_cnn --criterion style_classification"
    stage = training_stage(
        "classifier", f"{task} {flags}", job.schedule(2, 25_000, 128), job.seed, job.hardware
    )
    # Every later stage relies on it, so a time limit shortens it least.
    return replace(stage, priority=2)


def language_model_stage(job: Job, flags: str, passes: int, words_per_second: float) -> Stage:
    flags = f"""
        --task style_language_modeling --arch style_lm --criterion style_language_modeling
        --sampled-words {SAMPLED_WORDS} {flags}
    """
    schedule = job.schedule(passes, words_per_second, 96)
    return training_stage("language_model", flags, schedule, job.seed, job.hardware)


def rewriter_stage(
    job: Job, name: str, flags: str, schedule: Schedule, search: Options = SEARCH
) -> Stage:
    """`search` has the options with which the stage's model is to rewrite."""
    flags = f"""
        {as_flags(search)} {flags} --classifier {CLASSIFIER} --round-size {schedule.round_size}
        --sampled-words {SAMPLED_WORDS}
        --best-checkpoint-metric self_g2 --maximize-best-checkpoint-metric
    """
    stage = training_stage(name, flags, schedule, job.seed, job.hardware)
    return replace(stage, transfer_options={**search, **job.weights.rewriting})
