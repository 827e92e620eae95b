"""Whether a pretrained rewriter's own verdicts on a style can be relied on.

Judging is learnt later than writing. Until then it would take any text to have the style already.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from statistics import fmean

from fairseq_styletx.formats.corpus.examples import Example
from fairseq_styletx.pipeline.options import RewriteOptions
from fairseq_styletx.pipeline.protocols import Attempt, Judge, Request
from fairseq_styletx.rewriters.opening import open_rewriter
from fairseq_styletx.storage.adapter import AdapterSettings

TEXTS_OF_A_KIND = 40
# Of the texts that have the style, and also of those that lack it.
LEAST_RIGHT = 0.75


def is_sound(judge: Judge, style: str, examples: Sequence[Example]) -> bool:
    own = [example for example in examples if example.style == style]
    with_style = [e.target for e in own if e.usable]
    without = [e.source for e in own if e.source != e.target or not e.usable]
    for texts, has_style in ((without, False), (with_style, True)):
        drawn = Random(0).sample(texts, min(len(texts), TEXTS_OF_A_KIND))
        requests = [Request(text, style) for text in drawn]
        verdicts = judge.verdicts([Attempt(request, request.unchanged) for request in requests])
        if not texts or fmean((v.style == style) == has_style for v in verdicts) < LEAST_RIGHT:
            return False
    return True


def record_unjudged_styles(
    adapter: Path, taught: Sequence[str], untaught: Sequence[str], valid: Sequence[Example]
) -> list[str]:
    """Records, and returns, the styles that it must not judge. The `taught` ones are tested."""
    settings = replace(AdapterSettings.load(adapter), unjudged_styles=list(untaught))
    settings.save(adapter)
    judge = open_rewriter(adapter).pipeline(RewriteOptions()).judge if taught else None
    unsound = [style for style in taught if judge and not is_sound(judge, style, valid)]
    replace(settings, unjudged_styles=[*untaught, *unsound]).save(adapter)
    return [*untaught, *unsound]
