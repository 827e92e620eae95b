"""Learning-rate schedules."""

from fairseq_styletx.optim import budget_decay

__all__ = ["budget_decay"]
