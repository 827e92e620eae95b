"""A plugin that builds on ours. Give this folder, or your copy of it, as `--user-dir`."""

from . import bag_of_words, confidence_penalty, stuttering

__all__ = ["bag_of_words", "confidence_penalty", "stuttering"]
