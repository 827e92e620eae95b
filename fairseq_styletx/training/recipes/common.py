"""The stages that the recipes have in common."""

from dataclasses import replace
from pathlib import Path

from fairseq_styletx.formats.corpus import subwords
from fairseq_styletx.storage.layout import BIN, CLASSIFIER, CORPUS
from fairseq_styletx.training.job import Job
from fairseq_styletx.training.recipes.schedules import whole_passes
from fairseq_styletx.training.recipes.stage import (
    COMMAND_START_SECONDS,
    Schedule,
    Stage,
    training_stage,
)
from fairseq_styletx.training.recipes.weights import Options, as_flags, choose_weights

SAMPLED_WORDS = 800
SEARCH = {"shortlist_size": 1500}


def binarizing_stages(job: Job) -> list[Stage]:
    # Rare words become unknown and are copied, which beats learning to spell them.
    threshold = 0 if job.corpus.uses_subwords else min(max(job.words // 150_000, 3), 10)
    preprocess = ["fairseq-preprocess", "--only-source", "--destdir", BIN]
    dictionary = f"--dict-only --trainpref corpus/all --thresholdsrc {threshold} --padding-factor 1"
    binarize = f"--trainpref corpus/train --validpref corpus/valid --srcdict {BIN}/dict.txt"
    seconds = COMMAND_START_SECONDS + job.words / 500_000
    source = job.data.given.source
    prepare = ["styletx", "prepare", *source.arguments, "--out", CORPUS]
    # Case says little about meaning, and rewriting restores it from the typed text.
    lower_case = job.corpus.uses_subwords and not job.are_dialects
    prepare += ["--lower-case"] * lower_case

    def write(run: Path) -> None:
        job.corpus.write(run / CORPUS, lower_case, source.path)

    provides = {"subwords": f"corpus/{subwords.FILE_NAME}"} if job.corpus.uses_subwords else {}
    return [
        Stage("corpus", prepare, 1 + job.words / 300_000, action=write, provides=provides),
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
        "classifier", f"{task} {flags}", whole_passes(job, 2, 25_000, 128), job.seed, job.hardware
    )
    # Every later stage relies on it, so a time limit shortens it least.
    return replace(stage, priority=2)


def language_model_stage(job: Job, flags: str, passes: int, words_per_second: float) -> Stage:
    flags = f"""
        --task style_language_modeling --arch style_lm --criterion style_language_modeling
        --sampled-words {SAMPLED_WORDS} {flags}
    """
    schedule = whole_passes(job, passes, words_per_second, 96)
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
    return replace(stage, transfer_options={**search, **choose_weights(job).rewriting})
