"""The stages that every recipe starts with, and the sizing of its schedules."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from fairseq_styletx.data.folder import TextCorpus
from fairseq_styletx.recipes.stage import BIN, CLASSIFIER, Schedule, Stage, training_stage

COMMAND_START_SECONDS = 4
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

    def seconds(self, schedule: Schedule, words_per_second: float) -> float:
        words = schedule.epochs * schedule.round_size * self.words / self.sentences
        return COMMAND_START_SECONDS + words / words_per_second

    def rounds(
        self, passes: float, most: int, round_size: int, pairs_per_sentence: int = 1
    ) -> Schedule:
        """`passes` over the corpus but at most `most` sentences, in rounds of about `round_size`.

        A time limit shrinks the rounds, since one cannot be cut short while its pairs are made.
        """
        if self.minutes:
            round_size = min(round_size, max(round(500 * self.minutes), 4 * REWRITER_BATCH))
        sizes = [len(sentences) for sentences in self.corpus.train.values()]
        round_size = len(sizes) * max(1, min(round_size // len(sizes), *sizes))
        epochs = max(1, round(min(passes * self.sentences, most) / round_size))
        return Schedule(epochs, round_size, REWRITER_BATCH, pairs_per_sentence)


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


def language_model_stage(job: Job, passes: int, forward_only: bool) -> Stage:
    epochs = min(max(round(passes * 160_000 / job.sentences), 1), 5)
    schedule = Schedule(epochs, job.sentences, 96)
    flags = f"""
        --task style_language_modeling --arch style_lm --criterion style_language_modeling
        --sampled-words 800 --lr 4e-3 {"--forward-only" if forward_only else ""}
    """
    seconds = job.seconds(schedule, 16_000 if forward_only else 8000)
    return training_stage("language_model", flags, schedule, seconds, job.seed)


def classifier_stage(job: Job) -> Stage:
    schedule = Schedule(min(max(round(300_000 / job.sentences), 1), 5), job.sentences, 128)
    flags = """
        --task style_classification --arch text_cnn --criterion style_classification --lr 3e-3
    """
    return training_stage("classifier", flags, schedule, job.seconds(schedule, 50_000), job.seed)


def rewriter_stage(
    job: Job, name: str, flags: str, schedule: Schedule, words_per_second: float
) -> Stage:
    flags = f"""
        {flags} --classifier {CLASSIFIER} --round-size {schedule.round_size}
        --sampled-words 800 --shortlist-size {SHORTLIST_SIZE}
        --best-checkpoint-metric self_g2 --maximize-best-checkpoint-metric
    """
    return training_stage(name, flags, schedule, job.seconds(schedule, words_per_second), job.seed)
