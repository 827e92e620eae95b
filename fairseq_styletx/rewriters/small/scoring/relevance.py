"""How much each word makes its sentence a given style (Zhou et al., Eq. 7)."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from fairseq_styletx.data.sentence import Words, token_ids, word_starts
from fairseq_styletx.models.text_cnn import TextCnn, Windows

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
    words = torch.arange(embedded.shape[:2].numel(), device=embedded.device)
    windows = classifier.windows(embedded.flatten(0, 1), words.view(embedded.shape[:2]))
    return _propagate(classifier, windows, styles)


def _propagate(classifier: TextCnn, windows: list[Windows], styles: Tensor) -> Tensor:
    output = classifier.output.weight
    contrast = output[styles] - (output.sum(0) - output[styles]) / (len(output) - 1)
    peaks = [found.activations().max(1, keepdim=True) for found in windows]
    contributions = torch.cat([peak.values for peak in peaks], 2).relu() * contrast.unsqueeze(1)
    margin = contributions.sum(2, keepdim=True)
    pooled_relevance = (contributions * _z_rule_ratio(margin, margin)).chunk(len(peaks), 2)

    length = windows[0].rows.size(1)
    returned = margin.new_zeros(len(margin), length)
    for (terms, rows), peak, relevance in zip(windows, peaks, pooled_relevance, strict=True):
        # Max-pooling hands all of a filter's relevance to the window that won.
        width = rows.size(2)
        winners = peak.indices.expand(-1, width, -1)
        parts = terms.gather(0, rows.transpose(1, 2).gather(2, winners).flatten(0, 1))
        shares = parts.view_as(winners) * _z_rule_ratio(relevance, peak.values)
        places = winners + torch.arange(1 - width, 1, device=rows.device).unsqueeze(1)
        # What lies beyond either end of a sentence has no share.
        returned.scatter_add_(1, places.clamp_(0, length - 1).flatten(1), shares.flatten(1))
    return returned


def word_relevance(
    classifier: TextCnn, sentences: Sequence[Words], styles: Sequence[int]
) -> list[np.ndarray]:
    """The signed relevance r of each word of each sentence: the sum of its tokens'."""
    results = [np.zeros(0, np.float32)] * len(sentences)
    with classifier.evaluating():
        for batch in classifier.batches(list(map(len, sentences))):
            tokens = [token_ids(sentences[index]) for index in batch]
            batch_styles = torch.tensor([styles[i] for i in batch], device=classifier.device)
            rows = _propagate(classifier, classifier.token_windows(tokens), batch_styles)
            for index, ids, row in zip(batch, tokens, rows.float().cpu().numpy(), strict=True):
                words = sentences[index]
                if len(ids) == len(words):
                    results[index] = row[: len(words)]
                else:
                    results[index] = np.add.reduceat(row, word_starts(words))
    return results


def calibrate_scale(relevance: Sequence[np.ndarray]) -> float:
    """η, from the sentences of a corpus."""
    peaks = [np.abs(sentence).max() for sentence in relevance if len(sentence)]
    return math.atanh(TYPICAL_PEAK) / max(float(np.median(peaks)), STABILISER)


def squash(relevance: Tensor, scale: float, threshold: float) -> Tensor:
    """λ = tanh(η|r|), and zero below ε."""
    squashed = (scale * relevance.abs()).tanh()
    return squashed.masked_fill(squashed < threshold, 0)
