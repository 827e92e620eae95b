"""Check a run's classifier, and that the words it finds relevant are the ones it relies on.

For each validation sentence, the probability of its own style is measured after deleting its most
relevant word, and after deleting a random one.
"""

import argparse
from pathlib import Path
from random import Random

import numpy as np

from exiting import run_and_exit
from fairseq_styletx.data.corpus import Corpus
from fairseq_styletx.data.sentence import Words, token_ids
from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.corpus.folder import style_files
from fairseq_styletx.formats.lines import read_lines
from fairseq_styletx.models.base import load_frozen
from fairseq_styletx.models.text_cnn import TextCnn
from fairseq_styletx.rewriters.small.scoring.relevance import word_relevance
from fairseq_styletx.rewriters.small.tokens import Tokens
from fairseq_styletx.storage.layout import BIN, CLASSIFIER
from fairseq_styletx.storage.stock import run_of
from fairseq_styletx.text.styles import style_index


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="a run, also of the stock commands")
    parser.add_argument("data", type=Path, help="a folder of valid.<style> files")
    args = parser.parse_args()

    # A stock run may have several rewriters or none, but only its classifier is needed.
    run = run_of(args.run) if any(args.run.glob("checkpoint*.pt")) else args.run
    corpus = Corpus(run / BIN)
    tokens = Tokens(corpus.vocabulary, corpus.styles)
    classifier = load_frozen(run / CLASSIFIER, TextCnn, corpus)
    sentences, styles = [], []
    for style, path in style_files(args.data, "valid").items():
        for sentence in tokens.vocabulary.parse(filter(str.strip, read_lines(path))):
            sentences.append(tokens.seen_words(sentence.ids))
            styles.append(style_index(corpus.styles, style))

    if not sentences:
        raise InputError(f"{args.data} has no validation sentences; add valid.<style> files")

    def probabilities(batch: list[Words]) -> np.ndarray:
        return classifier.log_probs(list(map(token_ids, batch))).exp().numpy()

    def drop_without(places: list[int]) -> float:
        shorter = [words[:p] + words[p + 1 :] for words, p in zip(sentences, places, strict=True)]
        return (whole - probabilities(shorter))[range(len(styles)), styles].mean()

    whole, rng = probabilities(sentences), Random(0)
    relevant = drop_without(
        [int(r.argmax()) for r in word_relevance(classifier, sentences, styles)]
    )
    random = drop_without([rng.randrange(len(words)) for words in sentences])
    print(f"accuracy on {len(styles)} sentences: {np.mean(whole.argmax(1) == styles):.1%}")
    print(f"probability lost without the most relevant word: {relevant:.3f}")
    print(f"probability lost without a random word: {random:.3f}")
    print(f"ratio: {relevant / random:.1f}")


if __name__ == "__main__":
    run_and_exit(main)
