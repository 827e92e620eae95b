"""SE-DAE sized for CPUs: denoising, then refined back-translation."""

from fairseq_styletx.training.job import Job
from fairseq_styletx.training.recipes.common import (
    binarizing_stages,
    classifier_stage,
    language_model_stage,
    rewriter_stage,
)
from fairseq_styletx.training.recipes.schedules import rounds
from fairseq_styletx.training.recipes.stage import Stage

SHARED = """
    --arch sedae_small --lexical-shortcut --criterion sedae --style-noise 0.1
    --lexicon-threshold 0.7
"""
# Of back-translation: the rewrites of each sentence, and the words of them all.
CANDIDATES, MOST_WORDS = 6, 2_720_000


def sedae_stages(job: Job) -> list[Stage]:
    denoising = rewriter_stage(
        job,
        "denoising",
        f"--task style_denoising {SHARED} --word-drop 0.02 --word-shuffle 0 --lr 3e-3",
        rounds(job, passes=8, most=1_300_000, round_size=32_000, words_per_second=4000),
    )
    # The pool can only choose among a sentence's rewrites. So a corpus that is too large for every
    # sentence to have them all gives one sample to every round.
    is_sampled = CANDIDATES * job.words > MOST_WORDS * job.hardware.batch_factor
    sample = round(MOST_WORDS / CANDIDATES * job.sentences / job.words)
    round_size = sample if is_sampled else 16_000
    back_translation = rewriter_stage(
        job,
        "back_translation",
        f"""
        --task style_back_translation {SHARED} --mle-weight 0.2 --lr 1e-3
        --finetune-from-model {denoising.last_checkpoint} {"--same-sentences" * is_sampled}
        """,
        rounds(job, CANDIDATES, MOST_WORDS, round_size, words_per_second=2400),
    )
    # SE-DAE itself has no use for a language model; reranking does.
    helpers = [
        classifier_stage(job),
        language_model_stage(job, "--lr 4e-3 --forward-only", passes=1, words_per_second=13_000),
    ]
    return [*binarizing_stages(job), *helpers, denoising, back_translation]
