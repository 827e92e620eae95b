"""Several systems' scores side by side, with a signature of how they were computed."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

import sacrebleu
from tabulate import tabulate

from fairseq_styletx.errors import InputError
from fairseq_styletx.evaluation.inputs import (
    choose_directions,
    read_direction,
    read_training_sentences,
)
from fairseq_styletx.evaluation.metrics import RESAMPLES, Judges, Score, with_intervals
from fairseq_styletx.text.lines import DEFAULT_ENCODING
from fairseq_styletx.text.styles import style_index

# Raised whenever a judge, a metric or the JSON layout changes.
PROTOCOL_VERSION = 1
COPY_SYSTEM = "copy the input"
HEADINGS = {
    "accuracy": "Acc",
    "bleu": "BLEU",
    "g2": "G2",
    "h2": "H2",
    "self_bleu": "self-BLEU",
    "self_g2": "self-G2",
    "wmd": "WMD",
    "perplexity": "PPL",
    "unchanged": "Unchanged",
}


@dataclass(frozen=True)
class Report:
    signature: str
    systems: list[tuple[str, dict[str, Score]]]

    def as_json(self) -> str:
        systems = [
            {
                "system": name,
                **{metric: round(score.value, 4) for metric, score in scores.items()},
                "intervals": {m: [round(x, 4) for x in s.interval] for m, s in scores.items()},
            }
            for name, scores in self.systems
        ]
        report = {"version": PROTOCOL_VERSION, "signature": self.signature, "systems": systems}
        return json.dumps(report, indent=2, ensure_ascii=False)

    def as_table(self) -> str:
        def cell(metric: str, score: Score) -> str:
            return format(score, ".3f" if metric == "wmd" else ".1f")

        rows = [
            {"System": name, **{HEADINGS[m]: cell(m, score) for m, score in scores.items()}}
            for name, scores in self.systems
        ]
        table = tabulate(rows, headers="keys", disable_numparse=True)
        return f"{table}\n\n± is half the width of a 95% bootstrap interval.\n{self.signature}"


def evaluate(
    data: Path,
    systems: list[Path],
    split: str = "test",
    source: str | None = None,
    target: str | None = None,
    parallel: bool = False,
    tokenize: str = "none",
    encoding: str = DEFAULT_ENCODING,
) -> Report:
    training = read_training_sentences(data, encoding)
    styles = list(training)
    source, target = (name and styles[style_index(styles, name)] for name in (source, target))
    chosen = [choose_directions(styles, system, source, target) for system in systems]
    pairs = sorted({pair for pairs in chosen for pair in pairs})
    directions = [read_direction(data, split, *pair, parallel, encoding) for pair in pairs]
    if lacking := [
        d.name for d in directions if not d.references and any(o.references for o in directions)
    ]:
        raise InputError(
            f"{data / 'references'} has nothing for {lacking[0]}; add {lacking[0]}.0, "
            "or evaluate one direction with --from and --to"
        )
    names = [system.resolve().name for system in systems]
    if len(set(names)) < len(names):
        names = list(map(str, systems))
    outputs = [[d.read_outputs(system) for d in directions] for system in systems]

    judges = Judges(training, tokenize)
    scored = [
        (name, with_intervals(list(map(judges.measure, directions, lines))))
        for name, lines in zip(
            [*names, COPY_SYSTEM], [*outputs, [d.sources for d in directions]], strict=True
        )
    ]
    texts = json.dumps([training, [[d.sources, d.references] for d in directions]])
    signature = {
        "protocol": PROTOCOL_VERSION,
        "data": hashlib.sha256(texts.encode()).hexdigest()[:8],
        "split": split,
        "directions": ",".join(d.name for d in directions),
        "refs": ",".join(str(len(d.references)) for d in directions),
        "tok": tokenize,
        "judge": "svm-2gram",
        "lm": "kn-3gram",
        "resamples": RESAMPLES,
        "sacrebleu": sacrebleu.__version__,
    }
    return Report("|".join(f"{key}:{value}" for key, value in signature.items()), scored)
