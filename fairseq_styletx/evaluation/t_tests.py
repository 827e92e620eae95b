"""Means, deviations and t-tests, for groups of runs and for people's ratings."""

from collections.abc import Sequence
from statistics import fmean, stdev
from typing import NamedTuple

from scipy import stats


class Spread(NamedTuple):
    """`deviation` is the sample standard deviation."""

    mean: float
    deviation: float
    size: int

    @classmethod
    def of(cls, values: Sequence[float]) -> "Spread":
        return cls(fmean(values), stdev(values), len(values))


class Contrast(NamedTuple):
    """A difference of means, and its two-sided p-value unless nothing varies to test it by."""

    difference: float
    p_value: float | None

    def __format__(self, spec: str) -> str:
        if self.p_value is None:
            return f"{self.difference:+{spec}} (no test)"
        p_value = "p<0.001" if self.p_value < 0.001 else f"p={self.p_value:.3f}"
        return f"{self.difference:+{spec}} ({p_value})"


def welch_test(group: Spread, baseline: Spread) -> Contrast:
    """Unlike Student's, it does not assume that both methods vary equally with the seed."""
    difference = group.mean - baseline.mean
    if not (group.deviation or baseline.deviation):
        return Contrast(difference, None)
    result = stats.ttest_ind_from_stats(*group, *baseline, equal_var=False)
    return Contrast(difference, float(result.pvalue))


def paired_test(differences: Sequence[float]) -> Contrast:
    """The t-test of whether their mean is 0."""
    if len(set(differences)) < 2:
        return Contrast(fmean(differences), None)
    return Contrast(fmean(differences), float(stats.ttest_1samp(differences, 0).pvalue))
