"""How hard a small model's reranking should push towards each style, chosen on validation data.

The presets were tuned on other corpora. Pushed too hard, reranking stuffs in whichever words its
classifier likes, where dropping one would have done. Accuracy and G2 both reward that, so neither
is maximised: the push is eased for as long as rewrites have the style about as often as real texts.
"""

from statistics import fmean

from fairseq_styletx.api import StyleTransfer
from fairseq_styletx.pipeline.rewriter import Rewriter
from fairseq_styletx.storage.card import Card
from fairseq_styletx.training.validation.scores import CorpusJudge

EASINGS = 0.5, 0.25, 0.125
# Of the judge's accuracy on real texts. A register tolerates a lapse, and an opinion none.
WORDING_SHARE, MEANING_SHARE = 0.9, 1.0
# A judge that misses more of a style's own texts would let any rewrite pass.
LEAST_ACCURACY = 85
# In BLEU against the source.
LEAST_GAIN = 0.5


def _easing(rewriter: Rewriter, judge: CorpusJudge, style: str, share: float) -> float:
    def measured(easing: float) -> tuple[float, float]:
        found = judge.score(StyleTransfer(rewriter, Card(easing={style: easing})), into=style)
        return fmean(d.accuracy or 0 for d in found), fmean(d.self_bleu for d in found)

    chosen, (_, first) = 1.0, measured(1.0)
    for easing in EASINGS:
        accuracy, overlap = measured(easing)
        if accuracy < share * judge.accuracy[style]:
            break
        if overlap >= first + LEAST_GAIN:
            chosen = easing
    return chosen


def choose_easing(rewriter: Rewriter, judge: CorpusJudge, by_wording: bool) -> dict[str, float]:
    """For the styles whose weights are to be less than the preset's."""
    share = WORDING_SHARE if by_wording else MEANING_SHARE
    known = [style for style, accuracy in judge.accuracy.items() if accuracy >= LEAST_ACCURACY]
    found = {style: _easing(rewriter, judge, style, share) for style in known}
    return {style: easing for style, easing in found.items() if easing < 1}
