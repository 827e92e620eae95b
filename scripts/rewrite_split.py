"""Rewrite a corpus's test sentences into every other style, for `styletx evaluate`."""

import argparse
from itertools import permutations
from pathlib import Path

from exiting import run_and_exit
from fairseq_styletx import StyleTransfer
from fairseq_styletx.formats.corpus.folder import style_files
from fairseq_styletx.formats.lines import read_lines, write_lines
from fairseq_styletx.pipeline.options import DEFAULT_STRENGTH


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", help="a model's folder, ready or small")
    parser.add_argument("data", type=Path, help="a folder of test.<style> files")
    parser.add_argument("out", type=Path, help="the folder to write <from>-<to> files into")
    parser.add_argument("--split", default="test")
    parser.add_argument("--strength", type=float, default=DEFAULT_STRENGTH)
    parser.add_argument("--no-rerank", action="store_true")
    parser.add_argument("--teacher", action="store_true")
    parser.add_argument("--backend", default="auto")
    args = parser.parse_args()

    model = StyleTransfer.load(args.run, teacher=args.teacher, backend=args.backend)
    files = style_files(args.data, args.split)
    for source, target in permutations(files, 2):
        results = model.transfer(
            read_lines(files[source]),
            target,
            source=source,
            strength=args.strength,
            rerank=not args.no_rerank,
        )
        write_lines(args.out / f"{source}-{target}", [result.text for result in results])


if __name__ == "__main__":
    run_and_exit(main)
