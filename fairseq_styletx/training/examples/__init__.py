"""From what a user has to the examples that a pretrained rewriter learns from."""
