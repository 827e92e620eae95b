"""Finding the styles' files in a folder."""

import re
from pathlib import Path

from fairseq_styletx.errors import InputError
from fairseq_styletx.text.styles import style_name


def style_files(folder: Path, split: str) -> dict[str, Path]:
    """The `<split>.<style>` files by style. The split's case and a final `.txt` don't matter."""
    files = _matching(folder, rf"{split}\.(?!txt$)(.+?)(?:\.txt)?", f"{split}.<style>")
    for style, path in files.items():
        if not re.fullmatch(r"\w[\w-]*", style):
            raise InputError(
                f"{path}: a style's name may have only letters, digits, _ and -; rename it"
            )
    return files


def training_files(folder: Path) -> dict[str, Path]:
    """The `train.<style>` files or, if there are none, the `<style>.txt` ones."""
    files = style_files(folder, "train") or {
        style_name(style): path
        for style, path in _matching(folder, r"(?!valid\.|test\.|\.)(.+)\.txt", "text").items()
    }
    if len(files) < 2:
        raise InputError(
            f"{folder} has {len(files)} styles' files and two or more are needed, such as "
            "formal.txt and informal.txt, or train.formal and train.informal"
        )
    return files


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
