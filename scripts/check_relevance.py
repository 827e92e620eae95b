"""Check a run's classifier, and that the words it finds relevant are the ones it relies on.

For each validation sentence, the probability of its own style is measured after deleting its most
relevant word, and after deleting a random one.
"""

import argparse
from pathlib import Path
from random import Random

import numpy as np

from fairseq_styletx.data.sentence import Words, token_ids
from fairseq_styletx.formats.corpus.folder import style_files
from fairseq_styletx.formats.lines import read_lines
from fairseq_styletx.rewriters.small.loading import load_small
from fairseq_styletx.rewriters.small.scoring.relevance import word_relevance
from fairseq_styletx.text.styles import style_index


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="a folder made by styletx train")
    parser.add_argument("data", type=Path, help="a folder of valid.<style> files")
    args = parser.parse_args()

    backend = load_small(args.run)
    tokens, classifier = backend.tokens, backend.networks.classifier
    sentences, styles = [], []
    for style, path in style_files(args.data, "valid").items():
        for sentence in tokens.vocabulary.parse(filter(str.strip, read_lines(path))):
            sentences.append(tokens.seen_words(sentence.ids))
            styles.append(style_index(backend.styles, style))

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
    main()
