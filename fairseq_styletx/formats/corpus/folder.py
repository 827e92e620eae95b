"""Finding the styles' files and the references, in a folder or in a subfolder for each split."""

import logging
import re
from pathlib import Path

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.tables.formats import FORMATS
from fairseq_styletx.text.styles import style_name

logger = logging.getLogger(__name__)

STYLE_NAME = re.compile(r"\w[\w-]*")
# In order of preference.
VALID_NAMES = ("valid", "dev", "val", "validation", "tune")
REFERENCES = "references"
_VALID = "|".join(VALID_NAMES)
_SPLIT_WORD = re.compile(rf"(?<![a-z])(train|training|test|{_VALID})(?![a-z])")
_SUFFIXES = r"(?:\.txt)?(?:\.gz)?"


def _split_files(folder: Path, split: str) -> dict[str, Path]:
    pattern = rf"{split}\.(?!(?:txt|gz|txt\.gz)$)(.+?){_SUFFIXES}"
    return _matching(folder, pattern, f"{split}.<style>")


def _text_files(folder: Path) -> dict[str, Path]:
    pattern = rf"(?!valid\.|test\.|\.|(?:{_VALID})\.(?!txt))(.+)\.txt(?:\.gz)?"
    return {style_name(style): path for style, path in _matching(folder, pattern, "text").items()}


def split_folders(folder: Path) -> dict[str, Path]:
    """The subfolder of each split, if there is a `train/` and no styles' files beside it."""
    if not folder.is_dir():
        return {}
    found = {path.name.lower(): path for path in sorted(folder.iterdir()) if path.is_dir()}
    if "train" not in found or _split_files(folder, "train") or len(_text_files(folder)) > 1:
        return {}
    names = {"train": ["train"], "valid": VALID_NAMES[::-1], "test": ["test"]}
    return {split: found[name] for split in names for name in names[split] if name in found}


def _subfolder_files(subfolder: Path) -> dict[str, Path]:
    """A name with another dot is no style's: it is a reference, or some system's output."""
    pattern = rf"(?!(?:readme|licen[cs]e)\b)({STYLE_NAME.pattern}){_SUFFIXES}"
    found = _matching(subfolder, pattern, "text")
    return {style_name(style): path for style, path in found.items() if path.is_file()}


def style_files(folder: Path, split: str) -> dict[str, Path]:
    """The `<split>.<style>` or `<split>/<style>` files by style.

    Case, `.txt` and `.gz` don't matter. Without `valid` files, `dev` ones and the like serve, if
    their styles have training files.
    """
    if subfolders := split_folders(folder):
        return _subfolder_files(subfolders[split]) if split in subfolders else {}
    files = _split_files(folder, split)
    for style, path in files.items():
        if not STYLE_NAME.fullmatch(style):
            raise InputError(
                f"{path}: a style's name may have only letters, digits, _ and -; rename it"
            )
    for name in VALID_NAMES[1:] if split == "valid" else ():
        if not files and (found := _split_files(folder, name)):
            styles = {style_name(style): style for style in _training_files(folder)}
            files = {styles[n]: p for s, p in found.items() if (n := style_name(s)) in styles}
    return files


def _training_files(folder: Path) -> dict[str, Path]:
    return style_files(folder, "train") or _text_files(folder)


def training_files(folder: Path) -> dict[str, Path]:
    """The `train.<style>` files or, if there are none, the `<style>.txt` ones."""
    files = _training_files(folder)
    if len(files) < 2:
        if inner := [path.parent.name for path in sorted(folder.glob("*/train/"))]:
            raise InputError(f"{folder} holds corpora; give one of its folders: {', '.join(inner)}")
        raise InputError(
            f"{folder} has {len(files)} styles' files and two or more are needed, such as "
            "formal.txt and informal.txt, or train.formal and train.informal"
        )
    return files


def style_path(folder: Path, split: str, style: str) -> Path:
    """Where a style's file belongs."""
    if subfolders := split_folders(folder):
        return subfolders.get(split, folder / split) / style
    return folder / f"{split}.{style}"


def reference_path(folder: Path, split: str, source: str, target: str, number: int = 0) -> Path:
    """Where a person's rewrites of the split's `source` sentences belong."""
    if split_folders(folder):
        return style_path(folder, split, f"{target}.ref{number}")
    return folder / reference_name(split, source, target, number)


def reference_name(split: str, source: str, target: str, number: int) -> str:
    """In a folder of `<split>.<style>` files."""
    within = REFERENCES if split == "test" else f"{REFERENCES}/{split}"
    return f"{within}/{source}-{target}.{number}"


def reference_files(folder: Path, split: str, source: str, target: str) -> list[Path]:
    within = reference_path(folder, split, source, target).parent
    if not split_folders(folder):
        return sorted(within.glob(f"{source}-{target}.*"))
    pattern = rf"({re.escape(target)}\.ref\d+){_SUFFIXES}"
    return list(_matching(within, pattern, "reference").values()) if within.is_dir() else []


def warn_of_splits(files: dict[str, Path]) -> None:
    if names := [path.name for style, path in files.items() if _SPLIT_WORD.search(style.lower())]:
        logger.warning(
            f"each file is taken for a style, but these look like splits: {', '.join(names)}; "
            "name such files train.<style>, valid.<style> and test.<style>"
        )


def split_tables(folder: Path) -> list[Path]:
    """The one table such as `train.csv` that stands for all styles, and any for validation."""
    train = _split_files(folder, "train")
    if len(train) != 1 or f".{(suffix := next(iter(train)).lower())}" not in FORMATS:
        return []
    found = (_split_files(folder, name).items() for name in VALID_NAMES)
    valid = [path for files in found for other, path in files if other.lower() == suffix]
    return [*train.values(), *valid[:1]]


def _matching(folder: Path, pattern: str, description: str) -> dict[str, Path]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder; give one that holds {description} files")
    files: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        if match := re.fullmatch(pattern, path.name, re.IGNORECASE):
            for style, other in files.items():
                if style_name(style) == style_name(match[1]):
                    raise InputError(f"{other} and {path} are both style {style!r}; keep one")
            files[match[1]] = path
    return dict(sorted(files.items()))
