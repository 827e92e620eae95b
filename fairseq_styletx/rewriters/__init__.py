"""The three kinds of rewriter: a small model, a pretrained one, and a chat model."""
