"""Unsupervised text style transfer for fairseq.

Importing this package is cheap. fairseq's `--user-dir` goes on to import `tasks` and `models`,
which register every component.
"""

__version__ = "0.1.0"
