"""Back-translation with refinement for a pretrained rewriter (Li et al., Section IV-A)."""

import json
import logging
import math
from dataclasses import dataclass
from pathlib import Path

from omegaconf import II

from fairseq_styletx.compat import option
from fairseq_styletx.formats.corpus.examples import Example, read_examples
from fairseq_styletx.models.pretrained import AdaptedModel
from fairseq_styletx.pipeline.options import RewriteOptions
from fairseq_styletx.pipeline.pipeline import NO_VERDICT, NOT_THE_TARGET
from fairseq_styletx.pipeline.protocols import Attempt
from fairseq_styletx.storage.pool import Entry
from fairseq_styletx.tasks.parts.data_parallel import rank, shard
from fairseq_styletx.tasks.parts.quick_rewriter import quick_rewriter
from fairseq_styletx.tasks.parts.rounds import Rounds, RoundsConfig, turn_of
from fairseq_styletx.text.styles import style_index

logger = logging.getLogger(__name__)


@dataclass
class TextRefinementConfig(RoundsConfig):
    unpaired: str = option("", "JSON Lines of a source, its own_style, and a style to give it")
    least_usable: float = option(0.9, "a rewrite of those is learnt if judged this likely usable")
    round_texts: int = option(0, "those rewritten in an epoch, each in its turn (0: all)")
    refine_on_engine: bool = option(False, "on a CPU, rewrite them in 8 bits, which is far faster")
    seed: int = II("common.seed")


def refined_pairs(cfg: TextRefinementConfig, model: AdaptedModel, epoch: int) -> list[Example]:
    """The winners as targets and, where the model offers their sources' styles, as sources."""
    texts, styles = read_examples(Path(cfg.unpaired), needs_targets=False), model.settings.styles
    numbers = [style_index(styles, text.style) for text in texts]
    chosen = turn_of(range(len(texts)), cfg.round_texts, epoch, cfg.seed)
    scratch = Path(cfg.save_dir, f"engine{rank()}") if cfg.refine_on_engine else None

    def propose() -> list[Entry]:
        indices, outcomes = shard(chosen), []
        with quick_rewriter(model, scratch) as rewriter:
            pipeline = rewriter.steered_by(Path(cfg.unpaired).parent).pipeline(
                RewriteOptions(NOT_THE_TARGET)
            )
            requests = [pipeline.request(texts[i].source, styles[numbers[i]]) for i in indices]
            size = pipeline.reader.chunk_size
            for first in range(0, len(requests), size):
                outcomes += pipeline.run(requests[first : first + size])
            winners = [Attempt(r, o.ranking[0]) for r, o in zip(requests, outcomes, strict=True)]
            found = zip(indices, requests, pipeline.verdicts(winners), strict=True)
            has_style = {i: v == NO_VERDICT or v.style == r.style for i, r, v in found}
        return [
            Entry(index, numbers[index], ranking[0].text.encode(), ranking[0].features["usable"])
            for index, (ranking, status) in zip(indices, outcomes, strict=True)
            if status == "rewritten" and has_style[index]
        ]

    winners = [
        e for e in Rounds(cfg).winners(epoch, propose) if math.exp(e.score) >= cfg.least_usable
    ]
    logger.info("pool " + json.dumps({"epoch": epoch, "texts": len(chosen), "pairs": len(winners)}))
    pairs = []
    for index, style, rewrite, _ in winners:
        text = texts[index]
        pairs.append(Example(text.source, rewrite.decode(), styles[style]))
        if text.own_style in styles:
            pairs.append(Example(rewrite.decode(), text.source, text.own_style))
    return pairs
