"""Scoring a benchmark's systems under one protocol."""

import functools
from collections.abc import Callable
from pathlib import Path

import numpy as np
import sacrebleu
from tqdm import tqdm

from fairseq_styletx.evaluation.benchmark import Benchmark, from_folder
from fairseq_styletx.evaluation.cache import Cache, digest
from fairseq_styletx.evaluation.inputs import Direction, choose_tokenizer
from fairseq_styletx.evaluation.metrics import RESAMPLES, Measurements, with_intervals
from fairseq_styletx.evaluation.panel import Judges
from fairseq_styletx.evaluation.presentation import Report
from fairseq_styletx.evaluation.protocols import PROTOCOL_VERSION, Protocol
from fairseq_styletx.formats.lines import DEFAULT_ENCODING

COPY_SYSTEM = "copy the input"


def _versioned(protocol: Protocol) -> Callable[[str | None], str]:
    revisions = {}
    if protocol.pretrained:
        from fairseq_styletx.evaluation.pretrained import revision

        revisions = {name: f"@{revision(name)}" for name in protocol.pretrained}
    return lambda name: name + revisions.get(name, "") if name else ""


def _signature(benchmark: Benchmark, protocol: Protocol, tokenize: str) -> str:
    directions, versioned = benchmark.directions, _versioned(protocol)
    has_references = bool(directions[0].references)
    by_perplexity = "ppl-ratio" if protocol.embedder and protocol.language_model else ""
    fields = {
        "protocol": PROTOCOL_VERSION,
        "data": digest([benchmark.training, [[d.sources, d.references] for d in directions]])[:8],
        "split": benchmark.split,
        "directions": ",".join(d.name for d in directions),
        "refs": ",".join(str(len(d.references)) for d in directions),
        "tok": tokenize,
        "chrf": "c6-w0-b2" if has_references else "",
        "judge": "+".join(map(versioned, protocol.style_judges)),
        "labels": ",".join(map("=".join, protocol.labels)),
        "lm": versioned(protocol.language_model),
        "sim": versioned(protocol.embedder),
        "flu": versioned(protocol.fluency_judge) or by_perplexity,
        "resamples": RESAMPLES,
        "sacrebleu": sacrebleu.__version__,
    }
    return "|".join(f"{key}:{value}" for key, value in fields.items() if value)


def compare(
    benchmark: Benchmark, protocol: Protocol, tokenize: str | None, cache_folder: Path | None = None
) -> Report:
    """The last system is the input, copied. No judge is built if the cache has everything."""
    directions = benchmark.directions
    tokenizer = tokenize or choose_tokenizer([line for d in directions for line in d.sources])
    signature = _signature(benchmark, protocol, tokenizer)
    cache = Cache(cache_folder, signature)

    @functools.cache
    def judges() -> Judges:
        return Judges(benchmark.training, tokenizer, protocol, directions, cache)

    def measure(direction: Direction, outputs: list[str]) -> Measurements:
        def compute() -> dict[str, list]:
            return {k: rows.tolist() for k, rows in judges().measure(direction, outputs).items()}

        found = cache.get([direction.name, outputs], compute)
        return {name: np.array(rows) for name, rows in found.items()}

    held_out = cache.get(benchmark.held_out, lambda: judges().held_out_accuracy(benchmark.held_out))
    systems = [*benchmark.systems, (COPY_SYSTEM, [d.sources for d in directions])]
    scored = [
        (name, with_intervals(list(map(measure, directions, outputs))))
        for name, outputs in tqdm(systems, unit="system", leave=False, disable=None)
    ]
    return Report(signature, scored, held_out)


def evaluate(
    data: Path,
    systems: list[Path],
    split: str = "test",
    source: str | None = None,
    target: str | None = None,
    parallel: bool = False,
    tokenize: str | None = None,
    encoding: str = DEFAULT_ENCODING,
) -> Report:
    """Compare the systems with judges trained on `data`."""
    benchmark = from_folder(data, systems, split, source, target, parallel, encoding)
    return compare(benchmark, Protocol(), tokenize)
