"""List the styles that a model offers."""

from argparse import ArgumentParser, Namespace

from fairseq_styletx.cli import arguments


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_model(parser)


def run(args: Namespace) -> None:
    from fairseq_styletx.storage.finding import find_model, styles_of

    print(*styles_of(find_model(args.model)), sep="\n")
