"""The last steps of a run, for a small model and for a pretrained rewriter."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from fairseq_styletx.api import StyleTransfer
from fairseq_styletx.errors import InputError
from fairseq_styletx.evaluation.diagnosis import shortage
from fairseq_styletx.formats.corpus.examples import Example, read_examples
from fairseq_styletx.formats.lines import read_lines
from fairseq_styletx.rewriters.opening import open_rewriter
from fairseq_styletx.storage import card
from fairseq_styletx.storage.card import Card
from fairseq_styletx.storage.curves import best_accuracy
from fairseq_styletx.storage.finding import find_start
from fairseq_styletx.storage.layout import DATA, MODEL, SUMMARY
from fairseq_styletx.storage.manifest import Manifest
from fairseq_styletx.training.job import Job
from fairseq_styletx.training.recipes.adaptation import LEAST_MINUTES_TO_COMPARE, Adaptation
from fairseq_styletx.training.recipes.pretrained_stages import COMPARING_SECONDS, teaches_judging
from fairseq_styletx.training.recipes.stage import Stage
from fairseq_styletx.training.recipes.weights import SMALL_BELOW_WORDS
from fairseq_styletx.training.running.stages import updates_made
from fairseq_styletx.training.validation import verdict
from fairseq_styletx.training.validation.baseline import compare
from fairseq_styletx.training.validation.easing import choose_easing
from fairseq_styletx.training.validation.own_judge import record_unjudged_styles
from fairseq_styletx.training.validation.report import RunReport
from fairseq_styletx.training.validation.scores import CorpusJudge, DirectionScores, score_pairs
from fairseq_styletx.training.validation.verdict import WEAK, Finding, RunVerdict

# Left of a time limit, for the chunk of rewrites that has begun, and for the page.
CLOSING_SECONDS = 20


def _cut_stages(run: Path, stages: Sequence[Stage], minutes: float | None) -> Iterator[Finding]:
    for stage in stages if minutes else ():
        if stage.updates and stage.is_starved_at(made := updates_made(stage, run)):
            yield verdict.of_cut_stage(stage.name, made, stage.updates)


def _record(run: Path, report: RunReport, known: Card) -> RunReport:
    known = replace(known, failure=report.verdict.failure)
    if known != Card() or (run / card.FILE_NAME).exists():
        known.save(run)
    replace(Manifest.load(run), verdict=report.verdict.as_dict()).save(run)
    report.write(run)
    return report


def validate_small(
    run: Path, job: Job, stages: Sequence[Stage], warnings: Sequence[str]
) -> RunReport:
    judge, styles = CorpusJudge(job.corpus), len(job.corpus.styles)
    rewriter, known = open_rewriter(run), Card.load(run)
    # A large corpus has a sound classifier, and a confidence fits only the weights as they are.
    if job.words < SMALL_BELOW_WORDS and not known.confidence:
        known = replace(known, easing=choose_easing(rewriter, judge, job.are_dialects))
    notes = [
        f"Validation eased the push towards {style} to {easing:g} of the preset's."
        for style, easing in known.easing.items()
    ]
    directions = judge.score(StyleTransfer(rewriter, known))
    findings = list(verdict.of_judge(judge.accuracy))
    if not findings and (own := best_accuracy(run / "logs/classifier.log")) is not None:
        step = "give more --minutes or more texts, with another --out"
        findings += verdict.of_classifier("the run's own classifier", own, styles, step)
    findings += _cut_stages(run, stages, job.minutes)
    step = "try --recipe pretrained, which needs less text, or teach it from pairs with --pairs"
    if lack := shortage(job.corpus.train):
        findings.append(Finding(WEAK, lack, step))
    findings += verdict.of_rewrites(directions, judge.accuracy, step)
    report = RunReport(RunVerdict(findings), directions, judge, job.corpus.summary, warnings, notes)
    return _record(run, report, known)


def _next_step(adaptation: Adaptation) -> str:
    job = adaptation.job
    steps = ["give more --minutes"] if job.minutes else []
    if job.data.given.writer:
        steps.append("give --examples or more texts")
    else:
        steps.append("add pairs" if job.data.pairs else "write 100 pairs for --pairs")
    if not job.data.given.start and adaptation.language == "en":
        steps.append("start --from-model fast")
    return ", or ".join(steps)


def _card(run: Path, adaptation: Adaptation) -> Card:
    """A start's confidence was fitted to other weights, so it is not kept."""
    job = adaptation.job
    start = Card.load(find_start(job.data.given.start)) if job.data.given.start else Card()
    sources = [*start.source_styles, *(own for own, _ in job.data.directions)]
    return replace(
        Card.load(run),
        languages=start.languages if adaptation.language in start.languages else [],
        source_styles=[
            style for style in dict.fromkeys(sources) if style not in adaptation.goal.styles
        ],
    )


def _against_ready(
    adaptation: Adaptation, scores: DirectionScores, valid: Sequence[Example], deadline: float
) -> tuple[list[str], list[Finding]]:
    """What to say of the comparison, and any fault that it finds."""
    if not (pairs := adaptation.job.data.pairs):
        return [], []
    reason = f"that needs {LEAST_MINUTES_TO_COMPARE} --minutes, and the model to have run here"
    try:
        if adaptation.is_compared:
            found = compare(StyleTransfer.load(), scores, pairs.train, valid, deadline)
            return [f"Against no training: {found}."], found.findings
    except InputError as error:
        reason = str(error)
    return [f"It was not compared with the untrained ready model: {reason}."], []


def validate_pretrained(
    run: Path, adaptation: Adaptation, stages: Sequence[Stage], warnings: Sequence[str]
) -> RunReport:
    job = adaptation.job
    deadline = job.started + 60 * (job.minutes or math.inf) - CLOSING_SECONDS
    deadline = max(deadline, time.monotonic())
    valid, corpus = read_examples(run / DATA / "valid.jsonl"), job.data.corpus
    # A style that the start could judge has proved so on more data than validation has.
    doubted = [*adaptation.start.unjudged_styles, *adaptation.new_styles]
    taught = [s for s in doubted if s in job.data.styles and teaches_judging(adaptation)]
    unjudged = record_unjudged_styles(
        run / MODEL, taught, [s for s in doubted if s not in taught], valid
    )
    notes = [
        f"It has not learnt to tell which texts are {style} already, so it will rewrite any."
        for style in unjudged
    ]
    known = _card(run, adaptation)
    model = StyleTransfer(open_rewriter(run), Card(source_styles=known.source_styles))
    judge = CorpusJudge(corpus) if corpus else None
    own_deadline = deadline - COMPARING_SECONDS * adaptation.is_compared
    directions = judge.score(model, deadline) if judge else score_pairs(model, valid, own_deadline)
    del model  # The ready one needs the memory.
    comparison, lacks = _against_ready(adaptation, directions[0], valid, deadline)
    notes += comparison
    findings = [
        *(verdict.of_judge(judge.accuracy) if judge else ()),
        *_cut_stages(run, stages, job.minutes),
        *verdict.of_rewrites(directions, judge.accuracy if judge else {}, _next_step(adaptation)),
        *lacks,
    ]
    summary = read_lines(run / DATA / SUMMARY)
    return _record(
        run, RunReport(RunVerdict(findings), directions, judge, summary, warnings, notes), known
    )
