"""Check that cutting and checking a text takes time linear in its length, whatever is in it.

Each line repeats one pattern. It is rewritten at the longest length allowed and at a quarter of
that, so a ratio of 4 is linear and one of 16 quadratic. Without --model, a proposer that swaps one
word stands in for a model, so that the time is all the text's. The last row compares keeping
1,000 words with keeping one.
"""

import argparse
import logging
import time
from collections.abc import Callable, Sequence

from tabulate import tabulate

from exiting import run_and_exit
from fairseq_styletx.formats.lines import MAX_LINE_LENGTH
from fairseq_styletx.pipeline.options import RewriteOptions
from fairseq_styletx.pipeline.pipeline import Pipeline
from fairseq_styletx.pipeline.reading import Reader
from fairseq_styletx.pipeline.reranking import Reranker

PATTERNS = [
    *[".", ". ", " ", "a", "a.", "1,", "$1", "a@", "http://", "&amp;", "难", "\x1b["],
    *["<a ", "<!--", "[a](", "{{", "` ", "**a ", "> ", "bad\t", "bad\n", "It was bad. "],
]
TextRewriter = Callable[[str, Sequence[str]], object]


def swap_a_word(text: str, keep: Sequence[str]) -> object:
    ranker = Reranker([lambda asked: [[r.text.replace("bad", "good")] for r in asked]], [], {})
    return Pipeline(ranker, None, RewriteOptions(keep=keep), Reader(50)).rewrite([text], "positive")


def rewriter_of(name: str) -> TextRewriter:
    from fairseq_styletx import StyleTransfer

    model = StyleTransfer.load(name)
    return lambda text, keep: model.transfer(text, model.styles[-1], keep=keep)


def seconds(rewrite: TextRewriter, pattern: str, length: int, keep: Sequence[str] = ()) -> float:
    text = f"So bad {pattern * length}"[: length - 3] + " x."
    start = time.process_time()
    rewrite(text, keep)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=PATTERNS)
    parser.add_argument("--model", help="a model to rewrite with, such as small")
    parser.add_argument("--length", type=int, default=MAX_LINE_LENGTH)
    args = parser.parse_args()

    logging.disable(logging.WARNING)
    rewrite = rewriter_of(args.model) if args.model else swap_a_word
    seconds(rewrite, "\n- bad", 100)  # Loads what is loaded on first use.
    times = {
        repr(pattern): [seconds(rewrite, pattern, n) for n in (args.length // 4, args.length)]
        for pattern in args.patterns
    }
    times["keep"] = [
        seconds(rewrite, "It was bad. ", args.length // 10, [f"word{n}" for n in range(count)])
        for count in (1, 1000)
    ]
    rows = [(name, short, long, long / short) for name, (short, long) in times.items()]
    print(tabulate(rows, ["Pattern", "Seconds", "Seconds", "Ratio"], floatfmt=".2f"))


if __name__ == "__main__":
    run_and_exit(main)
