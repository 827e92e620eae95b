"""Writing a prepared corpus into a folder that may hold an earlier one, or a user's own files."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.corpus.folder import REFERENCES
from fairseq_styletx.storage.files import replacing
from fairseq_styletx.storage.versioned import read_versioned, versioned

FORMAT_VERSION = 1
FILE_NAME = "prepared.json"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _recorded(folder: Path) -> dict[str, str]:
    """The digest of each file that was written here before."""
    path = folder / FILE_NAME
    if not path.exists():
        return {}
    try:
        fields = read_versioned(path, FORMAT_VERSION)
        return {**fields["files"]}
    except (ValueError, TypeError, KeyError, RecursionError):
        raise InputError(f"{path} is damaged or not ours; give --out another folder") from None


def write_prepared(folder: Path, files: Mapping[str, bytes], source: Path | None = None) -> None:
    """Replace all that was written before, unless a file of the user's is in the way.

    That is one that would be lost, or taken for a style or a reference, other than the table that
    is the `source`.
    """
    recorded, earlier = _recorded(folder), []
    taken = ["train.", "valid."]
    if any(name.startswith("test.") for name in files):
        taken += ["test.", f"{REFERENCES}/"]
    references = [path for path in folder.glob(f"{REFERENCES}/**/*") if not path.is_dir()]
    for path in sorted([*folder.iterdir(), *references]) if folder.exists() else ():
        whole_name = path.relative_to(folder).as_posix()
        name = whole_name.removesuffix(".partial")
        is_style = name.lower().startswith(tuple(taken))
        is_source = source is not None and path.resolve() == source.resolve()
        if not (name in files or name in recorded or (is_style and not is_source)):
            continue
        content = path.read_bytes() if path.is_file() else None
        is_ours = content is not None and _digest(content) == recorded.get(whole_name)
        if is_ours or (name != whole_name and name in recorded):
            earlier.append(path)
        elif content is None or content != files.get(whole_name):
            raise InputError(
                f"{path} was not written by prepare, or was changed since; move it, or give --out "
                "another folder"
            )
    # In this order, whatever an interruption leaves is on record.
    for path in earlier:
        path.unlink()
    digests = {name: _digest(content) for name, content in files.items()}
    record = versioned(FORMAT_VERSION, {"files": digests})
    for name, content in {FILE_NAME: record, **files}.items():
        with replacing(folder / name, own_folder=True) as stream:
            stream.write(content)
