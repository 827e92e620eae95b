"""A small model's token ids, datasets and batches."""
