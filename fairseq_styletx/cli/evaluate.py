"""Score any systems' rewrites, beside copying the input."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import replace
from pathlib import Path

from fairseq_styletx.cli.arguments import add_encoding
from fairseq_styletx.errors import InputError
from fairseq_styletx.evaluation import benchmark
from fairseq_styletx.evaluation.benchmark import Benchmark
from fairseq_styletx.evaluation.groups import RunGroup, check_groups, place_groups
from fairseq_styletx.evaluation.protocols import (
    DEFAULT_PROTOCOL,
    HEADINGS,
    PROTOCOLS,
    TRAINED_JUDGES,
    TRIGRAM,
    Protocol,
    left_out,
)


def _label(text: str) -> tuple[str, str]:
    label, _, meaning = text.rpartition("=")
    if not (label and meaning):
        raise ArgumentTypeError(f"{text!r} is not LABEL=STYLE, like LABEL_1=formal")
    return label, meaning


def _metrics(text: str) -> list[str]:
    known = {name.lower(): key for key, heading in HEADINGS.items() for name in (key, heading)}
    names = [name.strip().lower() for name in text.split(",")]
    if unknown := [name for name in names if name not in known]:
        raise ArgumentTypeError(f"{unknown[0]!r} is not one of {', '.join(HEADINGS.values())}")
    return [known[name] for name in names]


def _add_texts(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "data",
        metavar="DATA",
        type=Path,
        help="folder of train.<style>, test.<style> and optional references/<from>-<to>.<n>; "
        "leave it out with --source",
    ).required = False
    # With --source, the only path may be in `data`. nargs="*" would forbid flags between the two.
    add(
        "systems",
        metavar="OUTPUTS",
        type=Path,
        nargs="+",
        default=[],
        help="for each system, a folder of <from>-<to> files, or one file with --from and --to",
    ).required = False
    add(
        "--group",
        metavar=("NAME", "OUTPUTS"),
        nargs="+",
        action="append",
        default=[],
        help="one method's runs with several seeds; repeat it to test each against the first",
    )
    add("--source", dest="sources", metavar="FILE", type=Path, help="the texts that were rewritten")
    add(
        "--references",
        metavar="FILE",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        help="people's rewrites of --source",
    )
    add("--from", dest="source", metavar="STYLE", help="only rewrites of this style")
    add("--to", dest="target", metavar="STYLE", help="only rewrites into this style")
    add("--split", choices=["test", "valid"], help="default: test")
    add("--parallel", action="store_true", help="the styles' files are each other's references")
    add(
        "--tokenize",
        choices=["none", "13a", "intl", "zh", "char"],
        help="sacrebleu's tokeniser (default: none, or char for scripts without spaces)",
    )
    add_encoding(parser)


def _add_judges(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("judges", "MODEL is a Hugging Face name or folder").add_argument
    add(
        "--protocol",
        choices=PROTOCOLS,
        default=DEFAULT_PROTOCOL,
        help="a set of judges, which the next flags override (default: %(default)s)",
    )
    add(
        "--judge",
        metavar="MODEL",
        action="append",
        default=[],
        help=f"of style: a classifier, or {', '.join(TRAINED_JUDGES)}; repeat it to average",
    )
    add("--language-model", metavar="MODEL", help=f"a left-to-right one, or {TRIGRAM}")
    add("--embedder", metavar="MODEL", help="of sentences, for similarity to the source")
    add("--fluency-judge", metavar="MODEL", help="a classifier with the label acceptable")
    add(
        "--label",
        metavar="LABEL=STYLE",
        type=_label,
        action="append",
        default=[],
        help="what a classifier's label means; repeatable",
    )


def add_arguments(parser: ArgumentParser) -> None:
    _add_texts(parser)
    _add_judges(parser)
    add = parser.add_argument
    add("--metrics", metavar="A,B", type=_metrics, help="show only these columns")
    add("--paired", action="store_true", help="test each system's difference from the first")
    add("--cache", metavar="FOLDER", type=Path, help="keep each system's measurements here")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--json", action="store_true", help="print JSON instead of a table")
    add("--markdown", action="store_true", help="print the table as Markdown")


def _protocol(args: Namespace) -> Protocol:
    named = PROTOCOLS[args.protocol]
    return Protocol(
        style_judges=tuple(dict.fromkeys(args.judge)) or named.style_judges,
        language_model=args.language_model or named.language_model,
        embedder=args.embedder or named.embedder,
        fluency_judge=args.fluency_judge or named.fluency_judge,
        labels=tuple(args.label),
    )


def _systems(args: Namespace) -> tuple[list[Path], list[RunGroup]]:
    first = [args.data] if args.sources and args.data else []
    systems, groups = place_groups([*first, *args.systems], args.group)
    if not (systems and (args.sources or args.data)):
        found = f"{args.data} is the only path" if args.data else "a path is missing"
        raise InputError(f"{found}; give DATA and OUTPUTS, or OUTPUTS and --source FILE")
    return systems, groups


def _read(args: Namespace, systems: list[Path], protocol: Protocol) -> Benchmark:
    styles = args.source, args.target
    if args.sources:
        if args.parallel or args.split:
            raise InputError("--split and --parallel choose files in DATA; drop them or --source")
        if protocol.pretrained_judges and not all(styles):
            raise InputError("the style judge needs the direction; add --from and --to")
        return benchmark.from_files(args.sources, args.references, systems, *styles, args.encoding)
    if args.references:
        raise InputError("--references goes with --source; add it, or put them in DATA/references")
    split = args.split or "test"
    return benchmark.from_folder(args.data, systems, split, *styles, args.parallel, args.encoding)


def run(args: Namespace) -> None:
    asked = _protocol(args)
    systems, groups = _systems(args)
    texts = _read(args, systems, asked)
    check_groups(groups, texts)
    protocol = asked if texts.training else asked.without_training()
    lacking = left_out(protocol, bool(texts.training), bool(texts.directions[0].references))
    if impossible := [metric for metric in args.metrics or [] if metric in lacking]:
        raise InputError(
            f"{HEADINGS[impossible[0]]} needs {lacking[impossible[0]]}; "
            "add that, or take it out of --metrics"
        )
    if args.cache:
        args.cache.mkdir(parents=True, exist_ok=True)

    # Imported only now, so that mistakes are reported at once.
    from fairseq_styletx.evaluation.report import compare

    report = compare(texts, protocol, args.tokenize, args.cache)
    if args.metrics:
        report, lacking = report.only(args.metrics), {}
    if protocol.style_judges:
        lacking |= {
            name: "DATA" for name in asked.style_judges if name not in protocol.style_judges
        }
    report = replace(report.paired() if args.paired else report, left_out=lacking, groups=groups)
    print(report.as_json() if args.json else report.as_table(args.markdown))
