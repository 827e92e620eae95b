"""Measures of words and sentences that training relies on."""
