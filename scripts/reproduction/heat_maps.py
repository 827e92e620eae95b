"""Measured relevance of inputs beside predicted relevance of outputs (Zhou et al., Figure 3)."""

import re
from functools import partial
from statistics import fmean
from typing import NamedTuple

import torch
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure

from fairseq_styletx.data.sentence import Sentence, Words, token_ids, word_starts
from fairseq_styletx.evaluation.inputs import Direction
from fairseq_styletx.rewriters.small.generation.generator import Generator
from fairseq_styletx.rewriters.small.loading import load_small
from fairseq_styletx.rewriters.small.rewriter import SmallRewriter
from fairseq_styletx.rewriters.small.scoring.relevance import squash, word_relevance
from fairseq_styletx.tasks.parts.relevance import RelevanceConfig
from fairseq_styletx.text.styles import other_style
from reproduction.analysis import Analysis
from reproduction.claims import Claim
from reproduction.judging import mean_score
from reproduction.training import LOG, Run

SHOWN_PER_DIRECTION = 4
FONT = {"ha": "center", "va": "center", "family": "monospace", "size": 9}
COLOURS = colormaps["Oranges"]

# Each word and its λ.
Line = list[tuple[str, float]]


class HeatMap(NamedTuple):
    source: Line
    output: Line


def _examples(
    backend: SmallRewriter, scale: float, texts: list[str], own: int, target: int
) -> list[HeatMap]:
    networks = backend.networks
    vocabulary, generator = networks.corpus.vocabulary, Generator(networks.rewriter)
    sentences = [s for s in vocabulary.parse(texts, backend.tokenizer) if s.words]
    sources = [sentence.word_ids for sentence in sentences]
    tokens, targets = list(map(token_ids, sources)), [target] * len(sources)
    outputs = [best.tokens for best, *_ in generator.rewrite(tokens, targets)]

    known = list(map(backend.tokens.seen_words, tokens))
    measured = word_relevance(networks.classifier, known, [own] * len(sources))

    def line(sentence: Sentence, words: Words, values: list[float]) -> Line:
        spell = vocabulary.knowing(sentence.unknown_words).spell
        return list(zip(map(spell, words), values, strict=True))

    examples = []
    forced = generator.force(tokens, outputs, targets)
    for sentence, relevance, (output, predicted) in zip(sentences, measured, forced, strict=True):
        squashed = squash(torch.tensor(relevance), scale, RelevanceConfig.relevance_threshold)
        words = vocabulary.group(output.tokens)
        at_starts = [(predicted or [])[start] for start in word_starts(words)]
        source = line(sentence, sentence.word_ids, squashed.tolist())
        examples.append(HeatMap(source, line(sentence, words, at_starts)))
    return examples


def _draw(examples: list[HeatMap]) -> Figure:
    figure = Figure(figsize=(11, 0.85 * len(examples) + 0.6), layout="constrained")
    axes = figure.subplots()
    for number, example in enumerate(examples):
        for row, line in enumerate([[("in ", 0), *example.source], [("out", 0), *example.output]]):
            left, top = 0, 3 * number + row
            for word, value in line:
                width = len(word) + 1
                axes.barh(top, width, 0.9, left, color=COLOURS(value) if left else "white")
                ink = "grey" if not left else "white" if value > 0.7 else "black"

                axes.text(left + width / 2, top, word, FONT, color=ink, parse_math=False)
                left += width
    axes.invert_yaxis()
    axes.set_axis_off()
    label = "λ: measured for an input, predicted for an output"
    figure.colorbar(ScalarMappable(cmap=COLOURS), ax=axes, label=label)
    return figure


def analyse(run: Run, directions: list[Direction], drawn: list[tuple[int, str]]) -> Analysis:
    """`drawn` has sentences, each after its style, to show in place of the first test ones."""
    backend, log = load_small(run.folder), (run.stage_folders["transfer"] / LOG).read_text("utf-8")
    scale, styles = float(re.findall(r"relevance scale: (\S+)", log)[-1]), backend.styles
    examples = partial(_examples, backend, scale)
    by_direction = [
        examples(d.sources, styles.index(d.source_style), styles.index(d.target_style))
        for d in directions
    ]
    means = []
    for source, output in (example for found in by_direction for example in found):
        old = dict(source)
        new, kept = ([v for word, v in output if (word in old) == side] for side in (False, True))
        means += [(fmean(new), fmean(kept))] if new and kept else []
    shown = [
        example
        for own, text in drawn
        for example in examples([text], own, other_style(own, len(styles), 0))
    ]
    figure = _draw(shown or [e for found in by_direction for e in found[:SHOWN_PER_DIRECTION]])
    if not means:
        return Analysis("wst_figure_3", {"edited_sentences": 0}, figure)
    of_new, of_kept = (mean_score(side) for side in zip(*means, strict=True))
    return Analysis(
        "wst_figure_3",
        {"edited_sentences": len(means), "new_words": of_new, "kept_words": of_kept},
        figure,
        [Claim("wst", "New words are predicted more relevant", "relevance", of_new - of_kept)],
    )
