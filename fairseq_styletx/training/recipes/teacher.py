"""The stages that `--teacher` adds to the default recipe."""

import shlex
from dataclasses import replace
from pathlib import Path

from fairseq_styletx.training.job import Job
from fairseq_styletx.training.recipes.common import rewriter_stage
from fairseq_styletx.training.recipes.schedules import rounds
from fairseq_styletx.training.recipes.stage import Schedule, Stage, training_stage
from fairseq_styletx.training.recipes.weights import (
    MEANING,
    as_flags,
    choose_weights,
    rerank_weights,
)

TEACHER = "teacher/checkpoint_best.pt"
TUNING_SENTENCES, TUNING_BATCH = 12_000, 16
# Each rewrite is dear, so the editor sees it several times.
REPEATS = 3
# A teacher adds to the weight of fluency, which would otherwise gain by dropping content.
WITH_TEACHER = {
    **rerank_weights(
        style=16, temperature=1, leftover=7, clauses=4, edits=4, content=2.4, repeats=1.5
    ),
    **rerank_weights(fluency=1, allowance=2),
    "finalists": 0.5,
}
# Who trains with a teacher wants fluency, and gives up a little overlap with the source for it.
AFTER_TEACHER = {
    **rerank_weights(leftover=2, clauses=1, edits=8, content=1.5, fluency=3.5, allowance=4),
    "finalists": 0,
}


def teacher_stages(job: Job, editor: Stage, editor_flags: str) -> list[Stage]:
    name = str(job.teacher)
    pretrained = str(Path(name).resolve()) if Path(name).is_dir() else name
    size = min(TUNING_SENTENCES * job.hardware.batch_factor, job.sentences // 2)
    words = size * job.words / job.sentences
    teacher = training_stage(
        "teacher",
        f"""
        --task teacher_tuning --arch teacher --criterion style_language_modeling --lr 4e-3
        --pretrained {shlex.quote(pretrained)} --sample-size {size}
        """,
        Schedule(1, size, TUNING_BATCH * job.hardware.batch_factor, words / 200),
        job.seed,
        job.hardware,
    )
    teacher = replace(teacher, provides={"teacher": TEACHER, "teacher_options": dict(WITH_TEACHER)})
    distillation = rewriter_stage(
        job,
        "distillation",
        f"""
        {editor_flags} --teacher {TEACHER} {as_flags(WITH_TEACHER)} --lr 3e-4
        --forward-share 0.8 --repeats {REPEATS} --finetune-from-model {editor.checkpoint}
        """,
        rounds(
            job,
            passes=0.1,
            most=20_000,
            round_size=500,
            pairs_per_sentence=1.7 * REPEATS,
            words_per_second=14,
        ),
        editor.transfer_options,
    )
    # Validation measures style and overlap, and cannot see what this stage is for.
    distillation = replace(distillation, keeps_last=True)
    if choose_weights(job) is MEANING:
        options = distillation.transfer_options | AFTER_TEACHER
        distillation = replace(distillation, transfer_options=options)
    return [teacher, distillation]
