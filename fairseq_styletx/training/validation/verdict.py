"""Good, weak or failed, with the cause of each fault and what to do about it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

from fairseq_styletx.training.validation.scores import DirectionScores

GOOD, WEAK, FAILED = GRADES = "good", "weak", "failed"
# In each pair the first makes a run weak, and the second makes it fail.
# A classifier's accuracy, as a share of the way from guessing to perfection.
LEAST_SKILL = 0.4, 0.2
# The percentage of texts that come back changed.
LEAST_CHANGED = 60, 20
# Rewrites in the style, as a share of the way from the sources to the style's real texts.
LEAST_MOVED = 0.5, 0.15
LEAST_SELF_BLEU = 20, 5
# BLEU against the references, above that of copying.
LEAST_GAIN = 3, 0.01
LEAST_TEXTS = 10


@dataclass(frozen=True)
class Finding:
    grade: str
    cause: str
    next_step: str

    def __str__(self) -> str:
        return f"{self.cause}; {self.next_step}"


@dataclass(frozen=True)
class RunVerdict:
    findings: list[Finding]

    @property
    def grade(self) -> str:
        return max((finding.grade for finding in self.findings), key=GRADES.index, default=GOOD)

    @property
    def failure(self) -> str:
        return next((str(finding) for finding in self.findings if finding.grade == FAILED), "")

    def as_dict(self) -> dict[str, Any]:
        return {"grade": self.grade, **asdict(self)}


def _below(value: float, limits: tuple[float, float], cause: str, step: str) -> Iterator[Finding]:
    if value < limits[0]:
        yield Finding(FAILED if value < limits[1] else WEAK, cause, step)


def of_classifier(name: str, accuracy: float, styles: int, step: str) -> Iterator[Finding]:
    chance = 100 / styles
    cause = f"{name} is near chance: {accuracy:.0f}% right, where guessing gets {chance:.0f}%"
    return _below((accuracy - chance) / (100 - chance), LEAST_SKILL, cause, step)


def of_cut_stage(name: str, made: int, planned: int) -> Finding:
    cause = f"the time limit cut {name} to {made:,} of its {planned:,} updates"
    return Finding(WEAK, cause, "give more --minutes, or none, with another --out")


def _of_direction(
    scores: DirectionScores, real: Mapping[str, float], step: str
) -> Iterator[Finding]:
    name = f"rewrites from {scores.source} to {scores.target}"
    cause = f"{name} mostly copy" if scores.unchanged > 50 else f"{name} often copy"
    cause = f"{cause}: {scores.unchanged:.0f}% are unchanged"
    yield from _below(100 - scores.unchanged, LEAST_CHANGED, cause, step)
    if scores.reference_bleu is not None and scores.copy_bleu is not None:
        gain = scores.reference_bleu - scores.copy_bleu
        cause = (
            f"{name} are {'hardly' if gain > 0 else 'no'} nearer the references than copying is: "
            f"BLEU {scores.reference_bleu:.1f} against {scores.copy_bleu:.1f}"
        )
        yield from _below(gain, LEAST_GAIN, cause, step)
    if scores.accuracy is not None and scores.accuracy_before is not None:
        moved = scores.accuracy - scores.accuracy_before
        room = max(real[scores.target] - scores.accuracy_before, 1)
        cause = (
            f"{name} seldom reach the style: {scores.accuracy:.0f}% have it, as did "
            f"{scores.accuracy_before:.0f}% of their sources"
        )
        yield from _below(moved / room, LEAST_MOVED, cause, step)
        cause = f"{name} keep little: BLEU {scores.self_bleu:.0f} against their sources"
        yield from _below(scores.self_bleu, LEAST_SELF_BLEU, cause, step)


def of_rewrites(
    directions: Sequence[DirectionScores], real: Mapping[str, float], step: str
) -> list[Finding]:
    """`real` is the judge's accuracy on each style's own texts, if there is a judge.

    Each direction gives its worst fault. A model that works in any direction has not failed.
    """
    found = [list(_of_direction(scores, real, step)) for scores in directions]
    worst = [max(own, key=lambda f: GRADES.index(f.grade)) for own in found if own]
    if sum(finding.grade == FAILED for finding in worst) < len(directions):
        worst = [Finding(WEAK, finding.cause, finding.next_step) for finding in worst]
    if (count := sum(len(scores.results) for scores in directions)) < LEAST_TEXTS:
        worst.append(Finding(WEAK, f"{count} validation texts are too few to tell by", step))
    return worst


def of_judge(real: Mapping[str, float]) -> Iterator[Finding]:
    step = "check the labels, or pick other styles with --styles"
    return of_classifier("a classifier of the styles", fmean(real.values()), len(real), step)
