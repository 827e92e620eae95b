"""Ways of corrupting a sentence for training."""
