"""List the converted models and unfinished jobs that are kept on disk, or remove them."""

from argparse import ArgumentParser, Namespace

from fairseq_styletx.cli.arguments import number
from fairseq_styletx.rewriters.pretrained.onnx.layout import FORMAT_VERSION
from fairseq_styletx.storage import cache
from fairseq_styletx.storage.hub import cache_folder

USUAL_DAYS = 30


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--prune",
        metavar="DAYS",
        type=number(float, 0),
        nargs="?",
        const=USUAL_DAYS,
        help="remove what is out of date, or has not been used for so long (default: %(const)s)",
    )


def run(args: Namespace) -> None:
    found, kept = cache.entries(), 0
    stale = cache.out_of_date(found, FORMAT_VERSION)
    for entry in found:
        size, days = entry.size, entry.unused_days
        is_gone = (
            args.prune is not None and (entry in stale or days >= args.prune) and entry.remove()
        )
        kept += 0 if is_gone else size
        state = "removed" if is_gone else "out of date" if entry in stale else "kept"
        print(f"{size / 1e6:7,.0f} MB  {days:3.0f} days unused  {state:11}  {entry.description}")
    print(f"{kept / 1e6:7,.0f} MB in {cache_folder()}. For the downloads, see: hf cache --help")
