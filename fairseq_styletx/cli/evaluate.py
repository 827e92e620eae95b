"""Score any systems' rewrites, beside copying the input."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from fairseq_styletx.cli.arguments import add_encoding


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "data",
        metavar="DATA",
        type=Path,
        help="folder of train.<style>, test.<style> and optional references/<from>-<to>.<n>",
    )
    parser.add_argument(
        "systems",
        metavar="OUTPUTS",
        type=Path,
        nargs="+",
        help="for each system, a folder of <from>-<to> files, or one file with --from and --to",
    )
    parser.add_argument(
        "--from", dest="source", metavar="STYLE", help="only rewrites of this style"
    )
    parser.add_argument(
        "--to", dest="target", metavar="STYLE", help="only rewrites into this style"
    )
    parser.add_argument("--split", choices=["test", "valid"], default="test", help="default: test")
    parser.add_argument(
        "--parallel", action="store_true", help="the styles' files are each other's references"
    )
    parser.add_argument(
        "--tokenize",
        choices=["none", "13a", "intl", "zh", "char"],
        default="none",
        help="sacrebleu's tokeniser; the default, none, suits tokenised text",
    )
    add_encoding(parser)
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")


def run(args: Namespace) -> None:
    from fairseq_styletx.evaluation.report import evaluate

    report = evaluate(
        args.data,
        args.systems,
        args.split,
        args.source,
        args.target,
        args.parallel,
        args.tokenize,
        args.encoding,
    )
    print(report.as_json() if args.json else report.as_table())
