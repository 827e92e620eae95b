"""Readers, words, noise, datasets and the refinement pool."""
