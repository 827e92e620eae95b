"""The best rewrite found so far for each sentence (Li et al., Eq. 10 and 11)."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fairseq_styletx.data.files import replacing
from fairseq_styletx.errors import InputError

FORMAT_VERSION = 1


class Candidate(NamedTuple):
    """A rewrite of training sentence number `sentence` into `style`."""

    sentence: int
    style: int
    tokens: list[int]
    score: float


class Pool:
    """Each round's winners are saved in a file of their own, and the pool is their replay.

    A resumed run therefore sees exactly the pool that its checkpoint saw.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._best: dict[tuple[int, int], Candidate] = {}

    def refine(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        """The best so far for each sentence and style in `candidates`. Ties go to the earliest."""
        winners = {}
        for candidate in candidates:
            key = candidate.sentence, candidate.style
            if key not in self._best or candidate.score > self._best[key].score:
                self._best[key] = candidate
            winners[key] = self._best[key]
        return list(winners.values())

    def restore(self, before_round: int) -> None:
        self._best = {}
        for number in range(1, before_round):
            self.refine(self.load_round(number) or [])

    def discard_rounds(self, first: int) -> None:
        for path in self.folder.glob("round*.npz"):
            if int(path.stem.removeprefix("round")) >= first:
                path.unlink()

    def save_round(self, number: int, winners: list[Candidate]) -> None:
        with replacing(self._path(number)) as stream:
            np.savez(
                stream,
                version=FORMAT_VERSION,
                sentences=[winner.sentence for winner in winners],
                styles=[winner.style for winner in winners],
                scores=[winner.score for winner in winners],
                ends=np.cumsum([len(winner.tokens) for winner in winners]),
                tokens=np.array([token for winner in winners for token in winner.tokens], np.int32),
            )

    def load_round(self, number: int) -> list[Candidate] | None:
        path = self._path(number)
        if not path.exists():
            return None
        with np.load(path) as saved:
            if saved["version"] > FORMAT_VERSION:
                raise InputError(f"{path} was saved by a newer fairseq-styletx; upgrade to use it")
            sentences, styles, scores = (
                saved[k].tolist() for k in ("sentences", "styles", "scores")
            )
            tokens = [part.tolist() for part in np.split(saved["tokens"], saved["ends"][:-1])]
        return list(map(Candidate, sentences, styles, tokens, scores))

    def _path(self, number: int) -> Path:
        return self.folder / f"round{number}.npz"
