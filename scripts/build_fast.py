"""Rebuild the fast model's adapter from `pairs/`, with stock fairseq. Run it again to resume.

Other flags, such as `--seed` and `--from-adapter`, go to `fairseq-train`.
"""

import argparse
import math
import shlex
import shutil
from pathlib import Path
from random import Random

from fairseq_styletx.formats.corpus.examples import write_examples
from fairseq_styletx.storage.card import Card
from ready.examples import PAIRS, STYLES, examples_of, read_texts, rehearsal
from ready.tables import read_table
from ready.training import fairseq_train

BACKBONE = "HuggingFaceTB/SmolLM2-360M-Instruct"
REVISION = "a10cc1512eabd3dde888204e902eca88bddb4951"
ENTAILMENT_MODEL = "cross-encoder/nli-deberta-v3-small"
VALID_ROWS = 300
# The task shows about this many examples for each that it is given, the spoiled ones among them.
GROWTH = 1.5
# The pairs shown again beside the winners of refinement, lest they be forgotten.
REPLAYED = 8000
# The pairs between two checkpoints of a timed run.
ROUND_SIZE = 400
# Of a batch, which then needs about 25 GB.
MOST_TOKENS = 14_000


def write_data(folder: Path, most_pairs: int | None) -> int:
    """Returns the number of examples to train on."""
    rng = Random(0)
    rows = [row for path in sorted(PAIRS.glob("*.tsv")) for row in read_table(path)]
    rng.shuffle(rows)
    train = examples_of(rows[VALID_ROWS:][:most_pairs], rng)
    write_examples(folder / "train.jsonl", train)
    write_examples(folder / "valid.jsonl", examples_of(rows[:VALID_ROWS], Random(0)))
    write_examples(folder / "unpaired.jsonl", read_texts(PAIRS / "texts/unpaired.tsv"))
    return len(train)


def train(
    args: argparse.Namespace, name: str, examples: int, epochs: int, flags: list[str]
) -> Path:
    updates = epochs * math.ceil(GROWTH * examples / args.batch_size)
    command = f"""
        --task style_pairs --arch pretrained --criterion rewriting --styles {",".join(STYLES)}
        --meaning-styles negative,positive --opposites negative:positive,formal:informal
        --entailment-model {ENTAILMENT_MODEL}
        --max-update {updates}
        --batch-size {args.batch_size} --max-tokens {MOST_TOKENS}
        --required-batch-size-multiple 1 --log-format json --log-interval 100
    """
    revision = REVISION if args.backbone == BACKBONE else ""
    named = ["--backbone", args.backbone, f"--backbone-revision={revision}"]
    return fairseq_train(
        args.out / "data", args.out / name, [*shlex.split(command), *named, *flags]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("--out", type=Path, required=True, help="a folder to work in; the model will be OUT/model")
    add("--backbone", default=BACKBONE, help="default: %(default)s")
    add("--pairs", type=int, help="learn from this many pairs and nothing else, for a curve")
    add("--minutes", type=float, help="learn from pairs drawn at random for this long, and stop")
    add("--epochs", type=int, default=2)
    add("--batch-size", type=int, default=128)
    add("--lr", type=float, default=7e-4)
    args, fairseq_flags = parser.parse_known_args()

    count = write_data(args.out / "data", args.pairs)
    flags = [f"--lr={args.lr}", *fairseq_flags]
    if args.minutes:
        flags += [f"--stop-time-hours={args.minutes / 60}", f"--decay-seconds={args.minutes * 60}"]
        flags += [f"--round-size={ROUND_SIZE}", "--disable-validation", "--log-interval=20"]
    checkpoint = train(args, "pairs", count, args.epochs, flags)
    if args.pairs is None and not args.minutes:
        unpaired = args.out / "data/unpaired.jsonl"
        flags = [f"--lr={args.lr / 10}", f"--finetune-from-model={checkpoint}", "--max-epoch=1"]
        flags += [f"--unpaired={unpaired}", f"--round-size={REPLAYED}"]
        count = min(REPLAYED, count) + len(read_texts(PAIRS / "texts/unpaired.tsv"))
        checkpoint = train(args, "refinement", count, 1, flags)

    from fairseq_styletx.training.export import export

    shutil.rmtree(args.out / "model", ignore_errors=True)
    export(checkpoint, args.out / "model")
    write_examples(args.out / "model/rehearsal.jsonl", rehearsal())
    Card(languages=["en"]).save(args.out / "model")


if __name__ == "__main__":
    main()
