"""A task's part that moves a sentence towards another style, guided by its words' relevance."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from random import Random

import numpy as np

from fairseq_styletx.compat import option, spare_the_garbage_collector
from fairseq_styletx.data.datasets import Pair
from fairseq_styletx.data.noise.counterparts import CounterpartNoise
from fairseq_styletx.data.noise.spans import SpanNoise, SpanNoiseConfig
from fairseq_styletx.data.sentence import WordIds
from fairseq_styletx.data.vocabulary import UNK
from fairseq_styletx.rewriters.small.scoring.counterparts import MOST_SENTENCES, find_counterparts
from fairseq_styletx.tasks.parts.relevance import RelevanceConfig
from fairseq_styletx.tasks.parts.training import TrainingTask
from fairseq_styletx.text.styles import random_other_style


@dataclass
class EditNoiseConfig(RelevanceConfig, SpanNoiseConfig):
    span_threshold: float = option(0.5, "the λ from which a word belongs to a style span")
    counterparts: bool = option(False, "first swap words for their counterparts in the other style")
    span_words: int = option(0, "only this many of the commonest words form spans (0: any)")
    random_spans: bool = option(False, "ablation: noise as many words, but at random places")


class EditNoise:
    def __init__(self, task: TrainingTask) -> None:
        cfg = task.cfg
        self.task, self.cfg, self.corpus, self.train_split = (
            task,
            cfg,
            task.corpus,
            task.train_split,
        )
        # Reading a setting from fairseq's config takes longer than noising a sentence.
        self.rarest = cfg.span_words or self.corpus.vocabulary.size
        self.random_spans, self.counterparts = cfg.random_spans, cfg.counterparts

    @cached_property
    def least_relevance(self) -> float:
        return math.atanh(self.cfg.span_threshold) / self.task.relevance.scale

    @cached_property
    def usual_style_words(self) -> set[tuple[int, WordIds]]:
        """The styles and words whose mean relevance passes the threshold.

        In any one sentence, max-pooling lets a strong style word hide the weaker ones.
        """
        excess: defaultdict[tuple[int, WordIds], float] = defaultdict(float)
        least = self.least_relevance
        for _, words, style, relevance in self.task.real_pairs(
            self.train_split, self.train_split.for_statistics
        ):
            for word, value in zip(words, np.asarray(relevance).tolist(), strict=True):
                excess[style, word] += value - least
        return {key for key, total in excess.items() if total > 0}

    def marks(self, pair: Pair) -> list[bool]:
        """Which of the target's words speak for its style."""
        least, usual = self.least_relevance, self.usual_style_words
        marks = [
            (value >= least or (pair.style, word) in usual) and max(word) < self.rarest
            for word, value in zip(pair.target, np.asarray(pair.relevance).tolist(), strict=True)
        ]
        if self.random_spans:
            Random(hash(tuple(pair.target))).shuffle(marks)
        return marks

    @cached_property
    def span_noise(self) -> SpanNoise:
        pairs = self.task.real_pairs(self.train_split, self.train_split.for_statistics)
        sentences = ((pair.target, self.marks(pair), pair.style) for pair in pairs)
        noise = SpanNoise(self.cfg, sentences, self.task.word_vectors)
        spare_the_garbage_collector()
        return noise

    @cached_property
    def counterpart_noise(self) -> CounterpartNoise:
        split, styles = self.train_split, range(len(self.corpus.styles))
        indices = split.sample(MOST_SENTENCES * len(styles), 0, self.cfg.seed)
        sentences = [[split[i] for i in indices if split.style(i) == style] for style in styles]
        tables = find_counterparts(sentences, self.corpus.vocabulary.spell)
        is_word = self.corpus.vocabulary.is_word
        return CounterpartNoise(
            {
                direction: [
                    (c.word, c.counterpart, c.share)
                    for c in table
                    if (UNK,) not in (c.word, c.counterpart)
                    # Or the swap would join the word to the one before it.
                    and is_word(c.word[0]) == is_word(c.counterpart[0])
                ]
                for direction, table in tables.items()
            }
        )

    def __call__(self, pair: Pair, rng: Random) -> Pair:
        count = len(self.corpus.styles)
        foreign = random_other_style(pair.style, count, rng)
        words, marks = pair.target, self.marks(pair)
        if self.counterparts:
            words, marks = self.counterpart_noise(words, marks, pair.style, foreign, rng)
        return pair._replace(source=self.span_noise(words, marks, foreign, rng))
