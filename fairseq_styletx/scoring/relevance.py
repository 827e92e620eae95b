"""How much each word makes its sentence a given style (Zhou et al., Eq. 7)."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fairseq_styletx.data.datasets import length_sorted_batches, pad_sentences
from fairseq_styletx.data.sentence import Words, token_ids
from fairseq_styletx.models.text_cnn import SCORING_BATCH, TextCnn

STABILISER = 1e-6
# η is set so that the most relevant word of the median sentence gets this λ.
TYPICAL_PEAK = 0.9


def _z_rule_ratio(relevance: Tensor, activation: Tensor) -> Tensor:
    """A neuron's relevance per unit of input. The stabiliser pushes the divisor away from zero."""
    return relevance / (activation + torch.where(activation < 0, -STABILISER, STABILISER))


def propagate(classifier: TextCnn, embedded: Tensor, styles: Tensor) -> Tensor:
    """Layer-wise relevance propagation from each style's margin back to the words.

    embedded is (batch, length, dim), real or soft words; the result is (batch, length). The margin
    is a style's logit less the mean of the others', since a logit alone says nothing. A word's
    relevance is positive when it speaks for the style, and a sentence's sum to the margin.
    """
    output = classifier.output.weight
    contrast = output[styles] - (output.sum(0) - output[styles]) / (len(output) - 1)
    channels = embedded.transpose(1, 2)
    feature_maps = [convolution(channels) for convolution in classifier.convolutions]
    peaks = [feature_map.max(-1, keepdim=True) for feature_map in feature_maps]
    contributions = torch.cat([peak.values for peak in peaks], 1).squeeze(2).relu() * contrast
    margin = contributions.sum(1, keepdim=True)
    pooled_relevance = (contributions * _z_rule_ratio(margin, margin)).chunk(len(peaks), 1)

    returned = torch.zeros_like(channels)
    for convolution, feature_map, peak, relevance in zip(
        classifier.convolutions, feature_maps, peaks, pooled_relevance, strict=True
    ):
        # Max-pooling hands all of a filter's relevance to the window that won.
        ratio = _z_rule_ratio(relevance.unsqueeze(2), peak.values)
        windows = torch.zeros_like(feature_map).scatter(2, peak.indices, ratio)
        returned = returned + functional.conv_transpose1d(
            windows, convolution.weight, padding=convolution.padding
        )
    return (channels * returned).sum(1)


def word_relevance(
    classifier: TextCnn, sentences: Sequence[Words], styles: Sequence[int]
) -> list[np.ndarray]:
    """The signed relevance r of each word of each sentence: the sum of its tokens'."""
    results = [np.zeros(0, np.float32)] * len(sentences)
    with classifier.evaluating():
        for batch in length_sorted_batches(
            list(map(len, sentences)), classifier.batch_size(SCORING_BATCH)
        ):
            tokens = pad_sentences([token_ids(sentences[i]) for i in batch], classifier.device)
            batch_styles = torch.tensor([styles[i] for i in batch], device=classifier.device)
            rows = propagate(classifier, classifier.embed(tokens), batch_styles).float().cpu()
            for index, row in zip(batch, rows.numpy(), strict=True):
                words = sentences[index]
                if sum(map(len, words)) == len(words):
                    results[index] = row[: len(words)]
                else:
                    results[index] = np.add.reduceat(row, np.cumsum([0, *map(len, words[:-1])]))
    return results


def calibrate_scale(relevance: Sequence[np.ndarray]) -> float:
    """η, from the sentences of a corpus."""
    peaks = [np.abs(sentence).max() for sentence in relevance if len(sentence)]
    return math.atanh(TYPICAL_PEAK) / max(float(np.median(peaks)), STABILISER)


def squash(relevance: Tensor, scale: float, threshold: float) -> Tensor:
    """λ = tanh(η|r|), and zero below ε."""
    squashed = (scale * relevance.abs()).tanh()
    return squashed.masked_fill(squashed < threshold, 0)
