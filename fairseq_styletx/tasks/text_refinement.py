"""Back-translation with refinement for a pretrained rewriter (Li et al., Section IV-A)."""

import json
import logging
import math
from dataclasses import dataclass
from pathlib import Path

from fairseq_styletx.backends.torch.network import TorchNetwork
from fairseq_styletx.compat import option
from fairseq_styletx.corpus.examples import Example, read_examples
from fairseq_styletx.models.pretrained import PretrainedRewriter
from fairseq_styletx.rewriting.backend import Wishes
from fairseq_styletx.rewriting.pipeline import NOT_THE_TARGET
from fairseq_styletx.runs.pool import Entry
from fairseq_styletx.tasks.data_parallel import shard
from fairseq_styletx.tasks.rounds import Rounds, RoundsConfig
from fairseq_styletx.text.styles import style_index

logger = logging.getLogger(__name__)


@dataclass
class TextRefinementConfig(RoundsConfig):
    unpaired: str = option("", "JSON Lines of a source, its own_style, and a style to give it")
    least_usable: float = option(0.9, "a rewrite of those is learnt if judged this likely usable")


def refined_pairs(
    cfg: TextRefinementConfig, model: PretrainedRewriter, epoch: int
) -> list[Example]:
    """The winners as targets and, where the model offers their sources' styles, as sources."""
    texts, styles = read_examples(Path(cfg.unpaired), needs_targets=False), model.settings.styles
    numbers = [style_index(styles, text.style) for text in texts]

    def propose() -> list[Entry]:
        pipeline = TorchNetwork(model).backend().pipeline(Wishes(NOT_THE_TARGET))
        indices = shard(range(len(texts)))
        requests = [pipeline.request(texts[i].source, styles[numbers[i]]) for i in indices]
        was_training = model.training
        model.eval()
        outcomes = pipeline.run(requests)
        model.train(was_training)
        return [
            Entry(index, numbers[index], ranking[0].text.encode(), ranking[0].features["usable"])
            for index, (ranking, status) in zip(indices, outcomes, strict=True)
            if status == "rewritten"
        ]

    winners = [
        e for e in Rounds(cfg).winners(epoch, propose) if math.exp(e.score) >= cfg.least_usable
    ]
    logger.info("pool " + json.dumps({"epoch": epoch, "texts": len(texts), "pairs": len(winners)}))
    pairs = []
    for index, style, rewrite, _ in winners:
        text = texts[index]
        pairs.append(Example(text.source, rewrite.decode(), styles[style]))
        if text.own_style in styles:
            pairs.append(Example(rewrite.decode(), text.source, text.own_style))
    return pairs
