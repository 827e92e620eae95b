"""Sizing a small model's training to its corpus and its time."""

from fairseq_styletx.training.job import Job
from fairseq_styletx.training.recipes.stage import Schedule

# In words.
SMALL_CORPUS, LARGE_CORPUS = 1_200_000, 1_600_000
# The share of a time limit that one round may take.
LONGEST_ROUND = 0.07
REWRITER_BATCH = 64


def _batch_size(job: Job, largest: int) -> int:
    """Smaller for a small corpus, which would otherwise get too few updates."""
    return min(largest * job.hardware.batch_factor, max(8, job.sentences // 100))


def whole_passes(job: Job, passes: float, words_per_second: float, batch_size: int) -> Schedule:
    """`passes` over a large corpus, and up to five of a small one."""
    passes *= job.hardware.batch_factor
    wanted = min(passes * LARGE_CORPUS / job.words, max(passes, SMALL_CORPUS / job.words))
    epochs = min(max(round(wanted), 1), 5)
    seconds = epochs * job.words / words_per_second
    return Schedule(epochs, job.sentences, _batch_size(job, batch_size), seconds)


def rounds(
    job: Job,
    passes: float,
    most: int,
    round_size: int,
    words_per_second: float,
    pairs_per_sentence: float = 1,
) -> Schedule:
    """`passes` over the corpus but at most `most` words, in rounds of about `round_size`.

    A time limit shrinks the rounds, since one cannot be cut short while its pairs are made.
    """
    most, round_size = (n * job.hardware.batch_factor for n in (most, round_size))
    speed = words_per_second * job.sentences / job.words
    if job.minutes:
        round_size = min(round_size, round(LONGEST_ROUND * 60 * job.minutes * speed))
    sizes = [len(sentences) for sentences in job.corpus.train.values()]
    round_size = len(sizes) * max(1, min(round_size // len(sizes), *sizes))
    epochs = max(1, round(min(passes, most / job.words) * job.sentences / round_size))
    seconds = epochs * round_size / speed
    return Schedule(
        epochs, round_size, _batch_size(job, REWRITER_BATCH), seconds, pairs_per_sentence
    )
