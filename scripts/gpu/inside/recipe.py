"""Train one recipe briefly, to its verdict. In so short a time, any verdict will do."""

import statistics
import sys
from pathlib import Path

from fairseq_styletx import train
from fairseq_styletx.formats.lines import read_lines, write_lines
from fairseq_styletx.rewriters import opening
from fairseq_styletx.storage.log import LogLine
from gpu.inside.sizes import IS_TOY, PAIRS, RECIPE_MINUTES
from gpu.pack import ROOT

# Of the last stage's log, after a failure.
SHOWN_LINES = 25


def _train_pretrained(scratch: Path, run: Path) -> str | None:
    from gpu.inside.backbones import write_backbone  # Slow to import.

    backbone = write_backbone("LlamaForCausalLM", scratch / "llama")
    table = scratch / "pairs.tsv"
    write_lines(table, read_lines(ROOT / "pairs/formality_general.tsv")[: PAIRS + 1])
    if IS_TOY:
        # So that a rehearsal validates on torch, as a GPU does, and not on the engine.
        vars(opening)["_has_gpu"] = lambda: True
    return train(
        table, run, pairs="informal,formal", backbone=backbone, minutes=RECIPE_MINUTES
    ).grade


def _logs(run: Path) -> list[Path]:
    return sorted(run.glob("logs/*.log"), key=lambda path: path.stat().st_mtime)


def _describe_stages(run: Path) -> None:
    for log in _logs(run):
        records = filter(None, map(LogLine.parse, read_lines(log)))
        if epochs := [record.stats for record in records if record.logger == "train"]:
            speed = statistics.median(float(stats["train_wps"]) for stats in epochs)
            print(
                f"{log.stem}: {epochs[-1]['train_num_updates']} updates, "
                f"loss {epochs[-1]['train_loss']}, {speed:,.0f} tokens/s beside other steps"
            )


def main(scratch: Path, recipe: str) -> None:
    run = scratch / recipe
    try:
        if recipe == "pretrained":
            grade = _train_pretrained(scratch, run)
        else:
            grade = train(scratch / "corpus", run, recipe=recipe, minutes=RECIPE_MINUTES).grade
    except Exception:
        # The error names this log, which goes with the scratch folder.
        for log in _logs(run)[-1:]:
            print(*log.read_text("utf-8").splitlines()[-SHOWN_LINES:], sep="\n")
        raise
    _describe_stages(run)
    print(f"The run's verdict on its own rewrites: {grade}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
