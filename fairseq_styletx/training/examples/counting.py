"""Which words a style does without, and how much of a text it keeps."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from fairseq_styletx.data.noise.phrases import CutSentence, PhraseNoise
from fairseq_styletx.formats.corpus.examples import Example
from fairseq_styletx.storage.steering import Steering
from fairseq_styletx.text.segmentation import has_word

# The log-odds from which a word counts as one that must go. Unpaired texts are weaker evidence.
LEAST_IN_PAIRS, LEAST_IN_TEXTS = 0.8, 1.5
COST_PER_NAT = 2.0
# Before it is seen, a word goes in a fifth of its uses. That belief is worth one use.
PRIOR = 0.2
MOST_EDIT_COST = 2.0
# Without pairs to count. An opinion may need any number of edits, so there they cost nothing.
WORDING_EDIT_COST = 0.8


def _costs(log_odds: Mapping[str, float], least: float, per_nat: float) -> dict[str, float]:
    ranked = sorted(log_odds.items(), key=lambda item: (-item[1], item[0]))
    return {word: round(per_nat * value, 2) for word, value in ranked if value >= least}


def steering_of_pairs(pairs: Sequence[Example]) -> Steering:
    """An edit is as dear as words are likely to be kept. A source's references share one vote."""
    references = defaultdict(list)
    for pair in pairs:
        references[pair.source].append(set(CutSentence.of(pair.target).words))
    seen: Counter[str] = Counter()
    gone: dict[str, float] = defaultdict(float)
    added = 0.0
    for source, targets in references.items():
        words = dict.fromkeys(filter(has_word, CutSentence.of(source).words))
        added += fmean(sum(map(has_word, target - words.keys())) for target in targets)
        for word in words:
            seen[word] += 1
            gone[word] += sum(word not in target for target in targets) / len(targets)

    def log_odds(changed: float, kept: float) -> float:
        return math.log((changed + PRIOR) / (kept + 1 - PRIOR))

    # A style may keep every word and add many.
    all_gone = sum(gone.values())
    keeping = -log_odds(max(all_gone, added), seen.total() - all_gone)
    edit_cost = min(max(COST_PER_NAT * keeping, 0), MOST_EDIT_COST)
    by_word = {word: log_odds(going, seen[word] - going) for word, going in gone.items()}
    return Steering(round(edit_cost, 2), _costs(by_word, LEAST_IN_PAIRS, COST_PER_NAT))


def steering_of_texts(noise: PhraseNoise, style: str) -> Steering:
    """A word must be against the style both beside its neighbours and by its counts alone.

    The first passes the subjects of complaints, and the second whatever keeps bad company.
    """
    own = noise.counts[style]
    others = sum((counts for name, counts in noise.counts.items() if name != style), Counter[str]())
    scale, weights = own.total() / others.total(), noise.weights[style]
    by_word = {
        word: min(-weights.get(word, 0.0), math.log((count * scale + 1) / (own[word] + 1)))
        for word, count in others.items()
    }
    if noise.by_meaning:
        return Steering(0.0, _costs(by_word, LEAST_IN_TEXTS, COST_PER_NAT / 2))
    return Steering(WORDING_EDIT_COST, _costs(by_word, LEAST_IN_TEXTS, COST_PER_NAT))
