"""Before any time is spent: a run's stages, what to tell the user, and what to refuse."""

from typing import NamedTuple

from fairseq_styletx.corpus.aligned import has_aligned_files
from fairseq_styletx.corpus.pairs import WITH_A_CHAT_MODEL
from fairseq_styletx.evaluation.diagnosis import confusions, shortage
from fairseq_styletx.lessons.language import language_warning
from fairseq_styletx.lessons.rehearsal import stored_files
from fairseq_styletx.recipes.catalogue import DEFAULT_RECIPE, RECIPES
from fairseq_styletx.recipes.course import Course
from fairseq_styletx.recipes.job import Job
from fairseq_styletx.recipes.pretrained import pretrained_recipe
from fairseq_styletx.recipes.stage import Stage
from fairseq_styletx.runs import hub
from fairseq_styletx.runs.finding import find_model

# For the pretrained rewriter: sentences of each unpaired style, and pairs for a bare backbone.
ENOUGH_SENTENCES, ENOUGH_PAIRS = 200, 100
ALIGNED_HINT = (
    "hint: the files seem to be aligned line by line; --parallel learns far more from that"
)


class Plan(NamedTuple):
    stages: list[Stage]
    introduction: list[str]
    warnings: list[str]


def _difference(by_meaning: bool) -> str:
    return f"The styles differ by {'meaning' if by_meaning else 'wording'} (--differ-by)"


def _check_teacher(name: str, reads_weights: bool) -> None:
    """Refuses an unfit one now, not after the first stages."""
    from fairseq_styletx.models import hugging_face
    from fairseq_styletx.models.packing import check_packing

    hugging_face.architecture(name)
    if reads_weights:
        model, _ = hugging_face.download(name)
        check_packing(model.base_model.float(), name)


def plan_job(recipe: str | None, job: Job, is_dry: bool) -> Plan:
    if job.teacher:
        _check_teacher(job.teacher, reads_weights=not is_dry)
    reason = "--recipe was given" if recipe else "the texts are labelled but not paired"
    name, sentences = recipe or DEFAULT_RECIPE, job.corpus.train
    lack = shortage(sentences)
    hints = [ALIGNED_HINT] if has_aligned_files(job.source) else []
    if not (recipe or hints):
        gain = "needs less text" if lack else "is slower, but writes better English"
        hints = [f"hint: --recipe pretrained {gain}"]
    route = f"Route: a small model learns by the {name} recipe, since {reason}"
    return Plan(
        RECIPES[name](job),
        [route, *job.corpus.summary, _difference(not job.are_dialects), *hints],
        [*filter(None, [lack]), *confusions(sentences)],
    )


def _advice(course: Course) -> list[str]:
    material, lesson, lines = course.material, course.lesson, []
    if material.start:
        kept = [style for style in course.start.styles if style not in lesson.styles]
        stored = stored_files(find_model(material.start))
        how = "pairs that it learnt from" if stored else "its own rewrites of your texts"
        lines.append(f"It starts from {material.from_model}, and rehearses {how}")
        lines[-1] += f", to keep {', '.join(kept)}" if kept else ""
    elif course.language == "en" and not (course.backbone or lesson.corpus):
        lines.append(
            "hint: --from-model ready adds the style to the ready model, which is a head start"
        )
    if lesson.corpus and has_aligned_files(material.source):
        lines.append(ALIGNED_HINT)
    return lines


def _lack(course: Course) -> str | None:
    pairs, corpus = course.lesson.pairs, course.lesson.corpus
    if pairs:
        count = len(pairs.train + pairs.valid) // len(course.lesson.directions)
        if count < ENOUGH_PAIRS // (2 if course.material.start else 1):
            return f"{count} pairs are few; give {ENOUGH_PAIRS} or more, or {WITH_A_CHAT_MODEL}"
    sizes = {s: len(corpus.train[s] + corpus.valid[s]) for s in corpus.styles} if corpus else {}
    if few := [style for style, size in sizes.items() if size < ENOUGH_SENTENCES]:
        return f"{few[0]} has only {sizes[few[0]]} sentences; give {ENOUGH_SENTENCES} or more"
    return None


def plan_course(course: Course, is_dry: bool) -> Plan:
    lesson, goal, chat = course.lesson, course.goal, course.material.chat
    introduction = [f"Route: {lesson.route}", *lesson.summary]
    introduction += [_difference(course.changes_meaning)] if course.new_styles else []
    if chat:
        # Read now to refuse a bad file. The stage that asks gives the notice, with its own count.
        chat.brief()
        requests = f"at most {sum(map(len, lesson.texts.values())):,} requests"
        introduction += [chat.notice(requests)] if is_dry else []
    if not is_dry:
        hub.check_backbone(goal.backbone, goal.revision)
    warnings = [_lack(course), language_warning(goal.backbone, goal.revision, lesson.some_texts)]
    warnings += confusions(lesson.corpus.train) if lesson.corpus else []
    return Plan(
        pretrained_recipe(course), introduction + _advice(course), list(filter(None, warnings))
    )
