"""SE-DAE sized for CPUs: a classifier, denoising, then refined back-translation."""

from fairseq_styletx.recipes.common import (
    BEST_BY_G2,
    Job,
    binarizing_stages,
    classifier_stage,
    language_model_stage,
)
from fairseq_styletx.recipes.stage import Recipe, training_stage

SHORTLIST_SIZE = 1500


def sedae_recipe(job: Job) -> Recipe:
    classifier = classifier_stage(job)
    language_model = language_model_stage(job, passes=1, forward_only=True)
    shared = f"""
        --arch sedae_small --lexical-shortcut --criterion sedae --sampled-words 800
        --style-noise 0.1 --lexicon-threshold 0.7
        --classifier {classifier.checkpoint} --shortlist-size {SHORTLIST_SIZE} {BEST_BY_G2}
    """
    schedule = job.rounds(passes=8, most=130_000, round_size=32_000, batch_size=64)
    flags = f"""
        --task style_denoising {shared} --round-size {schedule.round_size} --lr 3e-3
        --word-drop 0.02 --word-shuffle 0
    """
    denoising = training_stage("denoising", flags, schedule, job.seconds(schedule, 5000), job.seed)
    schedule = job.rounds(passes=6, most=272_000, round_size=16_000, batch_size=64)
    flags = f"""
        --task style_back_translation {shared} --round-size {schedule.round_size} --lr 1e-3
        --mle-weight 0.2 --finetune-from-model denoising/checkpoint_last.pt
    """
    back_translation = training_stage(
        "back_translation", flags, schedule, job.seconds(schedule, 3000), job.seed
    )
    return Recipe(
        [*binarizing_stages(job), classifier, language_model, denoising, back_translation],
        beam=1,
        transfer_options={"shortlist_size": SHORTLIST_SIZE},
    )
