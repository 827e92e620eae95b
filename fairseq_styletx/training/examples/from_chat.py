"""Having a chat model write pairs, and keeping those that refinement's checks would."""

import sys
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from fairseq_styletx.pipeline.options import RewriteOptions
from fairseq_styletx.pipeline.protocols import Attempt, Request
from fairseq_styletx.rewriters.chat.choice import ChatChoice, counted
from fairseq_styletx.rewriters.chat.rewriter import ChatProposer, ChatRewriter
from fairseq_styletx.rewriters.opening import load_classifier
from fairseq_styletx.rewriters.pretrained.entailment import Entailment
from fairseq_styletx.storage.style import Style
from fairseq_styletx.training.examples.written import NO_TIME, Written

# Between two looks at the clock.
CHUNK = 16
SECONDS_BETWEEN_LINES = 30
# A style may add or lose a nuance, so a rewrite is dropped only if neither text entails the other.
LEAST_ENTAILMENT = 0.2


def _ask(
    rewriter: ChatRewriter, goal: Style, texts: Sequence[str], seconds: float
) -> list[Attempt]:
    """The rewrites that passed the pipeline. The rest are counted by the proposer."""
    pipeline, dropped = rewriter.pipeline(RewriteOptions(goal=goal)), rewriter.proposer.dropped
    started = last_line = time.monotonic()
    attempts = []
    for first in range(0, len(texts), CHUNK):
        chunk = texts[first : first + CHUNK]
        requests = [pipeline.request(text, goal.name) for text in chunk]
        if time.monotonic() - started > seconds and rewriter.proposer.unanswered(requests):
            dropped[NO_TIME] += len(chunk)
            continue
        for request, ranking in zip(requests, pipeline.ranker.rank(requests), strict=True):
            if ranking and ranking[0].text == request.text:
                dropped["replies that only copied"] += 1
            elif ranking:
                attempts.append(Attempt(request, ranking[0]))
        if time.monotonic() - last_line > SECONDS_BETWEEN_LINES:
            tqdm.write(f"{first + len(chunk):,} of {len(texts):,} answered", sys.stderr)
            last_line = time.monotonic()
    return attempts


def keeping_meaning(
    attempts: list[Attempt], entailment: Entailment, dropped: Counter[str]
) -> list[Attempt]:
    features = entailment(attempts)
    chances = (
        1 + max(both) for both in zip(features["invented"], features["dropped"], strict=True)
    )
    kept = [a for a, chance in zip(attempts, chances, strict=True) if chance >= LEAST_ENTAILMENT]
    reason = "rewrites that say something else (--differ-by meaning keeps them)"
    dropped[reason] += len(attempts) - len(kept)
    return kept


def written_by_chat(
    chat: ChatChoice,
    goal: Style,
    texts: Sequence[str],
    cache: Path,
    entailment_model: str,
    seconds: float,
) -> Written:
    """No new request is begun after so many `seconds`."""
    rewriter = ChatRewriter(ChatProposer(chat.open(), cache))
    requests = (Request(text, goal.name, described=goal) for text in dict.fromkeys(texts))
    count = rewriter.proposer.unanswered(requests)
    earlier = f", besides {len(texts) - count:,} that were answered before" * (count < len(texts))
    tqdm.write(chat.notice(counted(count) + earlier), sys.stderr)
    attempts, dropped = _ask(rewriter, goal, texts, seconds), rewriter.proposer.dropped
    if entailment_model:
        attempts = keeping_meaning(
            attempts, Entailment(entailment_model, [], load_classifier), dropped
        )
    return Written([(request.text, candidate.text) for request, candidate in attempts], dropped)
