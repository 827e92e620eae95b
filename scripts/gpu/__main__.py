"""Try everything on a GPU and write one report, or train a paper there in slices."""

import argparse
import fcntl
import math
import sys
import time
from pathlib import Path

from fairseq_styletx.errors import InputError, explain
from gpu import pack, papers, report
from gpu.corpus import styles_of
from gpu.environment import packed_data, variables
from gpu.packing import make_pack
from gpu.steps import Runner

# Of a time limit, for stopping the steps and writing the files.
CLOSING_SECONDS = 10


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("gpu_report.sh", description=__doc__, allow_abbrev=False)
    mode, add = parser.add_mutually_exclusive_group().add_argument, parser.add_argument
    mode("--pack", action="store_true", help="gather what a machine with no network lacks")
    mode("--only", nargs="+", choices=report.NAMES, help="the report's steps (default: all)")
    mode(
        "--paper",
        nargs="+",
        choices=papers.NAMES,
        help="train a slice at full size; flags after -- go to its scripts in examples/",
    )
    add("--data", type=Path, help="train.<style>, valid.<style>, test.<style> (default: packed)")
    add("--minutes", type=float, default=9, help="end within this time (default: 9)")
    add(
        "--work", type=Path, default=pack.ROOT / "runs/gpu", help="what is kept (default: runs/gpu)"
    )
    add("--out", type=Path, help="folder for the report (default: that of --work)")
    end = arguments.index("--") if "--" in arguments else len(arguments)
    args = parser.parse_args(arguments[:end])
    args.flags = arguments[end + 1 :]
    if args.flags and not args.paper:
        raise InputError("flags after -- are for training a paper; add --paper, or leave them out")
    if not 1 <= args.minutes < math.inf:
        raise InputError("--minutes must be a number of at least 1")
    return args


def main(args: argparse.Namespace) -> bool:
    """Whether all went well."""
    deadline = time.monotonic() + 60 * args.minutes - CLOSING_SECONDS
    data = args.data and args.data.resolve()
    if args.pack:
        make_pack(data)
        return True
    if data:
        styles_of(data)
    work, out = args.work.resolve(), (args.out or args.work).resolve()
    for folder in (work, out):
        folder.mkdir(parents=True, exist_ok=True)
    with (work / ".lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{work} is in use; wait, or give another --work") from None
        data = data or packed_data(work)
        if args.paper and not data:
            raise InputError("--paper needs a corpus; give --data, here or to --pack")
        runner = Runner(variables(work))
        runner.stop_on_signals()
        if args.paper and data:
            return papers.train_slice(runner, args.paper, data, args.flags, work, out, deadline)
        return report.write_report(runner, args.only or report.NAMES, data, work, out, deadline)


if __name__ == "__main__":
    try:
        sys.exit(0 if main(parse(sys.argv[1:])) else 1)
    except (InputError, OSError) as error:
        sys.exit(f"error: {explain(error)}")
    except KeyboardInterrupt:
        sys.exit(130)
