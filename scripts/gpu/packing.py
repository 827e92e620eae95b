"""Gathering what a machine with only Python and torch lacks."""

import hashlib
import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import venv
from collections.abc import Iterable
from pathlib import Path

from fairseq_styletx.errors import InputError
from fairseq_styletx.storage.files import replacing
from gpu import pack
from gpu.corpus import corpus_files

UNUSED = re.compile(
    r"""
    (.*/)?(__pycache__|tests)/.* | bin/.* | .*\.(pyi|pyx|pxd|pxi|c|cpp|h|a)
    | fairseq/examples/.* | babel/locale-data/(?!(root|en|en_US)\.dat).*
    | lxml/(builder|objectify|sax|html/|includes/|isoschematron/).*
    | pygments/lexers/(?!(__init__|_mapping|diff|python)\.py).*
    | transformers/models/(?!(auto|bloom|deberta_v2|encoder_decoder|granite|llama)/)
      \w+/(?!__init__|configuration_|tokenization_).*
    # Faster versions of code that is there too.
    | yaml/_yaml\..* | rapidfuzz/.*_x86_64_v3\..*
    """,
    re.VERBOSE,
)
# Their compiled code comes with symbols, 170 MB of them in one file.
UNSTRIPPED = ("fairseq", "hypothesis", "ot", "regex", "safetensors", "tokenizers")
# No step opens a shipped model's weights, which are most of the source.
HEAVY = (".safetensors", ".pt", ".png")


def _run(*command: str | Path) -> str:
    done = subprocess.run(command, cwd=pack.ROOT, capture_output=True, text=True)
    if done.returncode:
        print(done.stderr, file=sys.stderr)
        raise InputError(f"{' '.join(map(str, command[:4]))} failed; its output is above")
    return done.stdout


def _names_in(folder: Path) -> list[str]:
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def write_archive(path: Path, folder: Path, names: Iterable[str]) -> None:
    mode = "w:xz" if path.suffix == ".xz" else "w:gz"
    with (
        replacing(path, own_folder=True) as stream,
        tarfile.open(fileobj=stream, mode=mode, dereference=True) as archive,  # type: ignore[call-overload]
    ):
        for name in names:
            archive.add(folder / name, name)


def _install(names: list[str], scratch: Path) -> Path:
    python, site = scratch / "pip/bin/python", scratch / "site"
    venv.create(scratch / "pip", with_pip=True, symlinks=True)
    # Later ones refuse the metadata of the omegaconf release that fairseq pins.
    _run(python, "-m", "pip", "install", "pip<24.1", "wheel")
    flags = ["--no-deps", "--no-compile", "--constraint", "constraints.txt"]
    _run(python, "-m", "pip", "install", *flags, "--target", site, *names)
    if compiled := [path for name in UNSTRIPPED for path in site.glob(f"{name}/**/*.so")]:
        _run("strip", "--strip-unneeded", *compiled)
    return site


def _stamp(name: str) -> Path:
    """A file whose name stands for all that the archive is made from."""
    recipe = [pack.PLATFORM, pack.PACKAGES[name], UNUSED.pattern, UNSTRIPPED]
    digest = hashlib.sha256(ascii(recipe).encode() + (pack.ROOT / "constraints.txt").read_bytes())
    return pack.FOLDER / f".{name}.{digest.hexdigest()[:12]}"


def _pack_libraries(name: str) -> None:
    """This takes minutes, so it is done again only if it would give something else."""
    if _stamp(name).exists() and (pack.FOLDER / name).exists():
        return
    print(f"Gathering {name} for {pack.PLATFORM}", flush=True)
    for old in pack.FOLDER.glob(f".{name}.*"):
        old.unlink()
    with tempfile.TemporaryDirectory() as scratch:
        site = _install(pack.PACKAGES[name].split(), Path(scratch))
        facts = {"format_version": pack.FORMAT_VERSION, "platform": pack.PLATFORM}
        (site / pack.FACTS).write_text(json.dumps(facts))
        used = [file for file in _names_in(site) if not UNUSED.fullmatch(file)]
        write_archive(pack.FOLDER / name, site, used)
    _stamp(name).touch()


def make_pack(data: Path | None) -> None:
    corpus = [path.name for path in corpus_files(data)] if data else []
    if missing := [name for name in ("git", "c++", "strip") if not shutil.which(name)]:
        raise InputError(f"--pack needs {' and '.join(missing)} on the PATH")
    listed = _run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
    source = [name for name in listed if (pack.ROOT / name).is_file() and not name.endswith(HEAVY)]
    for name in pack.PACKAGES:
        _pack_libraries(name)
    if data:
        write_archive(pack.FOLDER / pack.DATA, data, corpus)
    else:
        (pack.FOLDER / pack.DATA).unlink(missing_ok=True)
    parts = sorted(pack.FOLDER.glob("*.tar.xz"))
    write_archive(pack.ARCHIVE, pack.ROOT, source + [f"{pack.FOLDER.name}/{p.name}" for p in parts])
    for path in [*parts, pack.ARCHIVE]:
        print(f"{path.stat().st_size / 1e6:5.1f} MB  {path.relative_to(pack.ROOT)}")
    if pack.ARCHIVE.stat().st_size > pack.MOST_BYTES:
        print(f"warning: the pack is over {pack.MOST_BYTES / 1e6:.0f} MB", file=sys.stderr)
