"""From texts to ranked rewrites, with any proposers and scorers."""
