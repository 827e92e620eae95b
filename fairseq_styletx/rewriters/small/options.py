"""How a small model searches and reranks. A run's `run.json` stores these, and each is a flag."""

import math
from dataclasses import dataclass, fields
from typing import Any

from fairseq.dataclass import FairseqDataclass

from fairseq_styletx.compat import option
from fairseq_styletx.errors import InputError
from fairseq_styletx.rewriters.small.teacher.options import TeacherOptions

# Scores are in single precision.
LARGEST = 1e30


@dataclass
class RerankWeights(FairseqDataclass):
    rerank_style: float = option(24.0, "weight of the target style's log-probability")
    rerank_temperature: float = option(1.0, "softens that verdict, so that more style still pays")
    rerank_leftover: float = option(3.0, "cost of a word that still speaks against the style")
    rerank_clauses: float = option(0.0, "cost of a clause that by itself has another style")
    rerank_steering: float = option(3.0, "cost of such a word in search, which varies the beam")
    rerank_edits: float = option(4.0, "cost of changing, adding or removing a word")
    rerank_content: float = option(1.3, "weight of the information in dropped content words")
    rerank_repeats: float = option(1.0, "weight of the information in words newly said twice")
    rerank_fluency: float = option(1.2, "weight of the language model's log-probability")
    rerank_allowance: float = option(0.0, "added to that for each token, lest deleting be rewarded")


@dataclass
class SmallOptions(RerankWeights, TeacherOptions):
    classifier: str = option("", "checkpoint of the style classifier")
    language_model: str = option("", "checkpoint of the styles' language model")
    shortlist_size: int = option(
        0, "search only the source's words and this many likely ones (0: all words)"
    )
    fluency_words: int = option(1500, "in fluency, a word competes with this many others (0: all)")
    merge_after: int = option(
        0, "hypotheses that end in this many same tokens go on alike (0: off)"
    )
    finalists: float = option(0.0, "only this share of the beam gets the costly terms (0: all)")
    least_opposition: float = option(
        0.1, "in a paragraph, leave a sentence with no word this far against the style"
    )

    def __post_init__(self) -> None:
        for field in fields(SmallOptions):
            if wanted := wanted_instead(field.name, value := getattr(self, field.name)):
                raise InputError(f"--{field.name.replace('_', '-')} is {value}; give {wanted}")


def wanted_instead(name: str, value: Any) -> str | None:
    """What the option of this name takes, if the value will not do."""
    kind = SmallOptions.__dataclass_fields__[name].type
    if kind not in (int, float):
        return None
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    number = value if is_number and abs(value) < LARGEST else math.nan
    if kind is int:
        return None if number >= 0 and isinstance(value, int) else "a whole number of at least 0"
    if name == "rerank_temperature":
        return None if number > 0 else "a number above 0"
    if name == "finalists":
        return None if 0 <= number <= 1 else "a number from 0 to 1"
    return "a finite number" if math.isnan(number) else None
