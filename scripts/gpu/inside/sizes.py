"""How much each step does. Without a GPU it is a rehearsal, of toy sizes."""

import torch

IS_TOY = not torch.cuda.is_available()
# Of each style, for training and for validation.
SENTENCES = {"train": 60, "valid": 16} if IS_TOY else {"train": 20_000, "valid": 500}
PAIRS = 40 if IS_TOY else 800
RECIPE_MINUTES = 1 if IS_TOY else 2.5
TIMED_UPDATES = 20 if IS_TOY else 500
BATCH_OF_TEXTS = 4 if IS_TOY else 64
