"""Search and soft decoding, over a small model's tokens."""
