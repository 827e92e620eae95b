"""A Python with everything: this one if the project is installed, or else this one and a pack."""

import hashlib
import json
import lzma
import os
import re
import shlex
import shutil
import sys
import sysconfig
import tarfile
import venv
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from fairseq_styletx import __version__
from fairseq_styletx.errors import InputError, refuse_newer
from gpu import pack
from gpu.steps import cores

BOOT_MODULE = "_fairseq_styletx_boot"
# With these, the machine's own numerical libraries are used, since its others are built on them.
LEAST_NUMERICS = {"numpy": [2, 0], "scipy": [1, 11], "scikit-learn": [1, 4]}


def _has_numerics() -> bool:
    try:
        versions = {name: re.findall(r"\d+", metadata.version(name)) for name in LEAST_NUMERICS}
    except metadata.PackageNotFoundError:
        return False
    return all(list(map(int, versions[name])) >= least for name, least in LEAST_NUMERICS.items())


def _extract(archive: Path, folder: Path) -> None:
    try:
        with tarfile.open(archive) as members:
            # Python has had the filter since 3.10.12 and 3.11.4.
            members.extraction_filter = getattr(tarfile, "data_filter", None)
            members.extractall(folder)
    except (tarfile.TarError, lzma.LZMAError, EOFError):
        raise InputError(f"{archive} is damaged; copy it again") from None


def _write_commands(site: Path, folder: Path) -> None:
    """As pip would, which the machine may lack. A shebang could not hold a path with a space."""
    own = site / f"fairseq_styletx-{__version__}.dist-info"
    own.mkdir()
    (own / "METADATA").write_text(f"Name: fairseq-styletx\nVersion: {__version__}\n")
    (own / "entry_points.txt").write_text(
        "[console_scripts]\nstyletx = fairseq_styletx.cli.main:main\n"
    )
    for distribution in metadata.distributions(path=[str(site)]):
        for entry in distribution.entry_points.select(group="console_scripts"):
            (folder / entry.name).write_text(
                f"#!/bin/sh\n'''exec' {shlex.quote(str(folder / 'python'))} \"$0\" \"$@\"\n' '''\n"
                f"import sys\nimport {entry.module}\n"
                f"if __name__ == '__main__':\n    sys.exit({entry.module}.{entry.attr}())\n"
            )
            (folder / entry.name).chmod(0o755)


def unpack(source: Path, folder: Path) -> Path:
    """Make a virtual environment of the pack and then this Python's packages. Returns its `bin`."""
    names = [pack.LIBRARIES] if _has_numerics() else [pack.LIBRARIES, pack.NUMERICS]
    digest = hashlib.sha256(ascii([sys.executable, sys.version, sys.path[1:], folder]).encode())
    for name in names:
        if not (source / name).is_file():
            raise InputError(f"{source / name} is missing; run --pack where there is a network")
        digest.update((source / name).read_bytes())
    made = folder / f"made_{digest.hexdigest()[:12]}"
    if not made.exists():
        shutil.rmtree(folder, ignore_errors=True)
        venv.create(folder, symlinks=True)
        site = Path(sysconfig.get_path("purelib", "posix_prefix", {"base": str(folder)}))
        for name in names:
            _extract(source / name, site)
            facts = json.loads((site / pack.FACTS).read_bytes())
            refuse_newer(source / name, facts["format_version"], pack.FORMAT_VERSION)
            if facts["platform"] != pack.PLATFORM:
                raise InputError(
                    f"{source / name} is for {facts['platform']}; pack with {pack.PLATFORM}"
                )
        _write_commands(site, folder / "bin")
        (site / "machine.pth").write_text("\n".join([*sys.path[1:], f"import {BOOT_MODULE}\n"]))
        made.touch()
    return folder / "bin"


def packed_data(work: Path) -> Path | None:
    if not (pack.FOLDER / pack.DATA).is_file():
        return None
    shutil.rmtree(folder := work / "packed_data", ignore_errors=True)
    _extract(pack.FOLDER / pack.DATA, folder)
    return folder


def variables(work: Path) -> dict[str, str]:
    """The environment of every step."""
    if not find_spec("torch"):
        raise InputError(f"{sys.executable} has no torch; name a Python that has it in PYTHON")
    found = {"OMP_NUM_THREADS": str(max(1, cores() // 8)), **os.environ}
    commands = Path(sys.executable).parent
    if not (BOOT_MODULE in sys.modules and find_spec("fairseq")):
        commands = unpack(pack.FOLDER, work / "environment")
        found["PYTHONPATH"] = os.pathsep.join(map(str, [pack.ROOT, pack.ROOT / "scripts"]))
    return found | {
        "PATH": os.pathsep.join([str(commands), os.environ.get("PATH", os.defpath)]),
        # fairseq would take every GPU, and multiply the papers' batches by their number.
        "CUDA_VISIBLE_DEVICES": os.environ.get("CUDA_VISIBLE_DEVICES", "0").partition(",")[0],
        # Or every command would spend seconds on importing those that the machine has.
        **{f"POT_BACKEND_DISABLE_{name}": "1" for name in ("JAX", "CUPY", "TENSORFLOW")},
        "HF_HUB_OFFLINE": "1",
        "PYTHONUNBUFFERED": "1",
        "PYTHONUTF8": "1",
    }
