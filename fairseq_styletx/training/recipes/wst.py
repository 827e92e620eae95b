"""WST sized for CPUs: its two stages, with a warm-up of the style component between them."""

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

MODEL = "--arch wst_small --lexical-shortcut --attentive-style"
RECONSTRUCTION = "--criterion relevance_reconstruction --restoration-weight 30"


def wst_stages(job: Job) -> list[Stage]:
    stage_1 = rewriter_stage(
        job,
        "reconstruction",
        f"--task wst_reconstruction {MODEL} {RECONSTRUCTION} --word-replace 0.05 --lr 3e-3",
        rounds(job, passes=6, most=960_000, round_size=32_000, words_per_second=5000),
    )
    warm_up = rewriter_stage(
        job,
        "warm_up",
        f"""
        --task edit_denoising {MODEL} --style-component {RECONSTRUCTION}
        --single-words --span-drop 0 --span-threshold 0.4 --lr 1.5e-3 --new-lr-factor 2
        --finetune-from-model {stage_1.last_checkpoint}
        """,
        rounds(job, passes=6, most=960_000, round_size=32_000, words_per_second=4000),
    )
    stage_2 = rewriter_stage(
        job,
        "transfer",
        f"""
        --task wst_transfer {MODEL} --style-component --criterion wst
        --language-model {LANGUAGE_MODEL} --straight-through --keep-length --detach-content-gate
        --anchor-weight 1 --lr 1e-4 --new-lr-factor 5 --content-weight 0.5 --fluency-weight 0.2
        --finetune-from-model {warm_up.last_checkpoint}
        """,
        rounds(job, passes=3, most=384_000, round_size=12_800, words_per_second=2200),
    )
    helpers = [
        classifier_stage(job),
        language_model_stage(job, "--lr 4e-3", passes=1, words_per_second=7000),
    ]
    return [*binarizing_stages(job), *helpers, stage_1, warm_up, stage_2]
