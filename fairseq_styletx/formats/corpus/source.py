"""A user's labelled texts, from a table or a folder."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.corpus.folder import (
    split_folders,
    split_tables,
    style_files,
    style_path,
    training_files,
    warn_of_splits,
)
from fairseq_styletx.formats.corpus.threshold import Threshold
from fairseq_styletx.formats.lines import DEFAULT_ENCODING, read_lines
from fairseq_styletx.formats.tables import Columns, Table, open_table
from fairseq_styletx.formats.tables.columns import matches
from fairseq_styletx.text.styles import MAX_NAME_LENGTH, MAX_STYLES, plain_label, style_name

TEXT_COLUMNS, STYLE_COLUMNS = ["text"], ["label", "style"]
THRESHOLD_STYLES = ("low", "high")


@dataclass
class Texts:
    """Each style's texts, those that the user set aside for validation, and the rows left out."""

    train: dict[str, list[str]] = field(default_factory=dict)
    valid: dict[str, list[str]] = field(default_factory=dict)
    dropped: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class Source:
    """Where the texts are and how to read them. `tokens` is words, subwords or auto.

    With a `threshold`, `styles` names its two sides.
    """

    path: Path
    text_column: str | None = None
    style_column: str | None = None
    styles: tuple[str, ...] = ()
    encoding: str = DEFAULT_ENCODING
    tokens: str = "auto"
    no_header: bool = False
    sheet: str | None = None
    quotes: str = "auto"
    threshold: Threshold | None = None

    @property
    def arguments(self) -> list[str]:
        """The same, for `styletx prepare`."""
        flags = ["--no-header"] * self.no_header + [
            f"--{name.replace('_', '-')}={value}"
            for name in vars(self)
            if name not in ("path", "styles", "no_header")
            and (value := getattr(self, name)) != getattr(Source, name)
        ]
        return [str(self.path.resolve()), *flags, *(f"--styles={s}" for s in self.styles)]

    @property
    def existing_path(self) -> Path:
        if not self.path.exists():
            raise InputError(f"{self.path} does not exist; give a table or a folder of texts")
        return self.path

    @property
    def paths(self) -> list[Path]:
        """All that holds the texts."""
        return [self.path, *split_folders(self.path).values()]

    def open(self, path: Path, columns: Columns) -> Table:
        return open_table(
            path,
            columns,
            self.encoding,
            has_header=not self.no_header,
            sheet=self.sheet,
            quotes=self.quotes,
        )

    @property
    def has_labels(self) -> bool:
        """Of a table."""
        return bool(matches(self.open(self.path, {}).header, STYLE_COLUMNS))

    def read(self) -> Texts:
        tables = split_tables(self.path) if self.existing_path.is_dir() else [self.path]
        texts = self._read_tables(tables) if tables else self._read_folder()
        if len(texts.train) < 2:
            raise InputError(
                f"{self.path} gives the styles {list(texts.train)} and two or more are needed; "
                f"check --style-column and {'--threshold' if self.threshold else '--styles'}"
            )
        texts.train = dict(sorted(texts.train.items()))
        return texts

    def _is_wanted(self, label: str) -> bool:
        return not self.styles or style_name(label) in map(style_name, self.styles)

    def _check_wanted(self, labels: Iterable[str]) -> None:
        names = sorted(set(map(style_name, labels)))
        for style in self.styles:
            if style_name(style) not in names:
                found = ", ".join(name[:MAX_NAME_LENGTH] for name in names[:MAX_STYLES])
                raise InputError(f"{self.path} has no style {style!r}; give --styles from: {found}")

    def _read_folder(self) -> Texts:
        if self.threshold:
            raise InputError(f"{self.path} has no column of labels; leave out --threshold")
        files, valid_files = training_files(self.path), style_files(self.path, "valid")
        self._check_wanted(files)
        styles = list(filter(self._is_wanted, files))
        if len(styles) > MAX_STYLES:
            raise InputError(f"{self.path} has over {MAX_STYLES} styles; pick some with --styles")
        warn_of_splits({style: files[style] for style in styles})
        for style, path in valid_files.items():
            if style not in files:
                missing = style_path(self.path, "train", style).relative_to(self.path)
                raise InputError(f"{path} has no {missing} beside it; rename or remove it")
        train, valid = (
            {s: read_lines(paths[s], self.encoding) for s in styles if s in paths}
            for paths in (files, valid_files)
        )
        return Texts(train, valid)

    def _read_tables(self, paths: list[Path]) -> Texts:
        """The first is for training, and any second for validation."""
        if self.threshold and self.styles and not len(self.styles) == len(self._sides) == 2:
            raise InputError("with --threshold, give --styles two names: the low and the high one")
        texts, labels, unwanted = Texts(), dict[str, str](), set()
        for path, split in zip(paths, (texts.train, texts.valid), strict=False):
            for where, text, label in self._labelled(path, texts.dropped):
                style = style_name(label)
                if not self._is_wanted(label):
                    unwanted.add(label)
                    texts.dropped["rows of other styles than --styles"] += 1
                    continue
                if labels.setdefault(style, label) != label:
                    other = labels[style]
                    raise InputError(f"{where}: {label!r} is too like {other!r}; rename one")
                if len(style) > MAX_NAME_LENGTH or len(labels) > MAX_STYLES:
                    raise InputError(
                        f"{where}: the label {label[:MAX_NAME_LENGTH]!r} passes the limit of "
                        f"{MAX_STYLES} styles of {MAX_NAME_LENGTH} characters; check "
                        "--style-column, pick some with --styles, or cut numbers with --threshold"
                    )
                if split is texts.valid and style not in texts.train:
                    raise InputError(f"{where}: {paths[0].name} has no style {label!r}; correct it")
                split.setdefault(style, []).append(text)
        if not self.threshold:
            self._check_wanted([*labels, *unwanted])
        return texts

    @property
    def _sides(self) -> list[str]:
        return list(dict.fromkeys(map(plain_label, self.styles or THRESHOLD_STYLES)))

    def _labelled(self, path: Path, dropped: Counter[str]) -> Iterator[tuple[str, str, str]]:
        """Where each row is, its text and its plain label."""
        columns = {
            "--text-column": [self.text_column] if self.text_column else TEXT_COLUMNS,
            "--style-column": [self.style_column] if self.style_column else STYLE_COLUMNS,
        }
        table = self.open(path, columns)
        for line, (text, label), _ in table:
            if not (plain_label(label) and text.strip()):
                dropped["rows without a text or a label"] += bool(label.strip() or text.strip())
            elif not self.threshold:
                yield table.where(line), text, plain_label(label)
            else:
                try:
                    side = self.threshold.side(label)
                except ValueError:
                    raise InputError(
                        f"{table.where(line)}: --threshold needs a number such as 1234.5, not "
                        f"{label[:MAX_NAME_LENGTH]!r}; correct it, or check --style-column"
                    ) from None
                if side is None:
                    dropped["rows between the thresholds, or without a number"] += 1
                else:
                    yield table.where(line), text, self._sides[side]
