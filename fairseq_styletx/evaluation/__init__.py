"""Judges, metrics and reports, independent of any model under test."""
