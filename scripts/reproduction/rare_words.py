"""What style noise does for rare style words (Li et al., Figure 4)."""

from collections import Counter, defaultdict
from statistics import fmean
from typing import NamedTuple

from matplotlib.figure import Figure

from fairseq_styletx.data.corpus import Split
from fairseq_styletx.data.datasets import pad_sentences, shift_right
from fairseq_styletx.data.sentence import WordIds, Words, token_ids
from fairseq_styletx.data.vocabulary import UNK
from fairseq_styletx.evaluation.metrics import Score
from fairseq_styletx.evaluation.panel import Judges
from fairseq_styletx.evaluation.protocols import SVM
from fairseq_styletx.rewriters.small.generation.generator import Generator
from fairseq_styletx.rewriters.small.loading import load_small
from fairseq_styletx.rewriters.small.networks import Networks
from fairseq_styletx.rewriters.small.scoring.lexicon import style_lexicon
from fairseq_styletx.tasks.parts.style_noise import StyleNoiseConfig
from fairseq_styletx.text.styles import other_style
from reproduction.analysis import Analysis
from reproduction.claims import Claim
from reproduction.judging import mean_score
from reproduction.training import Run

VARIANTS = {"refinement": "without style noise", "full": "with style noise"}
SENTENCES_PER_WORD, SHOWN_WORDS, SHOWN_PREDICTIONS = 5, 3, 5


class RareWord(NamedTuple):
    """In each of the sentences it is the only style word. They are to be rewritten into `style`."""

    word: WordIds
    style: int
    sentences: list[Words]


def find_rare_words(split: Split, style_count: int) -> list[RareWord]:
    """The less frequent half of each style's lexicon, the most telling words first."""
    sentences = [split[index] for index in split.for_statistics]
    styles = split.styles[split.for_statistics].tolist()
    lexicon = style_lexicon(sentences, styles, StyleNoiseConfig.lexicon_threshold)
    marked = {word for words in lexicon for word in words}
    counts = Counter(word for words in sentences for word in words)
    alone = defaultdict(list)
    for words, style in zip(sentences, styles, strict=True):
        if len(found := [word for word in words if word in marked]) == 1:
            alone[style, found[0]].append(words)
    rare = []
    for style, words in enumerate(lexicon):
        rarest = set(sorted(words, key=counts.__getitem__)[: len(words) // 2])
        target = other_style(style, style_count, 0)
        rare += [
            RareWord(word, target, alone[style, word][:SENTENCES_PER_WORD])
            for word in words
            if word in rarest and UNK not in word and alone[style, word]
        ]
    return rare


def flip_rate(networks: Networks, rare: list[RareWord], judges: Judges) -> Score:
    """How often the word is gone and the judge finds the new style. Every word weighs the same."""
    vocabulary, generator = networks.corpus.vocabulary, Generator(networks.rewriter)
    rates = []
    for word, style, sentences in rare:
        beams = generator.rewrite(list(map(token_ids, sentences)), [style] * len(sentences))
        outputs = [vocabulary.sentence(best.tokens) for best, *_ in beams]
        verdicts = judges.style[SVM].predict([output.text for output in outputs])
        rates.append(
            fmean(
                100 * (verdict == networks.corpus.styles[style] and word not in output.word_ids)
                for verdict, output in zip(verdicts, outputs, strict=True)
            )
        )
    return mean_score(rates)


def top_predictions(networks: Networks, rare: RareWord) -> dict[str, float]:
    """What the model would write for the word, having copied its shortest sentence up to there."""
    model, words = networks.rewriter, min(rare.sentences, key=len)
    source = pad_sentences([token_ids(words)], model.device)
    place = len(token_ids(words[: words.index(rare.word)]))
    with model.evaluating():
        log_probs = model(source, shift_right(source), source.new_tensor([rare.style])).log_probs
    probabilities, tokens = log_probs[0, place].exp().topk(SHOWN_PREDICTIONS)
    names = map(networks.corpus.vocabulary.__getitem__, tokens.tolist())
    return dict(zip(names, probabilities.tolist(), strict=True))


def analyse(runs: dict[str, Run], judges: Judges) -> Analysis:
    models = {
        label: load_small(runs[f"sedae/{name}"].folder).networks for name, label in VARIANTS.items()
    }
    corpus = models[VARIANTS["full"]].corpus
    rare = find_rare_words(corpus.split("train"), len(corpus.styles))
    if len(rare) < SHOWN_WORDS:
        return Analysis("sedae_figure_4", {"rare_words": len(rare)})
    rates = {label: flip_rate(networks, rare, judges) for label, networks in models.items()}
    figure, examples = Figure(figsize=(10, 6), layout="constrained"), []
    for panel, shown in zip(figure.subfigures(SHOWN_WORDS, squeeze=False).flat, rare, strict=False):
        word = corpus.vocabulary.spell(shown.word)
        predictions = {
            label: top_predictions(networks, shown) for label, networks in models.items()
        }
        examples.append({"word": word, **predictions})
        panel.suptitle(f'"{word}", into {corpus.styles[shown.style]}', parse_math=False)
        for axes, (label, top) in zip(panel.subplots(1, 2), predictions.items(), strict=True):
            axes.bar(range(len(top)), list(top.values()))
            axes.set_xticks(range(len(top)), list(top), parse_math=False)
            axes.set(title=label, ylabel="Probability", ylim=(0, 1))
    without, with_noise = rates.values()
    return Analysis(
        "sedae_figure_4",
        {"rare_words": len(rare), "flip_rate": rates, "examples": examples},
        figure,
        [Claim("sedae", "Style noise flips more rare words", "flip_rate", with_noise - without)],
    )
