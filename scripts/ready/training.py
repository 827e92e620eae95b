"""Running stock fairseq for a shipped model's build."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from fairseq_styletx.training.recipes.stage import USER_DIR

COMMON = """
    --optimizer two_rate_adam --lr-scheduler budget_decay --clip-norm 1 --no-epoch-checkpoints
    --num-workers 0 --distributed-world-size 1
"""


def fairseq_train(data: Path, folder: Path, flags: Sequence[str]) -> Path:
    """Returns the last checkpoint. It resumes from one that is in `folder`."""
    paths = [str(data), "--save-dir", str(folder), "--user-dir", USER_DIR]
    command = [sys.executable, "-m", "fairseq_cli.train", *paths, *COMMON.split(), *flags]
    subprocess.run(command, check=True)
    return folder / "checkpoint_last.pt"
