"""A run folder's files."""
