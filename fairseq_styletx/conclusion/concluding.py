"""The last steps of a run, for a small model and for a pretrained rewriter."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from fairseq_styletx.api import StyleTransfer
from fairseq_styletx.backends.choosing import open_backend
from fairseq_styletx.conclusion import verdict
from fairseq_styletx.conclusion.report import Report
from fairseq_styletx.conclusion.scores import CorpusJudge, score_pairs
from fairseq_styletx.conclusion.trusting import settle_trust
from fairseq_styletx.conclusion.tuning import choose_easing
from fairseq_styletx.conclusion.verdict import WEAK, Finding, Verdict
from fairseq_styletx.corpus.examples import read_examples
from fairseq_styletx.evaluation.diagnosis import shortage
from fairseq_styletx.recipes.course import Course
from fairseq_styletx.recipes.job import Job
from fairseq_styletx.recipes.pretrained import teaches_judging
from fairseq_styletx.recipes.stage import Stage
from fairseq_styletx.recipes.weights import SMALL_BELOW_WORDS
from fairseq_styletx.runner.training import updates_made
from fairseq_styletx.runs import card
from fairseq_styletx.runs.card import Card
from fairseq_styletx.runs.curves import best_accuracy
from fairseq_styletx.runs.finding import find_model
from fairseq_styletx.runs.layout import DATA, MODEL, SUMMARY
from fairseq_styletx.runs.manifest import Manifest
from fairseq_styletx.text.lines import read_lines

# Left of a time limit, for the chunk of rewrites that has begun, and for the page.
CLOSING_SECONDS = 20


def _cut_stages(run: Path, stages: Sequence[Stage], minutes: float | None) -> Iterator[Finding]:
    for stage in stages if minutes else ():
        if stage.updates and stage.is_starved_at(made := updates_made(stage, run)):
            yield verdict.of_cut_stage(stage.name, made, stage.updates)


def _record(run: Path, report: Report, known: Card) -> Report:
    known = replace(known, failure=report.verdict.failure)
    if known != Card() or (run / card.FILE_NAME).exists():
        known.save(run)
    replace(Manifest.load(run), verdict=report.verdict.as_dict()).save(run)
    report.write(run)
    return report


def conclude_small(run: Path, job: Job, stages: Sequence[Stage], warnings: Sequence[str]) -> Report:
    judge, styles = CorpusJudge(job.corpus), len(job.corpus.styles)
    backend, known = open_backend(run), Card.load(run)
    # A large corpus has a sound classifier, and a confidence fits only the weights as they are.
    if job.words < SMALL_BELOW_WORDS and not known.confidence:
        known = replace(known, easing=choose_easing(backend, judge, job.are_dialects))
    notes = [
        f"Validation eased the push towards {style} to {easing:g} of the preset's."
        for style, easing in known.easing.items()
    ]
    directions = judge.score(StyleTransfer(backend, known))
    findings = list(verdict.of_judge(judge.accuracy))
    if not findings and (own := best_accuracy(run / "logs/classifier.log")) is not None:
        step = "give more --minutes or more texts, with another --out"
        findings += verdict.of_classifier("the run's own classifier", own, styles, step)
    findings += _cut_stages(run, stages, job.minutes)
    step = "try --recipe pretrained, which needs less text, or teach it from pairs with --pairs"
    if lack := shortage(job.corpus.train):
        findings.append(Finding(WEAK, lack, step))
    findings += verdict.of_rewrites(directions, judge.accuracy, step)
    report = Report(Verdict(findings), directions, judge, job.corpus.summary, warnings, notes)
    return _record(run, report, known)


def _next_step(course: Course) -> str:
    steps = ["give more --minutes"] if course.minutes else []
    if course.material.chat:
        steps.append("give the chat model --examples or more texts")
    else:
        steps.append("add pairs" if course.lesson.pairs else "write 100 pairs for --pairs")
    if not course.material.start and course.language == "en":
        steps.append("start --from-model ready")
    return ", or ".join(steps)


def _card(run: Path, course: Course) -> Card:
    """A start's confidence was fitted to other weights, so it is not kept."""
    start = Card.load(find_model(course.material.start)) if course.material.start else Card()
    sources = [*start.source_styles, *(own for own, _ in course.lesson.directions)]
    return replace(
        Card.load(run),
        languages=start.languages if course.language in start.languages else [],
        source_styles=[
            style for style in dict.fromkeys(sources) if style not in course.goal.styles
        ],
    )


def conclude_pretrained(
    run: Path, course: Course, stages: Sequence[Stage], warnings: Sequence[str], started: float
) -> Report:
    """`started` is when the command was, by the monotonic clock."""
    deadline = started + 60 * (course.minutes or math.inf) - CLOSING_SECONDS
    deadline = max(deadline, time.monotonic())
    valid, corpus = read_examples(run / DATA / "valid.jsonl"), course.lesson.corpus
    # A style that the start could judge has proved so on more data than validation has.
    doubted = [*course.start.unjudged_styles, *course.new_styles]
    taught = [s for s in doubted if s in course.lesson.styles and teaches_judging(course)]
    unjudged = settle_trust(run / MODEL, taught, [s for s in doubted if s not in taught], valid)
    notes = [
        f"It has not learnt to tell which texts are {style} already, so it will rewrite any."
        for style in unjudged
    ]
    known = _card(run, course)
    model = StyleTransfer(open_backend(run), Card(source_styles=known.source_styles))
    judge = CorpusJudge(corpus) if corpus else None
    directions = judge.score(model, deadline) if judge else score_pairs(model, valid, deadline)
    findings = [
        *(verdict.of_judge(judge.accuracy) if judge else ()),
        *_cut_stages(run, stages, course.minutes),
        *verdict.of_rewrites(directions, judge.accuracy if judge else {}, _next_step(course)),
    ]
    summary = read_lines(run / DATA / SUMMARY)
    return _record(
        run, Report(Verdict(findings), directions, judge, summary, warnings, notes), known
    )
