"""What the papers report on Yelp, what they conclude, and whether our figures agree."""

from dataclasses import dataclass

from fairseq_styletx.evaluation.metrics import Score

# For each variant, each metric's value.
Figures = dict[str, dict[str, float]]

# From SE-DAE's Table IV and WST's Table 3. The first row's G2 is as printed; its Acc and BLEU give
# 61.7.
REPORTED: Figures = {
    key: dict(zip(["accuracy", "bleu", "g2"], figures, strict=True))
    for key, figures in {
        "sedae/vanilla": (73.3, 51.9, 63.1),
        "sedae/classifier": (82.3, 48.7, 63.3),
        "sedae/refinement": (82.1, 53.6, 66.4),
        "sedae/full": (85.7, 53.9, 68.0),
        "wst/full": (94.0, 60.4, 75.4),
        "wst/no_component": (88.3, 55.7, 70.1),
        "wst/ungated": (98.1, 10.1, 31.5),
        "wst/no_restoration": (95.2, 57.7, 74.1),
        "wst/plain_content": (78.2, 61.6, 69.4),
        "wst/no_consistency": (94.3, 59.4, 74.8),
        "wst/no_fluency": (96.8, 56.5, 73.9),
        "wst/frozen": (91.5, 55.8, 71.4),
    }.items()
}

# Each says that the first variant scores higher than the second on each of the metrics.
COMPARISONS = [
    ("The classifier helps", "sedae/classifier", "sedae/vanilla", ["accuracy"]),
    ("Refinement helps", "sedae/refinement", "sedae/classifier", ["bleu", "g2"]),
    ("Refinement helps beside style noise", "sedae/full", "sedae/no_refinement", ["bleu", "g2"]),
    ("Style noise helps", "sedae/full", "sedae/refinement", ["accuracy", "g2"]),
    ("Replacing beats inserting", "sedae/full", "sedae/insertion", ["g2"]),
    ("The style component helps", "wst/full", "wst/no_component", ["bleu", "g2"]),
    ("Gating it by relevance helps", "wst/full", "wst/ungated", ["bleu", "g2"]),
    ("Relevance restoration helps", "wst/full", "wst/no_restoration", ["bleu", "g2"]),
    ("Discounting style words helps", "wst/full", "wst/plain_content", ["accuracy", "g2"]),
    ("Relevance consistency helps", "wst/full", "wst/no_consistency", ["bleu", "g2"]),
    ("The fluency loss helps", "wst/full", "wst/no_fluency", ["bleu", "g2"]),
    ("Fine-tuning the whole model helps", "wst/full", "wst/frozen", ["bleu", "g2"]),
    ("Stage 2 adds to our warm-up", "wst/full", "wst/no_stage_2", ["g2"]),
    ("Reranking helps", "edit/full", "edit/no_reranking", ["g2"]),
    *(
        (f"{text} {when}", f"edit/{full}", f"edit/{prefix}{name}", ["g2"])
        for when, full, prefix in [("reranked", "full", ""), ("greedy", "no_reranking", "greedy_")]
        for text, name in [
            ("Relevance in the noise helps,", "random_spans"),
            ("Copying helps,", "no_copy"),
            ("Reranking in back-translation helps,", "unranked_pairs"),
            ("Back-translation helps,", "no_back_translation"),
            ("Relevance and back-translation together help,", "random_spans_only"),
        ]
    ),
    ("The pool helps, reranked", "edit/recurring", "edit/no_refinement", ["g2"]),
    ("The pool helps, greedy", "edit/greedy_recurring", "edit/greedy_no_refinement", ["g2"]),
]


@dataclass(frozen=True)
class Claim:
    """That `difference`, of `measure`, is above zero."""

    table: str
    text: str
    measure: str
    difference: Score
    reported: float | None = None

    @property
    def verdict(self) -> str:
        low, high = self.difference.interval
        return "held" if low > 0 else "failed" if high < 0 else "within noise"


def compare(scores: dict[str, dict[str, Score]], papers: Figures) -> list[Claim]:
    """The claims that the variants in `scores` can test. Without references, BLEU is self-BLEU.

    `papers` has what was published for this corpus, if anything.
    """
    claims = []
    for text, better, worse, metrics in COMPARISONS:
        for metric in metrics if {better, worse} <= scores.keys() else []:
            own = metric if metric in scores[better] else f"self_{metric}"
            reported = None
            if own == metric and {better, worse} <= papers.keys():
                reported = round(papers[better][metric] - papers[worse][metric], 1)
            difference = scores[better][own] - scores[worse][own]
            claims.append(Claim(better.partition("/")[0], text, own, difference, reported))
    return claims
