"""Our checked rewrites of typed texts, timed against llama.cpp's unchecked ones."""

import sys
import time
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from random import Random

from fairseq_styletx import StyleTransfer
from fairseq_styletx.rewriters.pretrained.onnx.network import EngineNetwork
from fairseq_styletx.rewriters.pretrained.search import Task
from fairseq_styletx.storage.finding import SHIPPED
from ready.tables import read_table
from serving.gguf_file import write_gguf
from serving.peaks import shares_of_peaks
from serving.peer import peer
from serving.timing import timed

# Neither the ready model's examples nor the check's data have any of these.
TEXTS = Path(__file__).parents[2] / "pairs/texts/unpaired.tsv"
TARGETS = {"informal": "formal", "negative": "positive", "rude": "polite"}

ByStyle = Mapping[str, Sequence[str]]


def typed_texts(count: int) -> dict[str, list[str]]:
    rows = read_table(TEXTS)
    return {
        to: Random(0).sample([r["text"] for r in rows if r["style"] == own], count // len(TARGETS))
        for own, to in TARGETS.items()
    }


def _our_seconds(model: StyleTransfer, texts: ByStyle, singles: int) -> tuple[float, float]:
    batch = single = 0.0
    for to, own in texts.items():
        model.transfer("It was bad.", to)
        batch += timed(partial(model.transfer, own, to))
        single += sum(timed(partial(model.transfer, text, to)) for text in own[:singles])
    return batch, single


def against_peer(
    name: str, server: Path | None, work: Path, count: int, singles: int, slots: Sequence[int]
) -> dict[str, float]:
    """The peer's batch counts with whichever number of `slots` is fastest."""
    file, texts, singles = work / f"{name}.gguf", typed_texts(count), singles // len(TARGETS)
    if not file.exists():
        write_gguf(SHIPPED[name], file)
    network = EngineNetwork(SHIPPED[name])
    prompts, shares = network.prompts, shares_of_peaks(network)
    del network
    model = StyleTransfer.load(name, backend="engine")
    batch, single = _our_seconds(model, texts, singles)
    print(f"Ours: {single:.1f} s one at a time, and {batch:.1f} s in batches", file=sys.stderr)

    def peer_seconds(slots: int, most: int | None = None) -> float:
        seconds = 0.0
        with peer(server, file, slots) as other:
            for to, own in texts.items():
                tasks = [Task.of(prompts.prompt(t, to), prompts.tokens(t)) for t in own[:most]]
                other.rewrite([(prompts.beginning(to), 1)])
                started = time.perf_counter()
                rewrites = other.rewrite([(task.prompt, task.limit) for task in tasks])
                seconds += time.perf_counter() - started
                print(f"llama.cpp, to {to}: {own[0]} -> {rewrites[0]}", file=sys.stderr)
        print(f"llama.cpp, with {slots} slots: {seconds:.1f} s", file=sys.stderr)
        return seconds

    peer_single, peer_batch = peer_seconds(1, singles), min(map(peer_seconds, slots))
    return {
        "peer_batch_ratio": peer_batch / batch,
        "peer_latency_ratio": peer_single / single,
        "typed_batch_seconds_per_text": batch / sum(map(len, texts.values())),
        "typed_seconds_per_single_text": single / (singles * len(texts)),
        **shares,
    }
