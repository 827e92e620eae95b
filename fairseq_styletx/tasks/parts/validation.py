"""What validation reports of a model's rewrites: style accuracy, BLEU and their geometric mean."""

import math
from collections.abc import Sequence
from typing import Any

from fairseq import metrics
from fairseq.logging.meters import MetersDict

from fairseq_styletx.models.text_cnn import TextCnn
from fairseq_styletx.text.bleu import COUNT_NAMES, bleu, self_bleu_counts

# fairseq does not print meters whose names start with an underscore.
BLEU_KEYS = [f"_bleu_{name}" for name in COUNT_NAMES]
LEAST_LENGTH_RATIO = 0.6
LEAST_SELF_BLEU = 10


def count_rewrites(
    classifier: TextCnn,
    sources: Sequence[Sequence[int]],
    outputs: Sequence[Sequence[int]],
    styles: Sequence[int],
) -> dict[str, int]:
    """Counts that can be summed over batches and processes."""
    verdicts = classifier.log_probs(outputs).argmax(1).tolist()
    return {
        "_rewritten": len(outputs),
        "_in_style": sum(verdict == style for verdict, style in zip(verdicts, styles, strict=True)),
        **dict(zip(BLEU_KEYS, self_bleu_counts(outputs, sources), strict=True)),
    }


def summarise(counts: dict[str, Any]) -> dict[str, float]:
    accuracy = 100 * float(counts["_in_style"]) / float(counts["_rewritten"])
    self_bleu = bleu([counts[key] for key in BLEU_KEYS])
    return {
        "style_accuracy": round(accuracy, 2),
        "self_bleu": round(self_bleu, 2),
        "self_g2": round(math.sqrt(accuracy * self_bleu), 2),
    }


def collapse(meters: MetersDict) -> str | None:
    """What shows, if anything, that a validation's outputs no longer rewrite their inputs."""
    counts = [float(meters[key].sum) for key in BLEU_KEYS]
    length_ratio, self_bleu = counts[0] / counts[1], bleu(counts)
    if length_ratio < LEAST_LENGTH_RATIO:
        return f"outputs have shrunk to {length_ratio:.0%} of their inputs' length"
    if self_bleu < LEAST_SELF_BLEU:
        return f"outputs no longer resemble their inputs (BLEU {self_bleu:.1f})"
    return None


def log_rewrites(logging_outputs: list[dict[str, Any]]) -> None:
    if "_rewritten" not in logging_outputs[0]:
        return
    keys = ["_rewritten", "_in_style", *BLEU_KEYS]
    for key in keys:
        metrics.log_scalar_sum(key, sum(log[key] for log in logging_outputs))
    for name in ("style_accuracy", "self_bleu", "self_g2"):

        def derive(meters: MetersDict, name: str = name) -> float:
            return summarise({key: meters[key].sum for key in keys})[name]

        metrics.log_derived(name, derive)
