"""The style noise's flags, which denoising and back-translation share."""

import logging
from dataclasses import dataclass
from functools import cached_property

from fairseq.dataclass import ChoiceEnum

from fairseq_styletx.compat import option
from fairseq_styletx.data.noise import Noise, StyleNoise
from fairseq_styletx.data.sentence import WordIds
from fairseq_styletx.data.vocabulary import UNK
from fairseq_styletx.scoring.lexicon import style_lexicon
from fairseq_styletx.tasks.training import TrainingConfig, TrainingTask

logger = logging.getLogger(__name__)

StyleNoiseMode = ChoiceEnum(["replace", "insert"])


@dataclass
class StyleNoiseConfig(TrainingConfig):
    style_noise: float = option(0.2, "chance that a word draws a style word; 0 switches it off")
    style_noise_mode: StyleNoiseMode = option(  # type: ignore[valid-type]
        "replace", "whether a style word replaces the word that drew it or is inserted before it"
    )
    lexicon_threshold: float = option(0.9, "probability a word must give a style to be its word")


class StyleNoiseTask(TrainingTask):
    @cached_property
    def style_noise(self) -> Noise:
        lexicon = self.find_lexicon() if self.cfg.style_noise else [[] for _ in self.corpus.styles]
        return StyleNoise(
            lexicon, self.cfg.style_noise, insert=self.cfg.style_noise_mode == "insert"
        )

    def find_lexicon(self) -> list[list[WordIds]]:
        split = self.train_split
        sentences = (split[index] for index in split.survey)
        found = style_lexicon(sentences, split.styles[split.survey], self.cfg.lexicon_threshold)
        lexicon = [[word for word in words if UNK not in word] for words in found]
        for style, words in zip(self.corpus.styles, lexicon, strict=True):
            if words:
                examples = ", ".join(map(self.corpus.vocabulary.spell, words[:10]))
                logger.info(f"{len(words)} words of style {style}, such as: {examples}")
            else:
                logger.warning(f"no word marks style {style}; try a lower --lexicon-threshold")
        return lexicon
