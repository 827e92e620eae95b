"""The variants of each table, as the stages that train them."""

import math
import shlex
from dataclasses import dataclass, replace

from fairseq_styletx.training.job import Job
from fairseq_styletx.training.recipes.common import (
    binarizing_stages,
    classifier_stage,
    rewriter_stage,
)
from fairseq_styletx.training.recipes.edit import edit_stages
from fairseq_styletx.training.recipes.schedules import rounds
from fairseq_styletx.training.recipes.stage import Stage
from fairseq_styletx.training.recipes.wst import wst_stages
from reproduction.published import Published

# Refinement chooses among a sentence's past rewrites, so every epoch has the same sentences.
SEDAE_EPOCHS, SEDAE_ROUND = 7, 16_000
RECURRING_ROUNDS = 8


@dataclass(frozen=True)
class Variant:
    table: str
    name: str
    title: str
    stages: list[Stage]
    rerank: bool = False
    # Set if it is trained and run as in examples/.
    published: Published | None = None

    @property
    def key(self) -> str:
        return f"{self.table}/{self.name}"


def with_flags(stages: list[Stage], **flags: str) -> list[Stage]:
    """Add flags to the stages of the given names. Of a repeated flag, the last counts."""
    return [replace(s, command=s.command + shlex.split(flags.get(s.name, ""))) for s in stages]


def up_to(stages: list[Stage], name: str) -> list[Stage]:
    return stages[: [stage.name for stage in stages].index(name) + 1]


def shortened(stages: list[Stage], job: Job, minutes: float | None) -> list[Stage]:
    """Cut the updates to fit about `minutes`. The clock would give variants unequal training."""
    # The classifier is brief, and every variant leans on it.
    long = [stage.name for stage in stages if stage.updates and stage.name != "classifier"]
    seconds = sum(stage.seconds for stage in stages if stage.name in long)
    if minutes is None or (share := 60 * minutes / seconds) >= 1:
        return stages

    def cut(stage: Stage) -> Stage:
        updates = math.ceil(share * stage.updates)
        flags = ["--max-update", str(updates)]
        if sizes := stage.values_of("--round-size"):
            flags += ["--round-size", str(math.ceil(share * (int(sizes[-1]) or job.sentences)))]
        return replace(
            stage, command=stage.command + flags, updates=updates, seconds=share * stage.seconds
        )

    return [cut(stage) if stage.name in long else stage for stage in stages]


def _published_stages(published: Published, paper: str, minutes: float | None) -> list[Stage]:
    """`shortened` cuts an epoch's sentences too, but only where a flag counts them."""
    stages = published.stages(paper)
    rewriters = [s.name for s in stages if minutes and s.values_of("--unknown-rate")]
    return with_flags(stages, **dict.fromkeys(rewriters, "--round-size 0"))


def _sedae_stages(job: Job) -> list[Stage]:
    """Plain denoising, then back-translation with the flags' defaults, which are the paper's."""
    denoising = "--task style_denoising --criterion sedae --mle-weight 1 --style-noise 0"
    refining = """
        --task style_back_translation --criterion sedae
        --finetune-from-model denoising/checkpoint_last.pt
    """
    start = [*binarizing_stages(job), classifier_stage(job)]
    model = "--arch sedae_small --lexical-shortcut"
    first = rounds(job, passes=8, most=1_300_000, round_size=32_000, words_per_second=4000)
    one_round = rounds(job, passes=0, most=0, round_size=SEDAE_ROUND, words_per_second=2400)
    refined = replace(one_round, epochs=SEDAE_EPOCHS, seconds=SEDAE_EPOCHS * one_round.seconds)
    return [
        *start,
        rewriter_stage(job, "denoising", f"{denoising} {model} --lr 3e-3", first),
        rewriter_stage(
            job, "back_translation", f"{refining} {model} --same-sentences --lr 1e-3", refined
        ),
    ]


def sedae_variants(job: Job, full: Published | None, minutes: float | None) -> list[Variant]:
    stages = _published_stages(full, "sedae", minutes) if full else _sedae_stages(job)
    stages = shortened(stages, job, minutes)
    return [
        Variant("sedae", name, title, with_flags(stages, back_translation=flags), published=full)
        for name, title, flags in [
            ("vanilla", "Vanilla DAE", "--mle-weight 1 --no-refinement --style-noise 0"),
            ("classifier", "+ Classifier", "--no-refinement --style-noise 0"),
            ("refinement", "+ Refinement", "--style-noise 0"),
            ("full", "+ Style noise", ""),
            ("no_refinement", "The same, without refinement", "--no-refinement"),
            ("insertion", "The same, inserting style words", "--style-noise-mode insert"),
        ]
    ]


def wst_variants(job: Job, full: Published | None, minutes: float | None) -> list[Variant]:
    """The warm-up trains the style component and the relevance head, so it is ablated too."""
    stages = _published_stages(full, "wst", minutes) if full else wst_stages(job)
    stages = shortened(stages, job, minutes)
    unrestored = "--restoration-weight 0"
    rows = [
        ("full", "Full model", stages),
        ("no_component", "-NSC", up_to(stages, "reconstruction")),
        (
            "ungated",
            "NSC-λ",
            with_flags(stages, warm_up="--ungated-style", transfer="--ungated-style"),
        ),
        (
            "no_restoration",
            "-L_xλ",
            with_flags(stages, reconstruction=unrestored, warm_up=unrestored),
        ),
        ("plain_content", "L_cp → L'_cp", with_flags(stages, transfer="--plain-content")),
        ("no_consistency", "-L_yλ", with_flags(stages, transfer="--consistency-weight 0")),
        ("no_fluency", "-L_lm", with_flags(stages, transfer="--fluency-weight 0")),
        (
            "frozen",
            "Finetuning-",
            with_flags(stages, warm_up="--freeze-base", transfer="--freeze-base"),
        ),
    ]
    if not full:
        rows.append(("no_stage_2", "Our warm-up, without stage 2", up_to(stages, "warm_up")))
    return [Variant("wst", *row, published=full) for row in rows]


def recurring(stages: list[Stage]) -> list[Stage]:
    """Spend the last stage's rewrites on fewer sentences, each of which returns in every round.

    The last checkpoint is kept, since the best may be from before the pool had any choice.
    """
    *earlier, last = stages
    rounds, size = (int(last.values_of(flag)[-1]) for flag in ("--max-epoch", "--round-size"))
    flags = f"""
        --same-sentences --max-epoch {RECURRING_ROUNDS}
        --round-size {math.ceil(rounds * size / RECURRING_ROUNDS)}
    """
    return with_flags([*earlier, replace(last, keeps_last=True)], **{last.name: flags})


def edit_variants(job: Job, minutes: float | None) -> list[Variant]:
    stages = shortened(edit_stages(job), job, minutes)

    def throughout(flag: str) -> list[Stage]:
        return with_flags(stages, denoising=flag, back_translation=flag)

    def denoised(stages: list[Stage]) -> list[Stage]:
        """Its model searches and reranks as the recipe's last stage would."""
        *helpers, denoising, last = stages
        return [*helpers, replace(denoising, transfer_options=last.transfer_options)]

    unguided = throughout("--random-spans")
    # Greedy rewrites have no score by which the pool could choose among them.
    unranked = with_flags(stages, back_translation="--no-rerank --no-refinement")
    unrefined = with_flags(recurring(stages), back_translation="--no-refinement")
    trained = [
        ("random_spans", "Without relevance in the noise", unguided),
        ("no_copy", "Without copying", throughout("--no-copy")),
        ("unranked_pairs", "Without reranking in back-translation", unranked),
        ("no_back_translation", "Without back-translation", denoised(stages)),
        ("random_spans_only", "Without relevance or back-translation", denoised(unguided)),
        ("recurring", "Sentences recur, with the pool", recurring(stages)),
        ("no_refinement", "Sentences recur, without the pool", unrefined),
    ]
    # Reranking makes up for much, so each model is also scored without it.
    return [
        Variant("edit", "full", "Default recipe", stages, rerank=True),
        *(Variant("edit", *row, rerank=True) for row in trained),
        Variant("edit", "no_reranking", "Without reranking", stages),
        *(
            Variant("edit", f"greedy_{name}", f"{title}, greedy", own)
            for name, title, own in trained
        ),
    ]


def all_variants(job: Job, full: Published | None, minutes: float | None) -> list[Variant]:
    tables = [sedae_variants(job, full, minutes), wst_variants(job, full, minutes)]
    return [variant for table in [*tables, edit_variants(job, minutes)] for variant in table]
