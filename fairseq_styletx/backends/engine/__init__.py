"""A pretrained rewriter run by the engine."""
