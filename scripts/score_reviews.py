"""Flip a CSV's negative and positive reviews, and judge them with DistilBERT SST-2.

The CSV has the columns text and label.
"""

import argparse
from pathlib import Path
from statistics import fmean

from sacrebleu import corpus_bleu
from transformers import pipeline

from exiting import run_and_exit
from fairseq_styletx import StyleTransfer
from fairseq_styletx.formats.corpus.source import Source

JUDGE = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
OPPOSITES = {"negative": "positive", "positive": "negative"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="a run, or a model's folder in a stock one")
    parser.add_argument("table", type=Path)
    args = parser.parse_args()

    model, judge = StyleTransfer.load(args.run), pipeline("text-classification", JUDGE)
    sources, outputs, reached = [], [], []
    for style, texts in Source(args.table, styles=tuple(OPPOSITES)).read().train.items():
        rewrites = [result.text for result in model.transfer(texts, OPPOSITES[style])]
        verdicts = judge(sorted(rewrites, key=len), batch_size=16, truncation=True)
        hits = [verdict["label"].lower() == OPPOSITES[style] for verdict in verdicts]
        print(f"{style} to {OPPOSITES[style]}: {fmean(hits):.1%} of {len(hits)}")
        sources += texts
        outputs += rewrites
        reached += hits
    bleu = corpus_bleu(outputs, [sources]).score
    print(f"all: {fmean(reached):.1%}, with BLEU {bleu:.1f} against the source")


if __name__ == "__main__":
    run_and_exit(main)
