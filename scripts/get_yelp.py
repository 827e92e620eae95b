"""Download the Yelp data and published outputs, in the layout that `styletx evaluate` reads."""

import sys
from argparse import Namespace
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from fairseq_styletx.cli.main import Parser, run_politely
from fairseq_styletx.errors import InputError
from fairseq_styletx.storage.files import replacing

GITHUB = "https://raw.githubusercontent.com"
SHEN = "shentianxiao/language-style-transfer/master/data/yelp"
LUO = "luofuli/DualRL/master"
TIMEOUT_SECONDS = 60

# The repositories number the styles in this order.
STYLES = ["negative", "positive"]
REFERENCES = 4
PEERS = {
    "CrossAlign": "CrossAlignment_Shen",
    "DelRetri": "DeleteRetrieve_Li",
    "DualRL": "DualRL",
    "Unpaired": "UnpairedRL_Xu",
    "UnsuperMT": "UnsuperMT_Zhang",
}


def download(url: str) -> list[str]:
    try:
        with urlopen(url, timeout=TIMEOUT_SECONDS) as response:
            content = response.read()
    except (OSError, ValueError, HTTPException) as error:
        raise InputError(
            f"cannot download {url} ({error}); check the connection, or give a --mirror"
        ) from None
    # As bytes, lines end only at CR and LF. One stray byte should not cost the whole corpus.
    lines = [" ".join(line.decode("utf-8-sig", "replace").split()) for line in content.splitlines()]
    if not any(lines):
        raise InputError(f"{url} is empty; try again, or give a --mirror")
    return lines


def download_evaluation_files(mirror: str) -> dict[str, list[str]]:
    files = {}
    for number, style in enumerate(STYLES):
        direction = f"{style}-{STYLES[1 - number]}"
        files[f"valid.{style}"] = download(f"{mirror}/{LUO}/data/yelp/dev.{number}")
        files[f"test.{style}"] = sources = download(f"{mirror}/{LUO}/data/yelp/test.{number}")
        aligned = {
            f"references/{direction}.{n}": f"references/yelp/reference{n}.{number}"
            for n in range(REFERENCES)
        } | {
            f"outputs/{name}/{direction}": f"outputs/yelp/{folder}/test.{number}.tsf"
            for name, folder in PEERS.items()
        }
        for name, path in aligned.items():
            files[name] = download(url := f"{mirror}/{LUO}/{path}")
            if len(files[name]) != len(sources):
                raise InputError(
                    f"{url} has {len(files[name])} lines for {len(sources)} test sentences; "
                    "try again, or give a --mirror"
                )
    return files


def download_training_files(mirror: str, held_out: set[str]) -> dict[str, list[str]]:
    """Shen et al.'s development and test parts, without repeats or sentences of both styles."""
    urls = (
        [f"{mirror}/{SHEN}/sentiment.{part}.{number}" for part in ("dev", "test")]
        for number in range(len(STYLES))
    )
    styles = [dict.fromkeys(line for url in own for line in download(url)) for own in urls]
    unwanted = {"", *held_out, *(styles[0].keys() & styles[1].keys())}
    return {
        f"train.{style}": [line for line in lines if line not in unwanted]
        for style, lines in zip(STYLES, styles, strict=True)
    }


def get(args: Namespace) -> None:
    if args.out.exists() and any(args.out.iterdir()):
        raise InputError(f"{args.out} is not empty; give a new folder")
    mirror = args.mirror.rstrip("/")
    files = download_evaluation_files(mirror)
    held_out = {
        line for name, lines in files.items() if not name.startswith("outputs/") for line in lines
    }
    files |= download_training_files(mirror, held_out)
    for name, lines in sorted(files.items()):
        with replacing(args.out / name) as stream:
            stream.write("".join(f"{line}\n" for line in lines).encode())
        print(f"{len(lines):>7,} {args.out / name}")
    print("The reviews are Yelp's, and fall under its dataset terms.", file=sys.stderr)


def main() -> int:
    parser = Parser(description=__doc__)
    parser.add_argument("out", metavar="FOLDER", type=Path, help="a new or empty folder")
    parser.add_argument("--mirror", metavar="URL", default=GITHUB, help="default: %(default)s")
    return run_politely(get, parser.parse_args())


if __name__ == "__main__":
    sys.exit(main())
