"""Time the default recipe beside stock fairseq's small LSTM, taking turns on the same cores.

Both train and decode through the stock commands. Set OMP_NUM_THREADS to choose the cores.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from subprocess import PIPE

import torch
from tabulate import tabulate

from exiting import run_and_exit
from fairseq_styletx.formats.corpus.source import Source
from fairseq_styletx.formats.lines import read_lines, write_lines
from fairseq_styletx.models.devices import best_device
from fairseq_styletx.storage.layout import CLASSIFIER, LANGUAGE_MODEL
from fairseq_styletx.storage.log import LogLine
from fairseq_styletx.storage.manifest import Manifest
from fairseq_styletx.training.inputs import TrainingInput
from fairseq_styletx.training.job import Job
from fairseq_styletx.training.recipes.edit import edit_stages
from fairseq_styletx.training.recipes.stage import USER_DIR
from fairseq_styletx.training.recipes.weights import as_flags

BASELINE = """
    --arch lstm --encoder-embed-dim 128 --decoder-embed-dim 128 --decoder-out-embed-dim 128
    --encoder-hidden-size 128 --encoder-bidirectional --decoder-hidden-size 256
    --share-all-embeddings --optimizer adam --lr 2e-3 --clip-norm 1 --batch-size 96 --num-workers 0
"""
TIMED = "--disable-validation --no-epoch-checkpoints --log-format json --log-interval 10"
# Without the plugin, today's torch refuses to load fairseq's own checkpoints.
LOADER = f"--user-dir {USER_DIR}"
UPDATES = 120
# The editor's epochs are this short, so that making their pairs is timed too.
ROUND_SIZE = 2560
PROFILED_ROUND = 4000
# Stock fairseq gets whichever of these suits it better.
BATCH_SIZES = (64, 256)
PROFILER = Path(__file__).with_name("profile_round.py")


def lines_of(command: list[str], cwd: Path) -> Iterator[str]:
    program = str(Path(sys.executable).with_name(command[0]))
    with subprocess.Popen(
        [program, *command[1:]],
        cwd=cwd,
        env={**os.environ, "PYTHONUNBUFFERED": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    ) as process:
        line = ""
        for line in process.stdout or []:
            yield line
    if process.returncode:
        sys.exit(f"error: {command[0]} failed: {line.strip().removeprefix('error: ')}")


def run(command: list[str], cwd: Path) -> str:
    return "".join(lines_of(command, cwd))


def tokens_per_second(command: list[str], cwd: Path) -> float:
    """Target tokens, by the clock, from the first logged update to the last."""
    marks = [
        (time.monotonic(), float(record.stats["wpb"]) * 10)
        for record in map(LogLine.parse, lines_of(command, cwd))
        if record and record.logger == "train_inner"
    ]
    return sum(tokens for _, tokens in marks[1:]) / (marks[-1][0] - marks[0][0])


def sentences_per_second(command: str, cwd: Path, lengths: list[float]) -> float:
    """As fairseq-generate reports it. Notes the outputs' mean length, on which it depends."""
    output = run(command.split(), cwd)
    lengths.append(statistics.fmean(len(h.split()) for h in re.findall(r"(?m)^H-.*\t(.*)", output)))
    return float(re.findall(r"\(([\d.]+) sentences/s", output)[-1])


def peak_flops() -> float:
    matrix = torch.randn(1024, 1024, device=best_device())
    seconds = []
    for _ in range(20):
        started = time.perf_counter()
        (matrix @ matrix)[0, 0].item()
        seconds.append(time.perf_counter() - started)
    return 2 * 1024**3 / min(seconds)


def prepare_baseline(run_folder: Path, folder: Path, style: str) -> None:
    for split, name in [("train", "all"), ("test", f"valid.{style}")]:
        for side in ("in", "out"):
            write_lines(folder / f"{split}.{side}", read_lines(run_folder / "corpus" / name))
    flags = "-s in -t out --trainpref train --validpref test --testpref test --destdir bin"
    run(f"fairseq-preprocess {flags} --joined-dictionary --thresholdsrc 5".split(), folder)


def compare(
    name: str, ours: Callable[[], float], stock: Callable[[], float], turns: int
) -> dict[str, float | list[float]]:
    pairs = [(stock(), ours()) for _ in range(turns)]
    ratios = [own / other for other, own in pairs]
    return {
        f"{name}_ratio": statistics.median(ratios),
        f"{name}_range": [min(ratios), max(ratios)],
        f"{name}_ours": statistics.median(own for _, own in pairs),
        f"{name}_stock": statistics.median(other for other, _ in pairs),
    }


def measure(data: Path, folder: Path, work: Path, turns: int) -> dict:
    job = Job(TrainingInput(Source(data)).read(), seed=1, minutes=None)
    *_, denoising, back_translation = edit_stages(job)
    manifest, (source, target, *_) = Manifest.load(folder), job.corpus.styles
    prepare_baseline(folder, work, source)

    limits = f"{TIMED} --max-epoch 0 --save-dir {work}/ours --no-save"
    train = [
        *denoising.command,
        *f"{limits} --max-update {UPDATES} --round-size {ROUND_SIZE}".split(),
    ]
    totals = iter(range(UPDATES, UPDATES * (turns + 1), UPDATES))
    stock = f"fairseq-train bin {LOADER} {BASELINE} {TIMED} --max-update"
    figures = compare(
        "train",
        lambda: tokens_per_second(train, folder),
        lambda: tokens_per_second([*stock.split(), str(next(totals))], work),
        turns,
    )

    generate = f"""
        fairseq-generate bin --user-dir {USER_DIR} --task style_transfer --gen-subset valid
        --path {manifest.checkpoint} --source-style {source} --target-style {target}
        {as_flags(manifest.transfer_options)} --num-workers 0 --batch-size 256
    """
    helpers = f"--classifier {CLASSIFIER} --language-model {LANGUAGE_MODEL}"
    lengths: dict[str, list[float]] = {"ours": [], "stock": []}
    for name, beam, flags in [("greedy", 1, ""), ("beam", 8, helpers)]:
        plain = f"fairseq-generate bin {LOADER} --path checkpoints/checkpoint_last.pt --beam {beam}"
        commands = [f"{plain} --num-workers 0 --batch-size {size}" for size in BATCH_SIZES]
        best = max(commands, key=lambda command: sentences_per_second(command, work, []))
        figures |= compare(
            name,
            partial(
                sentences_per_second, f"{generate} --beam {beam} {flags}", folder, lengths["ours"]
            ),
            partial(sentences_per_second, best, work, lengths["stock"]),
            turns,
        )

    rounds = f"{limits} --max-epoch 2 --max-update 0 --round-size {PROFILED_ROUND}".split()
    output = run(["python", str(PROFILER), *back_translation.command[1:], *rounds], folder)
    profile = json.loads(output.splitlines()[-1])
    peak = peak_flops()
    return figures | {
        **{f"output_length_{side}": statistics.fmean(found) for side, found in lengths.items()},
        "peak_gflops": peak / 1e9,
        "share_of_peak": profile.pop("flops_per_token") * figures["train_ours"] / peak,
        **profile,
        **latency(folder, job.corpus.valid[source][:50], target),
        "threads": torch.get_num_threads(),
        "device": torch.cuda.get_device_name() if torch.cuda.is_available() else "cpu",
    }


def latency(folder: Path, sentences: list[str], style: str) -> dict[str, float]:
    from fairseq_styletx import StyleTransfer

    command = [str(Path(sys.executable).with_name("styletx")), "transfer", "--model", str(folder)]
    started = time.monotonic()
    with subprocess.Popen(
        [*command, "--to", style], stdin=PIPE, stdout=PIPE, stderr=PIPE
    ) as process:
        assert process.stdin and process.stdout
        process.stdin.write(f"{sentences[0]}\n".encode())
        process.stdin.flush()
        process.stdout.readline()
        first = time.monotonic() - started
    model, seconds = StyleTransfer.load(folder), []
    for sentence in sentences:
        started = time.monotonic()
        model.transfer(sentence, style)
        seconds.append(time.monotonic() - started)
    return {"first_output_seconds": first, "warm_sentence_seconds": statistics.median(seconds)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a corpus, as for styletx train")
    parser.add_argument("--run", type=Path, help="a run on it (default: train for five minutes)")
    parser.add_argument("--turns", type=int, default=3, help="default: 3")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        work, data = Path(scratch), args.data.resolve()
        folder = args.run.resolve() if args.run else work / "run"
        if not args.run:
            run(["styletx", "train", str(data), "--out", str(folder), "--minutes", "5"], work)
        figures = measure(data, folder, work, args.turns)
    if args.json:
        print(json.dumps(figures, indent=2))
        return
    rows = [
        [
            title,
            *(figures.pop(f"{name}_{key}") for key in ("ours", "stock", "ratio")),
            "{:.2f} to {:.2f}".format(*figures.pop(f"{name}_range")),
        ]
        for name, title in [
            ("train", "Training, tokens/s"),
            ("greedy", "Greedy, sentences/s"),
            ("beam", "Beam 8, ours reranked"),
        ]
    ]
    print(tabulate(rows, ["", "Ours", "Stock", "Ratio", "Range"], floatfmt=".2f"), end="\n\n")
    for name, value in figures.items():
        print(f"{name}: {value:.3g}" if isinstance(value, float) else f"{name}: {value}")


if __name__ == "__main__":
    run_and_exit(main)
