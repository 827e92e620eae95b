"""The style noise that denoising and back-translation share."""

import logging
from dataclasses import dataclass

from fairseq.dataclass import ChoiceEnum, FairseqDataclass

from fairseq_styletx.compat import option
from fairseq_styletx.data.corpus import Corpus, Split
from fairseq_styletx.data.noise.words import Noise, StyleNoise
from fairseq_styletx.data.sentence import WordIds
from fairseq_styletx.data.vocabulary import UNK
from fairseq_styletx.rewriters.small.scoring.lexicon import style_lexicon

logger = logging.getLogger(__name__)

StyleNoiseMode = ChoiceEnum(["replace", "insert"])


@dataclass
class StyleNoiseConfig(FairseqDataclass):
    style_noise: float = option(0.2, "chance that a word draws a style word; 0 switches it off")
    style_noise_mode: StyleNoiseMode = option(  # type: ignore[valid-type]
        "replace", "whether a style word replaces the word that drew it or is inserted before it"
    )
    lexicon_threshold: float = option(0.9, "probability a word must give a style to be its word")


def style_noise(cfg: StyleNoiseConfig, corpus: Corpus, split: Split) -> Noise:
    lexicon: list[list[WordIds]] = [[] for _ in corpus.styles]
    if cfg.style_noise:
        lexicon = _find_lexicon(corpus, split, cfg.lexicon_threshold)
    return StyleNoise(lexicon, cfg.style_noise, insert=cfg.style_noise_mode == "insert")


def _find_lexicon(corpus: Corpus, split: Split, threshold: float) -> list[list[WordIds]]:
    sentences = (split[index] for index in split.for_statistics)
    found = style_lexicon(sentences, split.styles[split.for_statistics], threshold)
    lexicon = [[word for word in words if UNK not in word] for words in found]
    for style, words in zip(corpus.styles, lexicon, strict=True):
        if words:
            examples = ", ".join(map(corpus.vocabulary.spell, words[:10]))
            logger.info(f"{len(words)} words of style {style}, such as: {examples}")
        else:
            logger.warning(f"no word marks style {style}; try a lower --lexicon-threshold")
    return lexicon
