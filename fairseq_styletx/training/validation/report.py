"""The page that ends a run: the verdict, scores, sample rewrites, the lexicon and the curves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fairseq_styletx.evaluation.presentation import describe_accuracy
from fairseq_styletx.pipeline.pages import render
from fairseq_styletx.rewriters.small.scoring.lexicon import style_lexicon
from fairseq_styletx.storage.curves import read_curves
from fairseq_styletx.storage.files import replacing
from fairseq_styletx.storage.layout import REPORT
from fairseq_styletx.storage.manifest import Manifest
from fairseq_styletx.text.segmentation import rough_words
from fairseq_styletx.training.validation.scores import CorpusJudge, DirectionScores
from fairseq_styletx.training.validation.verdict import RunVerdict

# Shared among the directions.
SHOWN_REWRITES = 40
SHOWN_WORDS, SHOWN_DIRECTIONS = 40, 6
LEXICON_THRESHOLD = 0.7


def _lexicon(texts: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    found = style_lexicon(
        (rough_words(line) for lines in texts.values() for line in lines),
        np.repeat(range(len(texts)), list(map(len, texts.values()))),
        LEXICON_THRESHOLD,
    )
    return {style: words[:SHOWN_WORDS] for style, words in zip(texts, found, strict=True)}


def _figures(scores: DirectionScores) -> str:
    overlap = f"BLEU {scores.self_bleu:.0f} against the source"
    if scores.accuracy is not None:
        return f"{scores.accuracy:.0f}% in style, {overlap}"
    return (
        f"BLEU {scores.reference_bleu:.1f} against the references, where copying gets "
        f"{scores.copy_bleu:.1f}"
    )


@dataclass(frozen=True)
class RunReport:
    """`summary` says what was learnt from, and `notes` what validation decided."""

    verdict: RunVerdict
    directions: list[DirectionScores]
    judge: CorpusJudge | None
    summary: Sequence[str]
    warnings: Sequence[str]
    notes: Sequence[str] = ()

    def write(self, run: Path) -> None:
        manifest = Manifest.load(run)
        logs = [run / "logs" / f"{stage}.log" for stage in manifest.stages]
        page = render(
            "report.html",
            name=run.resolve().name,
            manifest=manifest,
            report=self,
            judge_accuracy=self.judge and describe_accuracy(self.judge.accuracy),
            samples=max(2, SHOWN_REWRITES // len(self.directions)),
            lexicon=_lexicon(self.judge.training) if self.judge else {},
            curves=[curve for log in logs for curve in read_curves(log)],
        )
        with replacing(run / REPORT) as stream:
            stream.write(page.encode(errors="replace"))

    @property
    def lines(self) -> list[str]:
        """For a terminal."""
        lines = ["", *self.notes]
        if self.judge:
            accuracy = describe_accuracy(self.judge.accuracy)
            lines.append(f"Held-out accuracy of the style judge: {accuracy}")
        for scores in self.directions[:SHOWN_DIRECTIONS]:
            name = f"{scores.source} -> {scores.target}, of {len(scores.results)} held out"
            lines += ["", f"{name}: {_figures(scores)}"]
            lines += [f"     {result.source}\n  -> {result}" for result in scores.results[:2]]
        findings = (f"- {finding}" for finding in self.verdict.findings)
        return [*lines, "", f"Verdict: {self.verdict.grade}.", *findings]
