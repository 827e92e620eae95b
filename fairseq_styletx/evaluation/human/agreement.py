"""How far raters agree: 1 is always, and 0 is as often as by chance.

`ratings` is (items, raters). With one rater, or one rating for everything, there is no measure.
"""

import numpy as np
from scipy.stats import rankdata


def _is_measurable(ratings: np.ndarray) -> bool:
    return ratings.shape[1] > 1 and ratings.min() < ratings.max()


def fleiss_kappa(ratings: np.ndarray) -> float | None:
    """What Zhou et al. report. To it, 4 against 5 is as bad as 1 against 5."""
    if not _is_measurable(ratings):
        return None
    raters = ratings.shape[1]
    counts = (ratings[:, :, None] == np.unique(ratings)).sum(1)
    observed = (counts * (counts - 1)).sum(1).mean() / (raters * (raters - 1))
    by_chance = ((counts.sum(0) / ratings.size) ** 2).sum()
    return float((observed - by_chance) / (1 - by_chance))


def ordinal_alpha(ratings: np.ndarray) -> float | None:
    """Krippendorff's alpha, which credits near misses.

    His ordinal distance is the squared difference of mean ranks, so the disagreements within items
    and among all ratings are variances of the ranks.
    """
    if not _is_measurable(ratings):
        return None
    ranks = rankdata(ratings).reshape(ratings.shape)
    return float(1 - ranks.var(1, ddof=1).mean() / ranks.var(ddof=1))
