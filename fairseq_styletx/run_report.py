"""The page that ends a run: scores, sample rewrites, the lexicon and the curves."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

import numpy as np
from sacrebleu import corpus_bleu
from sklearn.pipeline import Pipeline

from fairseq_styletx.api import StyleTransfer
from fairseq_styletx.corpus.cleaning import TextCorpus, sample
from fairseq_styletx.evaluation.judges import accuracy_by_style, style_judge
from fairseq_styletx.evaluation.presentation import describe_accuracy
from fairseq_styletx.files import replacing
from fairseq_styletx.pages import render
from fairseq_styletx.rewriting.results import Result
from fairseq_styletx.runs.curves import read_curves
from fairseq_styletx.runs.manifest import Manifest
from fairseq_styletx.scoring.lexicon import style_lexicon
from fairseq_styletx.text.segmentation import rough_words
from fairseq_styletx.text.unspaced import spaced

FILE_NAME = "report.html"
# Each of these is shared among the styles or the directions.
JUDGE_SENTENCES, REWRITTEN_SENTENCES, SHOWN_REWRITES = 30_000, 300, 40
SHOWN_WORDS = 40
LEXICON_THRESHOLD = 0.7


@dataclass(frozen=True)
class DirectionScores:
    source: str
    target: str
    results: list[Result]
    accuracy_before: float
    accuracy: float
    self_bleu: float
    unchanged: float
    # How many real sentences of the source style the judge recognises, in percent.
    judge_accuracy: float


def describe_judge(directions: Sequence[DirectionScores]) -> str:
    return describe_accuracy({scores.source: scores.judge_accuracy for scores in directions})


def _score(
    source: str, target: str, results: list[Result], judge: Pipeline, judge_accuracy: float
) -> DirectionScores:
    sides = [result.source for result in results], [result.text for result in results]
    before, after = (100 * np.mean(judge.predict(texts) == target) for texts in sides)
    sources, outputs = ([" ".join(rough_words(spaced(text))) for text in texts] for texts in sides)
    bleu = corpus_bleu(outputs, [sources], tokenize="none", force=True).score
    unchanged = 100 * float(np.mean([not result.edits for result in results]))
    return DirectionScores(source, target, results, before, after, bleu, unchanged, judge_accuracy)


def write_report(run: Path, corpus: TextCorpus, warnings: Sequence[str]) -> list[DirectionScores]:
    model, manifest = StyleTransfer.load(run), Manifest.load(run)
    training = sample(corpus.train, JUDGE_SENTENCES // len(corpus.styles))
    judge, pairs = style_judge(training), list(permutations(corpus.styles, 2))
    held_out = sample(corpus.valid, max(2, REWRITTEN_SENTENCES // len(pairs)))
    known = accuracy_by_style(judge.predict, corpus.valid)
    directions = [
        _score(old, new, model.transfer(held_out[old], new, source=old), judge, known[old])
        for old, new in pairs
    ]
    lexicon = style_lexicon(
        (rough_words(line) for lines in training.values() for line in lines),
        np.repeat(range(len(training)), list(map(len, training.values()))),
        LEXICON_THRESHOLD,
    )
    page = render(
        "report.html",
        name=run.resolve().name,
        manifest=manifest,
        summary=corpus.summary,
        warnings=warnings,
        directions=directions,
        judge_accuracy=describe_judge(directions),
        samples=max(2, SHOWN_REWRITES // len(pairs)),
        lexicon={s: words[:SHOWN_WORDS] for s, words in zip(training, lexicon, strict=True)},
        curves=[c for stage in manifest.stages for c in read_curves(run / "logs" / f"{stage}.log")],
    )
    with replacing(run / FILE_NAME) as stream:
        stream.write(page.encode(errors="replace"))
    return directions
