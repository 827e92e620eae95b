"""A pretrained language model with an adapter, which both proposes and judges."""
