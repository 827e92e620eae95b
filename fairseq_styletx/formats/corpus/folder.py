"""Finding the styles' files in a folder."""

import logging
import re
from pathlib import Path

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.tables.formats import FORMATS
from fairseq_styletx.text.styles import style_name

logger = logging.getLogger(__name__)

STYLE_NAME = re.compile(r"\w[\w-]*")
# In order of preference.
VALID_NAMES = ("valid", "dev", "val", "validation")
_VALID = "|".join(VALID_NAMES)
_SPLIT_WORD = re.compile(rf"(?<![a-z])(train|training|test|{_VALID})(?![a-z])")


def _split_files(folder: Path, split: str) -> dict[str, Path]:
    pattern = rf"{split}\.(?!(?:txt|gz|txt\.gz)$)(.+?)(?:\.txt)?(?:\.gz)?"
    return _matching(folder, pattern, f"{split}.<style>")


def style_files(folder: Path, split: str) -> dict[str, Path]:
    """The `<split>.<style>` files by style. Case, `.txt` and `.gz` don't matter.

    Without `valid` files, `dev` ones and the like serve, if their styles have training files.
    """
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
    pattern = rf"(?!valid\.|test\.|\.|(?:{_VALID})\.(?!txt))(.+)\.txt(?:\.gz)?"
    return style_files(folder, "train") or {
        style_name(style): path for style, path in _matching(folder, pattern, "text").items()
    }


def training_files(folder: Path) -> dict[str, Path]:
    """The `train.<style>` files or, if there are none, the `<style>.txt` ones."""
    files = _training_files(folder)
    if len(files) < 2:
        raise InputError(
            f"{folder} has {len(files)} styles' files and two or more are needed, such as "
            "formal.txt and informal.txt, or train.formal and train.informal"
        )
    return files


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
