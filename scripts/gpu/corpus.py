"""The folder of `--data`, laid out as `examples/` needs it."""

from pathlib import Path

from fairseq_styletx.errors import InputError


def styles_of(folder: Path) -> list[str]:
    styles = sorted(path.name.removeprefix("train.") for path in folder.glob("train.*"))
    if len(styles) < 2:
        raise InputError(f"{folder} is no folder with train.<style> for two styles; check --data")
    for path in (folder / f"valid.{style}" for style in styles):
        if not path.is_file():
            raise InputError(f"{path} is missing; hold out some sentences of that style in it")
    return styles


def corpus_files(folder: Path) -> list[Path]:
    names = [f"{split}.{s}" for split in ("train", "valid", "test") for s in styles_of(folder)]
    return [folder / name for name in names if (folder / name).is_file()]
