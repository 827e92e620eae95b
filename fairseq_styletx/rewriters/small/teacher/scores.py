"""What a teacher makes of each word of a sentence, in the target style and in a rival one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from fairseq_styletx.data.datasets import pad_sentences
from fairseq_styletx.data.vocabulary import UNK
from fairseq_styletx.models.shortlist import Shortlist
from fairseq_styletx.rewriters.small.teacher.model import Teacher


class TokenScores(NamedTuple):
    """One row for each token and one for the end. `lifts` is the log-odds of target to rival."""

    states: Tensor
    log_probs: np.ndarray
    lifts: np.ndarray


def _predict(teacher: Teacher, states: Tensor, styles: Sequence[tuple[int, int]]) -> list[Tensor]:
    whole = Shortlist.whole(teacher.vocabulary_size, teacher.device)
    sides = torch.tensor(styles, device=teacher.device).T
    return [teacher.predict(states, side, whole) for side in sides]


def score_tokens(
    teacher: Teacher, sentences: Sequence[Sequence[int]], styles: Sequence[tuple[int, int]]
) -> list[TokenScores]:
    """`styles` has each sentence's target and rival."""
    scores = {}
    with teacher.evaluating():
        for batch in teacher.batches(sentences):
            tokens = pad_sentences([sentences[index] for index in batch], teacher.device)
            states = teacher.read(tokens)
            target, rival = (
                log_probs.gather(2, tokens.unsqueeze(2)).squeeze(2).cpu().numpy()
                for log_probs in _predict(teacher, states, [styles[index] for index in batch])
            )
            for row, index in enumerate(batch):
                own = row, slice(len(sentences[index]) + 1)
                scores[index] = TokenScores(states[own].clone(), target[own], (target - rival)[own])
    return [scores[index] for index in range(len(sentences))]


def suggestions(
    teacher: Teacher, scores: TokenScores, styles: tuple[int, int], count: int
) -> list[list[int]]:
    """At each place, the likeliest tokens, and as many of those that the style most favours."""
    with teacher.evaluating():
        target, rival = (
            p[0, :, UNK + 1 :] for p in _predict(teacher, scores.states[None], [styles])
        )
    count = min(count, target.size(1))
    picks = [side.topk(count).indices for side in (target, target + 2 * (target - rival))]
    return [list(dict.fromkeys(row)) for row in (torch.cat(picks, 1) + UNK + 1).tolist()]
