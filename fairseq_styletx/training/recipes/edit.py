"""The default: an editor taught by relevance-guided noise, then by its own reranked rewrites."""

from fairseq_styletx.storage.layout import LANGUAGE_MODEL
from fairseq_styletx.training.job import Job
from fairseq_styletx.training.recipes.common import (
    binarizing_stages,
    classifier_stage,
    language_model_stage,
    rewriter_stage,
)
from fairseq_styletx.training.recipes.schedules import rounds
from fairseq_styletx.training.recipes.stage import Stage
from fairseq_styletx.training.recipes.teacher import teacher_stages
from fairseq_styletx.training.recipes.weights import as_flags, choose_weights

SHARED = "--arch editor --criterion relevance_reconstruction --restoration-weight 5"
# The editor copies most words, so it needs few others on its shortlist.
SEARCH = {"shortlist_size": 500, "merge_after": 2, "finalists": 0.625}
# A round's winners only have to be good, so they are chosen in more haste than a user's rewrites.
TRAINING_SHORTCUTS = {"finalists": 0.375, "fluency_words": 500}
# Spans of rarer words would teach writing whatever fits in place of a word that has a meaning.
DIALECT_NOISE = "--counterparts --span-words 60 --span-keep 0.3 --span-drop 0.25"


def edit_stages(job: Job) -> list[Stage]:
    shared = f"{SHARED} {DIALECT_NOISE}" if job.are_dialects else SHARED
    weights = as_flags({**choose_weights(job).training, **TRAINING_SHORTCUTS})
    denoising = rewriter_stage(
        job,
        "denoising",
        f"--task edit_denoising {shared} --span-draws 4 --lr 3e-3",
        rounds(
            job,
            passes=8 if job.are_dialects else 12,
            most=1_600_000 if job.are_dialects else 2_560_000,
            round_size=64_000,
            words_per_second=5000,
        ),
    )
    refining = f"--task edit_back_translation {shared} --language-model {LANGUAGE_MODEL}"
    back_translation = rewriter_stage(
        job,
        "back_translation",
        f"{refining} {weights} --lr 7e-4 --finetune-from-model {denoising.last_checkpoint}",
        rounds(
            job,
            passes=1,
            most=320_000,
            round_size=4000 if job.are_dialects else 8000,
            pairs_per_sentence=1.5,
            words_per_second=850,
        ),
        SEARCH,
    )
    helpers = [
        classifier_stage(job, "--word-dropout 0.3 --embed-std 0.02 --lr 2e-3"),
        language_model_stage(
            job,
            "--forward-only --embed-dim 128 --hidden-dim 256 --lr 3e-3",
            passes=2,
            words_per_second=9000,
        ),
    ]
    taught = teacher_stages(job, back_translation, refining) if job.teacher else []
    return [*binarizing_stages(job), *helpers, denoising, back_translation, *taught]
