"""Each system's mean ratings, its difference from the first, and the raters' agreement."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairseq_styletx.evaluation.human.agreement import fleiss_kappa, ordinal_alpha
from fairseq_styletx.evaluation.human.key import RatingKey
from fairseq_styletx.evaluation.human.sheets import ASPECTS, Ratings
from fairseq_styletx.evaluation.presentation import plain_contrasts, plain_spreads, text_table
from fairseq_styletx.evaluation.t_tests import Contrast, Spread, paired_test

JSON_VERSION = 1
MEASURES = (*ASPECTS, "average")
AGREEMENTS = {
    "fleiss_kappa": ("Fleiss' kappa", fleiss_kappa),
    "krippendorff_alpha": ("Krippendorff's alpha, ordinal", ordinal_alpha),
}


def _spreads(ratings: np.ndarray) -> dict[str, Spread]:
    """Of one system's (sentences, raters, aspects) ratings."""
    columns = np.vstack([ratings.reshape(-1, len(ASPECTS)).T, ratings.mean(2).ravel()])
    return {name: Spread.of(own.tolist()) for name, own in zip(MEASURES, columns, strict=True)}


def _contrasts(differences: np.ndarray) -> dict[str, Contrast]:
    """The ratings of one sentence are not independent, so each sentence counts once."""
    columns = np.vstack([differences.mean(1).T, differences.mean((1, 2))])
    return {name: paired_test(own.tolist()) for name, own in zip(MEASURES, columns, strict=True)}


@dataclass(frozen=True)
class RatingReport:
    raters: int
    sentences: int
    systems: list[tuple[str, dict[str, Spread]]]
    differences: list[tuple[str, dict[str, Contrast]]]
    agreement: dict[str, dict[str, float | None]]

    @classmethod
    def of(cls, key: RatingKey, sheets: Sequence[Ratings]) -> "RatingReport":
        def gather(ids: Sequence[str]) -> np.ndarray:
            """(rewrites, raters, aspects)"""
            return np.array([[sheet[name] for sheet in sheets] for name in ids])

        ratings = np.stack([gather(sentence.ids) for sentence in key.sentences], 1)
        by_system = list(zip(key.systems, ratings, strict=True))
        # A rewrite that several systems share was rated once, and counts once for agreement.
        distinct = gather(key.ids)
        return cls(
            len(sheets),
            len(key.sentences),
            [(name, _spreads(own)) for name, own in by_system],
            [(name, _contrasts(own - ratings[0])) for name, own in by_system[1:]],
            {
                name: {aspect: measure(distinct[:, :, n]) for n, aspect in enumerate(ASPECTS)}
                for name, (_, measure) in AGREEMENTS.items()
            },
        )

    def as_json(self) -> str:
        report = {
            "version": JSON_VERSION,
            "raters": self.raters,
            "sentences": self.sentences,
            "systems": [{"system": name, **plain_spreads(own)} for name, own in self.systems],
            "differences": [{"system": n, **plain_contrasts(own)} for n, own in self.differences],
            "agreement": {
                name: {aspect: value and round(value, 4) for aspect, value in own.items()}
                for name, own in self.agreement.items()
            },
        }
        return json.dumps(report, indent=2, ensure_ascii=False)

    def as_table(self, markdown: bool) -> str:
        headings = [name.capitalize() for name in MEASURES]
        means = [
            [name, *(f"{s.mean:.2f} (sd {s.deviation:.2f})" for s in own.values())]
            for name, own in self.systems
        ]
        differences = [[n, *(f"{c:.2f}" for c in own.values())] for n, own in self.differences]
        agreement = [
            [AGREEMENTS[name][0], *("undefined" if v is None else f"{v:.2f}" for v in own.values())]
            for name, own in self.agreement.items()
        ]
        tables = [
            (["System", *headings], means),
            ([f"Minus {self.systems[0][0]}", *headings], differences),
            (["Agreement", *headings[: len(ASPECTS)]], agreement if self.raters > 1 else []),
        ]
        notes = [
            f"Raters: {self.raters}. Sentences: {self.sentences}. "
            "sd is the standard deviation of single ratings.",
            *["Systems are compared by a paired t-test over sentences."] * bool(differences),
            *["Agreement needs two or more raters' sheets."] * (self.raters < 2),
        ]
        parts = [text_table(*table, markdown) for table in tables if table[1]]
        return "\n\n".join([*parts, "\n".join(notes)])
