"""The quality of each epoch's pseudo-parallel data (Li et al., Figure 3)."""

from collections import defaultdict

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from fairseq_styletx.data.corpus import Corpus
from fairseq_styletx.data.sentence import token_ids
from fairseq_styletx.evaluation.inputs import Direction
from fairseq_styletx.evaluation.metrics import Score, with_intervals
from fairseq_styletx.evaluation.panel import Judges
from fairseq_styletx.formats.lines import DEFAULT_ENCODING
from fairseq_styletx.storage.layout import BIN
from fairseq_styletx.storage.pool import Entry, Pool
from fairseq_styletx.tasks.parts.refinement import TOKEN
from reproduction.analysis import Analysis
from reproduction.claims import Claim
from reproduction.recurrence import rounds_of
from reproduction.training import Run

JUDGED_PAIRS = 1000
METRICS = {"accuracy": "Style accuracy (%)", "self_bleu": "BLEU against the source"}
PANELS = {
    "With and without refinement": {
        "full": "refined, style noise",
        "no_refinement": "unrefined, style noise",
        "refinement": "refined, no style noise",
        "classifier": "unrefined, no style noise",
    },
    "Replacing against inserting": {"full": "replacing", "insertion": "inserting"},
}


VARIANTS = list(dict.fromkeys(name for panel in PANELS.values() for name in panel))


def _by_epoch(run: Run, judges: Judges) -> list[dict[str, Score]]:
    corpus, pool = Corpus(run.folder / BIN), Pool(run.folder / "back_translation")
    split, sentence = corpus.split("train"), corpus.vocabulary.sentence

    def score(winners: list[Entry]) -> dict[str, Score]:
        pairs = defaultdict(list)
        for winner in sorted(winners)[:: max(1, len(winners) // JUDGED_PAIRS)]:
            names = corpus.styles[split.style(winner.sentence)], corpus.styles[winner.style]
            rewrite = np.frombuffer(winner.rewrite, TOKEN).tolist()
            pairs[names].append((token_ids(split[winner.sentence]), rewrite))
        measurements = []
        for names, found in pairs.items():
            sources, outputs = ([sentence(pair[side]).text for pair in found] for side in (0, 1))
            direction = Direction(*names, pool.path, sources, [], DEFAULT_ENCODING)
            measurements.append(judges.measure(direction, outputs))
        return with_intervals(measurements)

    return list(map(score, rounds_of(pool)))


def analyse(runs: dict[str, Run], judges: Judges) -> Analysis:
    curves = {name: _by_epoch(runs[f"sedae/{name}"], judges) for name in VARIANTS}
    figure = Figure(figsize=(10, 6), layout="constrained")
    for row, (metric, label) in zip(figure.subplots(2, 2), METRICS.items(), strict=True):
        for axes, (title, panel) in zip(row, PANELS.items(), strict=True):
            for name, legend in panel.items():
                scores = [epoch[metric] for epoch in curves[name]]
                epochs = range(1, len(scores) + 1)
                axes.plot(epochs, [score.value for score in scores], "o-", label=legend)
                lows, highs = zip(*(score.interval for score in scores), strict=True)
                axes.fill_between(epochs, lows, highs, alpha=0.2)
            axes.set(title=title, xlabel="Epoch", ylabel=label)
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            axes.legend(fontsize=8)
    claims = [
        Claim("sedae", text, metric, curves[better][-1][metric] - curves[worse][-1][metric])
        for text, better, worse in [
            ("Refined pseudo-pairs are better", "refinement", "classifier"),
            ("Refined pseudo-pairs are better beside style noise", "full", "no_refinement"),
            ("Replacing makes better pseudo-pairs", "full", "insertion"),
        ]
        for metric in METRICS
    ]
    values = {
        name: [{metric: epoch[metric] for metric in METRICS} for epoch in epochs]
        for name, epochs in curves.items()
    }
    return Analysis("sedae_figure_3", values, figure, claims)
