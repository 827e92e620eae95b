"""The pretrained rewriter: pairs, given or made by noise; refinement on unpaired texts; export."""

import json
import math
import shlex
import sys
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from fairseq_styletx.storage.layout import DATA, MODEL, UNPAIRED
from fairseq_styletx.training.examples import from_noise, rehearsal
from fairseq_styletx.training.job import Job
from fairseq_styletx.training.recipes.adaptation import Adaptation
from fairseq_styletx.training.recipes.stage import Schedule, Stage, training_stage

# Of the default backbone on one core, for a sentence: to learn from it, and to rewrite it.
LEARNING_SECONDS, REWRITING_SECONDS = 0.7, 1.0
# For a reply from an endpoint; and on one core, from the ready model and a chat model of its size.
ENDPOINT_SECONDS, READY_SECONDS, LOCAL_CHAT_SECONDS = 1, 4, 10
# To load the backbone; to export it; and to convert it and rewrite a few texts for the verdict.
LOADING_SECONDS, EXPORT_SECONDS, REPORT_SECONDS = 12, 10, 30
# For the ready model to read some pairs, and to rewrite the same texts.
COMPARING_SECONDS = 150
BATCH, GPU_BATCH = 4, 32
# Without a time limit or a GPU, so many pairs take about an hour.
MOST_PAIRS = 3000
ROUND_SIZE = 200
# Fewer pairs than this cannot teach a bare backbone to judge, so it spends them on writing.
PAIRS_FOR_JUDGING = 700
SPOILED_SHARE = 0.3
# The task then shows about so many examples for each pair.
GROWTH = 1.45
# Of a time limit.
ASKING_SHARE, REFINING_SHARE = 0.5, 0.3
ROUND_TEXTS = 120
ENOUGH_UPDATES = 25


def _pair_count(job: Job) -> int:
    data = job.data
    if data.pairs:
        return len(data.pairs.train)
    texts = sum(map(len, data.texts.values()))
    return texts if job.data.given.writer else min(from_noise.MOST_PAIRS, texts // 2)


def _pairs_shown(adaptation: Adaptation) -> int:
    """Three passes over a few pairs, and one over many."""
    job = adaptation.job
    count = _pair_count(job)
    shown = max(count, min(3 * count, 1500))
    if job.hardware.has_gpu:
        return max(2 * count, shown)
    return shown if job.minutes else min(shown, MOST_PAIRS // adaptation.slowness)


def _refines(job: Job) -> bool:
    return bool(job.data.texts) and not job.data.given.writer


def teaches_judging(adaptation: Adaptation) -> bool:
    job, seconds = adaptation.job, LEARNING_SECONDS * adaptation.slowness
    if job.data.given.start or _refines(job):
        return True
    timed = job.minutes and not job.hardware.has_gpu
    affordable = 60 * (job.minutes or 0) / (GROWTH * seconds) if timed else math.inf
    return min(_pairs_shown(adaptation), affordable) >= PAIRS_FOR_JUDGING


def _model_flags(adaptation: Adaptation) -> list[str]:
    goal = adaptation.goal
    named = {
        "backbone": goal.backbone,
        "backbone-revision": goal.revision,
        "lora-rank": goal.rank,
        "frozen-layers": goal.frozen_layers,
        "chat-format": goal.chat and json.dumps(goal.chat),
        "styles": ",".join(goal.styles),
        "meaning-styles": ",".join(goal.meaning_styles),
        "opposites": ",".join(f"{a}:{b}" for a, b in goal.opposites.items() if a < b),
        "entailment-model": goal.entailment_model,
    }
    return [f"--{flag}={value}" for flag, value in named.items() if value]


def _stage(
    adaptation: Adaptation, name: str, flags: str, rounds: int, size: int, more: int = 0
) -> Stage:
    """Each round has `size` of the data's pairs, `more` of its own, and as many old ones."""
    job = adaptation.job
    hardware, growth = job.hardware, GROWTH
    pairs = size + more
    if job.data.given.start:
        flags += f" --rehearsal {DATA}/{rehearsal.FILE_NAME} --rehearsal-size {pairs}"
        pairs *= 2
    if teaches_judging(adaptation):
        flags += f" --spoiled-share {SPOILED_SHARE}"
    else:
        flags, growth = f"{flags} --spoiled-share 0 --verdict-weight 0", 1.15
    flags = f"""
        --task style_pairs --arch pretrained --criterion rewriting
        {shlex.join(_model_flags(adaptation))} --round-size {size} --disable-validation {flags}
    """
    # A short training gains most from many updates, and a long one from steady ones.
    batch = GPU_BATCH if hardware.has_gpu and pairs * rounds > MOST_PAIRS else BATCH
    batch *= 2 if batch == BATCH and teaches_judging(adaptation) else 1
    seconds = rounds * pairs * growth * LEARNING_SECONDS * adaptation.slowness
    schedule = Schedule(rounds, pairs, batch, seconds, growth)
    stage = training_stage(name, flags, schedule, job.seed, hardware, DATA, clip_norm=1)
    loading = LOADING_SECONDS * adaptation.slowness
    return replace(stage, keeps_last=True, reserved=loading, enough_updates=ENOUGH_UPDATES)


def _learning(adaptation: Adaptation) -> Stage:
    job = adaptation.job
    start = job.data.given.start
    size = min(_pair_count(job), ROUND_SIZE * job.hardware.batch_factor)
    flags = f"--lr 3e-4 --from-adapter={shlex.quote(start)}" if start else "--lr 6e-4"
    name = "denoising" if job.data.corpus else "pairs"
    return _stage(adaptation, name, flags, math.ceil(_pairs_shown(adaptation) / size), size)


def _refinement(adaptation: Adaptation, earlier: Stage | None) -> Stage:
    job = adaptation.job
    available = sum(map(len, job.data.texts.values()))
    texts = min(available, ROUND_TEXTS * job.hardware.batch_factor)
    wanted = min(2 * available, max(_pairs_shown(adaptation) // 4, 2 * texts))
    if job.minutes and not job.hardware.has_gpu:
        # A round cannot be cut short while its texts are rewritten.
        texts = min(texts, max(8, round(0.06 * 60 * job.minutes / REWRITING_SECONDS)))
    begin = f"--from-adapter={shlex.quote(str(job.data.given.start))}"
    flags = f"""
        --lr 2e-4 --unpaired {DATA}/{UNPAIRED} --round-texts {texts} --refine-on-engine
        --least-usable 0.6 {f"--finetune-from-model {earlier.checkpoint}" if earlier else begin}
    """
    rounds = math.ceil(wanted / texts)
    stage = _stage(adaptation, "refinement", flags, rounds, max(1, texts // 2), more=texts)
    seconds = stage.seconds + rounds * texts * REWRITING_SECONDS
    claim = REFINING_SHARE / (1 - REFINING_SHARE) * earlier.seconds if earlier else seconds
    # After other training it is an extra, and does no harm by being short.
    enough = 0 if earlier else ENOUGH_UPDATES
    return replace(stage, seconds=seconds, priority=claim / seconds, enough_updates=enough)


def _examples(adaptation: Adaptation) -> Stage:
    job, writer = adaptation.job, adaptation.job.data.given.writer
    by_meaning, filter_model, limit = not (writer or job.are_dialects), "", math.inf
    seconds: float = 30 if job.data.corpus else 4
    if writer:
        each = LOCAL_CHAT_SECONDS if writer.chat else READY_SECONDS
        each = (
            ENDPOINT_SECONDS if job.hardware.has_gpu or (writer.chat and writer.chat.url) else each
        )
        # The ready model's rewrites have been through the check.
        filter_model = adaptation.filter_model if writer.chat else ""
        limit = ASKING_SHARE * 60 * (job.minutes or math.inf)
        seconds = min(_pair_count(job) * each, limit)
    command = ["styletx", "prepare", *job.data.given.arguments, "--out", DATA]
    command += ["--by-meaning"] * by_meaning
    command += [f"--entailment-model={filter_model}"] if filter_model else []
    command += [f"--seconds={limit:g}"] if math.isfinite(limit) else []

    def write(run: Path) -> None:
        from fairseq_styletx.training.examples.writing import write_examples_folder

        summary = write_examples_folder(job.data, run / DATA, by_meaning, filter_model, limit)
        for line in summary[len(job.data.summary) :]:
            tqdm.write(line, sys.stderr)

    return Stage(DATA, command, seconds, action=write)


def _export(adaptation: Adaptation, checkpoint: str) -> Stage:
    def write(run: Path) -> None:
        from fairseq_styletx.training.export import export

        export(run / checkpoint, run / MODEL, run / DATA, keep_private=True)

    command = [
        "styletx",
        "export",
        checkpoint,
        "--steering",
        DATA,
        "--keep-private",
        "--out",
        MODEL,
    ]
    stale, reserved = (f"{MODEL}/*",), EXPORT_SECONDS + REPORT_SECONDS * adaptation.slowness
    reserved += COMPARING_SECONDS * adaptation.is_compared
    return Stage(MODEL, command, EXPORT_SECONDS, stale=stale, reserved=reserved, action=write)


def pretrained_stages(adaptation: Adaptation) -> list[Stage]:
    job = adaptation.job
    training = [_learning(adaptation)] if adaptation.new_styles or not job.data.corpus else []
    if _refines(job):
        training.append(_refinement(adaptation, training[0] if training else None))
    return [_examples(adaptation), *training, _export(adaptation, training[-1].checkpoint)]
