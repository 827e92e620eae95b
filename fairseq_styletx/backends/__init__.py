"""Models as proposers and scorers."""
