"""Copy a trained model for sharing, without the words that are rare or look personal."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from fairseq_styletx.storage import check
from fairseq_styletx.storage.adapter import is_adapter
from fairseq_styletx.storage.finding import find_model
from fairseq_styletx.storage.steering import load_steering

WEIGHTS_REMEMBER = "No sentence is stored as text, but weights can give back what they learnt from."


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="RUN", help="a trained run, or a shipped model")
    parser.add_argument("--out", metavar="FOLDER", type=Path, required=True, help="where to write")
    parser.add_argument(
        "--steering",
        metavar="DATA",
        type=Path,
        help="for a checkpoint, the data that prepare wrote",
    )
    parser.add_argument(
        "--keep-private", action="store_true", help="keep the rare and personal-looking words too"
    )


def run(args: Namespace) -> None:
    from fairseq_styletx.training.export import export

    left_out = export(find_model(args.model), args.out, args.steering, args.keep_private)
    if (args.out / check.FILE_NAME).exists():
        print(f"Set STYLETX_CHECK={args.out} to use it. {WEIGHTS_REMEMBER}", file=sys.stderr)
        return
    holds = "weights, the run's settings, and the training text's words with their counts"
    if is_adapter(args.out):
        holds = "an adapter's weights, its styles' names, and the name or path of its backbone"
        if words := {word for own in load_steering(args.out).values() for word in own.words}:
            holds += f"; and in steering.json {len(words):,} of the training text's words"
    print(
        f"{args.out} holds {holds}. {WEIGHTS_REMEMBER}\n"
        f"Rare or personal-looking words left out: {left_out:,}.",
        file=sys.stderr,
    )
