"""An optimizer and a learning-rate schedule."""

from fairseq_styletx.models.optim import budget_decay, two_rate_adam

__all__ = ["budget_decay", "two_rate_adam"]
