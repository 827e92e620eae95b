"""Sentences, words and edits: text as people type it."""
