"""A pretrained language model that judges and mends a small model's rewrites."""
