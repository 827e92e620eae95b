"""The default recipe beside stock fairseq's LSTM, as in `benchmark.py`, in one turn.

Both get the batch that the recipe chooses for the device.
"""

import sys
from pathlib import Path

from benchmark import (
    BASELINE,
    LOADER,
    TIMED,
    prepare_baseline,
    sentences_per_second,
    tokens_per_second,
)
from fairseq_styletx.formats.corpus.source import Source
from fairseq_styletx.storage.manifest import Manifest
from fairseq_styletx.training.hardware import Hardware
from fairseq_styletx.training.inputs import TrainingInput
from fairseq_styletx.training.job import Job
from fairseq_styletx.training.recipes.edit import edit_stages
from fairseq_styletx.training.recipes.weights import as_flags
from gpu.inside.sizes import TIMED_UPDATES

# So that making pairs is timed too, as it falls between epochs.
UPDATES_PER_EPOCH = 40
GREEDY = "--beam 1 --num-workers 0 --batch-size 256"


def main(scratch: Path) -> None:
    run, work = scratch / "edit", scratch / "stock"
    data = TrainingInput(Source(scratch / "corpus")).read()
    *_, denoising, _ = edit_stages(Job(data, seed=1, minutes=None, hardware=Hardware.find(1)))
    manifest, (source, target, *_) = Manifest.load_finished(run), data.styles
    prepare_baseline(run, work, source)

    batch = int(denoising.values_of("--batch-size")[-1])
    limits = f"{TIMED} --max-epoch 0 --max-update {TIMED_UPDATES} --batch-size {batch}"
    own = f"--save-dir timed --no-save --round-size {UPDATES_PER_EPOCH * batch}"
    ours = tokens_per_second([*denoising.command, *f"{limits} {own}".split()], run)
    print(f"Training in batches of {batch}, ours: {ours:,.0f} tokens/s")
    command = f"fairseq-train bin {LOADER} {BASELINE} {limits} --save-interval {TIMED_UPDATES}"
    stock = tokens_per_second(command.split(), work)
    print(f"Training in batches of {batch}, stock: {stock:,.0f} tokens/s; ratio {ours / stock:.2f}")

    lengths: list[float] = []
    command = f"""
        fairseq-generate bin {LOADER} --task style_transfer --gen-subset valid
        --path {manifest.checkpoint} --source-style {source} --target-style {target}
        {as_flags(manifest.transfer_options)} {GREEDY}
    """
    ours = sentences_per_second(command, run, lengths)
    print(f"Greedy, ours: {ours:,.0f} sentences/s, of {lengths[0]:.1f} tokens")
    command = f"fairseq-generate bin {LOADER} --path checkpoints/checkpoint_last.pt {GREEDY}"
    stock = sentences_per_second(command, work, lengths)
    print(
        f"Greedy, stock: {stock:,.0f} sentences/s, of {lengths[1]:.1f} tokens; "
        f"ratio {ours / stock:.2f}"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
