"""A pretrained rewriter run by torch: any architecture, on a CPU or a GPU, and in training."""
