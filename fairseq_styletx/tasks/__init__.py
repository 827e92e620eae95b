"""Which data a stage trains on, and when it is regenerated."""

# `--user-dir` imports only tasks and models, so the other registered components are loaded here.
from fairseq_styletx import compat, criterions, optim

__all__ = ["criterions", "optim"]

compat.adapt_fairseq()
