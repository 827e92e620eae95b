"""Time the ready model and its check, on the random networks of `backbones.py`."""

import os
import statistics
import sys
import time
from pathlib import Path

import torch

from fairseq_styletx import StyleTransfer
from fairseq_styletx.formats.lines import read_lines
from gpu.inside.sizes import BATCH_OF_TEXTS, IS_TOY
from gpu.pack import ROOT

OWN_STYLE, STYLE = "informal", "formal"
SINGLE_TEXTS = 3


def main(scratch: Path) -> None:
    os.environ["STYLETX_CHECK"] = str(scratch / "check")
    rows = (line.split("\t") for line in read_lines(ROOT / "pairs/texts/development.tsv"))
    first, *texts = (text for style, text in rows if style == OWN_STYLE)
    started = time.monotonic()
    model = StyleTransfer.load(scratch / "ready", backend="torch" if IS_TOY else "auto")

    def seconds(batch: list[str], checked: bool = True) -> float:
        started = time.monotonic()
        model.transfer(batch, STYLE, check=checked, rerank=checked)
        return time.monotonic() - started

    print("Random weights write, and are retried, otherwise than the real ones.")
    seconds([first])
    print(f"Loading, and a first text: {time.monotonic() - started:.1f} s")
    single = statistics.median(seconds([text]) for text in texts[:SINGLE_TEXTS])
    print(f"One text, checked: {single:.2f} s at the median of {SINGLE_TEXTS}")
    batch = texts[SINGLE_TEXTS:][:BATCH_OF_TEXTS]
    for name, checked in [("unchecked", False), ("checked", True)]:
        print(f"{len(batch)} texts, {name}: {len(batch) / seconds(batch, checked):.1f} a second")
    if not IS_TOY:
        print(f"Most GPU memory in use: {torch.cuda.max_memory_allocated() / 2**30:.1f} GiB")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
