"""Rebuild the ready model's adapter from `pairs/`, with stock fairseq. Run it again to resume.

Other flags, such as `--seed`, go to `fairseq-train`.
"""

import argparse
import json
import math
import shutil
from dataclasses import replace
from pathlib import Path
from random import Random

from fairseq_styletx.formats.corpus.examples import Example, write_examples
from fairseq_styletx.storage.adapter import ADAPTER_FILES, AdapterSettings
from fairseq_styletx.storage.finding import SHIPPED
from fairseq_styletx.storage.style import FOLDER, SUFFIX, Style
from ready.examples import PAIRS, STYLES
from ready.tables import read_table
from ready.training import fairseq_train

BATCH, RANK, FROZEN_LAYERS = 6, 4, 12
# So many of the parts of messages, such as headings and signatures, are learnt too.
MESSAGE_PARTS = 250
# This share of the rewrites is also given as a source, which has the style and must stay.
FINISHED_SHARE = 0.025


def examples() -> list[Example]:
    rng = Random(0)
    rows = [row for path in sorted(PAIRS.glob("ready/*.tsv")) for row in read_table(path)]
    finished = rng.sample(rows, round(FINISHED_SHARE * len(rows)))
    parts = [row for row in read_table(PAIRS / "directed/messages.tsv") if row["style"] in STYLES]
    rows += [row | {"source": row["rewrite"]} for row in finished]
    rows += rng.sample(parts, MESSAGE_PARTS)
    return [Example(row["source"], row["rewrite"], row["style"]) for row in rows]


def train(folder: Path, prompted: AdapterSettings, flags: list[str]) -> Path:
    write_examples(folder / "train.jsonl", pairs := examples())
    write_examples(folder / "valid.jsonl", pairs[:BATCH])
    command = f"""
        --task style_pairs --arch pretrained --criterion rewriting --verdict-weight 0
        --only-given --lora-rank {RANK} --frozen-layers {FROZEN_LAYERS}
        --lr 1e-3 --batch-size {BATCH} --required-batch-size-multiple 1
        --max-update {math.ceil(len(pairs) / BATCH)} --disable-validation
        --log-format json --log-interval 10
        --save-interval-updates 50 --keep-interval-updates 1
    """
    model = ["--backbone", prompted.backbone, f"--backbone-revision={prompted.revision}"]
    model += ["--chat-format", json.dumps(prompted.chat)]
    return fairseq_train(folder, folder, [*command.split(), *model, *flags])


def assemble(checkpoint: Path, prompted: Path, folder: Path) -> None:
    """A copy of the prompted model, in which the adapter stands in for the styles' examples."""
    from fairseq_styletx.training.export import export

    shutil.rmtree(folder, ignore_errors=True)
    export(checkpoint, folder)
    learnt = AdapterSettings.load(folder)
    shutil.copytree(prompted, folder, ignore=lambda *_: ADAPTER_FILES, dirs_exist_ok=True)
    styles = [Style.load(folder / FOLDER / f"{name}{SUFFIX}") for name in learnt.styles]
    replace(
        AdapterSettings.load(prompted),
        rank=learnt.rank,
        frozen_layers=learnt.frozen_layers,
        learnt_prompts=[style.prompt_digest for style in styles],
    ).save(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("--out", type=Path, required=True, help="a folder to work in; the model will be OUT/model")
    add("--model", type=Path, default=SHIPPED["ready"], help="whose backbone and styles it takes")
    args, flags = parser.parse_known_args()

    checkpoint = train(args.out, AdapterSettings.load(args.model), flags)
    assemble(checkpoint, args.model, args.out / "model")


if __name__ == "__main__":
    main()
