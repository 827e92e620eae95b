"""The pretrained rewriter: pairs, given or made by noise; refinement on unpaired texts; export."""

import math
import shlex
from dataclasses import replace

from fairseq_styletx.lessons import noising, rehearsal
from fairseq_styletx.recipes.course import Course
from fairseq_styletx.recipes.stage import Schedule, Stage, training_stage
from fairseq_styletx.runs.layout import DATA, MODEL, UNPAIRED

# Of the default backbone on one core, for a sentence: to learn from it, and to rewrite it.
LEARNING_SECONDS, REWRITING_SECONDS = 0.7, 1.0
# For a reply from an endpoint, and from a chat model of 2B parameters on one core.
ENDPOINT_SECONDS, LOCAL_CHAT_SECONDS = 1, 10
# To load the backbone; to export it; and to convert it and rewrite a few texts for the verdict.
LOADING_SECONDS, EXPORT_SECONDS, REPORT_SECONDS = 12, 10, 30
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


def _pair_count(course: Course) -> int:
    lesson = course.lesson
    if lesson.pairs:
        return len(lesson.pairs.train)
    texts = sum(map(len, lesson.texts.values()))
    return texts if course.material.chat else min(noising.MOST_PAIRS, texts // 2)


def _pairs_shown(course: Course) -> int:
    """Three passes over a few pairs, and one over many."""
    count = _pair_count(course)
    shown = max(count, min(3 * count, 1500))
    if course.hardware.has_gpu:
        return max(2 * count, shown)
    return shown if course.minutes else min(shown, MOST_PAIRS)


def _refines(course: Course) -> bool:
    return bool(course.lesson.texts) and not course.material.chat


def teaches_judging(course: Course) -> bool:
    if course.material.start or _refines(course):
        return True
    timed = course.minutes and not course.hardware.has_gpu
    affordable = 60 * (course.minutes or 0) / (GROWTH * LEARNING_SECONDS) if timed else math.inf
    return min(_pairs_shown(course), affordable) >= PAIRS_FOR_JUDGING


def _model_flags(course: Course) -> list[str]:
    goal = course.goal
    named = {
        "backbone": goal.backbone,
        "backbone-revision": goal.revision,
        "lora-rank": goal.rank,
        "styles": ",".join(goal.styles),
        "meaning-styles": ",".join(goal.meaning_styles),
        "opposites": ",".join(f"{a}:{b}" for a, b in goal.opposites.items() if a < b),
        "entailment-model": goal.entailment_model,
    }
    return [f"--{flag}={value}" for flag, value in named.items() if value]


def _stage(course: Course, name: str, flags: str, rounds: int, size: int, more: int = 0) -> Stage:
    """Each round has `size` of the data's pairs, `more` of its own, and as many old ones."""
    hardware, growth = course.hardware, GROWTH
    pairs = size + more
    if course.material.start:
        flags += f" --rehearsal {DATA}/{rehearsal.FILE_NAME} --rehearsal-size {pairs}"
        pairs *= 2
    if teaches_judging(course):
        flags += f" --spoiled-share {SPOILED_SHARE}"
    else:
        flags, growth = f"{flags} --spoiled-share 0 --verdict-weight 0", 1.15
    flags = f"""
        --task style_pairs --arch pretrained --criterion rewriting
        {shlex.join(_model_flags(course))} --round-size {size} --disable-validation {flags}
    """
    # A short training gains most from many updates, and a long one from steady ones.
    batch = GPU_BATCH if hardware.has_gpu and pairs * rounds > MOST_PAIRS else BATCH
    batch *= 2 if batch == BATCH and teaches_judging(course) else 1
    schedule = Schedule(rounds, pairs, batch, rounds * pairs * growth * LEARNING_SECONDS, growth)
    stage = training_stage(name, flags, schedule, course.seed, hardware, DATA, clip_norm=1)
    return replace(stage, keeps_last=True, reserved=LOADING_SECONDS, enough_updates=ENOUGH_UPDATES)


def _learning(course: Course) -> Stage:
    start = course.material.start
    size = min(_pair_count(course), ROUND_SIZE * course.hardware.batch_factor)
    flags = f"--lr 3e-4 --from-adapter={shlex.quote(start)}" if start else "--lr 6e-4"
    name = "denoising" if course.lesson.corpus else "pairs"
    return _stage(course, name, flags, math.ceil(_pairs_shown(course) / size), size)


def _refinement(course: Course, earlier: Stage | None) -> Stage:
    available = sum(map(len, course.lesson.texts.values()))
    texts = min(available, ROUND_TEXTS * course.hardware.batch_factor)
    wanted = min(2 * available, max(_pairs_shown(course) // 4, 2 * texts))
    if course.minutes and not course.hardware.has_gpu:
        # A round cannot be cut short while its texts are rewritten.
        texts = min(texts, max(8, round(0.06 * 60 * course.minutes / REWRITING_SECONDS)))
    begin = f"--from-adapter={shlex.quote(str(course.material.start))}"
    flags = f"""
        --lr 2e-4 --unpaired {DATA}/{UNPAIRED} --round-texts {texts} --refine-on-engine
        --least-usable 0.6 {f"--finetune-from-model {earlier.checkpoint}" if earlier else begin}
    """
    rounds = math.ceil(wanted / texts)
    stage = _stage(course, "refinement", flags, rounds, max(1, texts // 2), more=texts)
    seconds = stage.seconds + rounds * texts * REWRITING_SECONDS
    claim = REFINING_SHARE / (1 - REFINING_SHARE) * earlier.seconds if earlier else seconds
    # After other training it is an extra, and does no harm by being short.
    enough = 0 if earlier else ENOUGH_UPDATES
    return replace(stage, seconds=seconds, priority=claim / seconds, enough_updates=enough)


def _data(course: Course) -> Stage:
    command = ["styletx", "prepare", *course.material.arguments, "--out", DATA]
    if not course.material.chat:
        command += ["--by-meaning"] * course.changes_meaning
        return Stage(DATA, command, 30 if course.lesson.corpus else 4)
    is_slow = not (course.material.chat.url or course.hardware.has_gpu)
    seconds: float = _pair_count(course) * (LOCAL_CHAT_SECONDS if is_slow else ENDPOINT_SECONDS)
    command += [f"--entailment-model={course.filter_model}"] if course.filter_model else []
    if course.minutes:
        seconds = min(seconds, limit := ASKING_SHARE * 60 * course.minutes)
        command.append(f"--seconds={limit:g}")
    return Stage(DATA, command, seconds, is_heard=True)


def pretrained_recipe(course: Course) -> list[Stage]:
    training = [_learning(course)] if course.new_styles or not course.lesson.corpus else []
    if _refines(course):
        training.append(_refinement(course, training[0] if training else None))
    export = ["styletx", "export", training[-1].checkpoint, "--steering", DATA, "--out", MODEL]
    reserved = EXPORT_SECONDS + REPORT_SECONDS
    return [
        _data(course),
        *training,
        Stage(MODEL, export, EXPORT_SECONDS, stale=(f"{MODEL}/*",), reserved=reserved),
    ]
