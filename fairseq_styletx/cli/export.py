"""Copy a trained model for sharing, and list the words in it that look personal."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from fairseq_styletx.storage.adapter import is_adapter
from fairseq_styletx.storage.finding import find_model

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


def run(args: Namespace) -> None:
    from fairseq_styletx.training.export import export, personal_vocabulary, steering_words

    model = find_model(args.model)
    export(model, args.out, args.steering)
    if is_adapter(args.out):
        holds = "an adapter's weights, its styles' names, and the name or path of its backbone"
        if words := steering_words(args.out):
            holds += f"; and in steering.json {len(words):,} of the training text's words"
        print(f"{args.out} holds {holds}. {WEIGHTS_REMEMBER}", file=sys.stderr)
        return
    entries = personal_vocabulary(model)
    for kind, text in entries:
        print(kind, text, sep="\t", flush=True)
    print(
        f"{args.out} holds weights, the run's settings, and the training text's words or pieces "
        f"of words with their counts. {WEIGHTS_REMEMBER}\n"
        f"Entries that look personal: {len(entries):,}. Others may be too; to be rid of one, take "
        "it out of the text and train again.",
        file=sys.stderr,
    )
