"""A user's labelled texts, from a table or a folder."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from fairseq_styletx.corpus.folder import style_files, training_files
from fairseq_styletx.corpus.tables import open_table
from fairseq_styletx.errors import InputError
from fairseq_styletx.text.lines import DEFAULT_ENCODING, read_lines
from fairseq_styletx.text.styles import MAX_NAME_LENGTH, MAX_STYLES, plain_label, style_name

TEXT_COLUMNS, STYLE_COLUMNS = ["text"], ["label", "style"]


@dataclass
class Texts:
    """Each style's texts, those that the user set aside for validation, and the rows left out."""

    train: dict[str, list[str]] = field(default_factory=dict)
    valid: dict[str, list[str]] = field(default_factory=dict)
    dropped: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class Source:
    """Where the texts are and how to read them. `tokens` is words, subwords or auto."""

    path: Path
    text_column: str | None = None
    style_column: str | None = None
    styles: tuple[str, ...] = ()
    encoding: str = DEFAULT_ENCODING
    tokens: str = "auto"

    @property
    def arguments(self) -> list[str]:
        """The same, for `styletx prepare`."""
        flags = [
            f"--{name.replace('_', '-')}={value}"
            for name in ("text_column", "style_column", "encoding", "tokens")
            if (value := getattr(self, name)) != getattr(Source, name)
        ]
        return [str(self.path.resolve()), *flags, *(f"--styles={s}" for s in self.styles)]

    def read(self) -> Texts:
        if not self.path.exists():
            raise InputError(f"{self.path} does not exist; give a table or a folder of texts")
        texts = self._read_folder() if self.path.is_dir() else self._read_table()
        if len(texts.train) < 2:
            raise InputError(
                f"{self.path} gives the styles {list(texts.train)} and two or more are needed; "
                "check --style-column and --styles"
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
        files, valid_files = training_files(self.path), style_files(self.path, "valid")
        self._check_wanted(files)
        styles = list(filter(self._is_wanted, files))
        if len(styles) > MAX_STYLES:
            raise InputError(f"{self.path} has over {MAX_STYLES} styles; pick some with --styles")
        for style, path in valid_files.items():
            if style not in files:
                raise InputError(f"{path} has no train.{style} beside it; rename or remove it")
        train, valid = (
            {s: read_lines(paths[s], self.encoding) for s in styles if s in paths}
            for paths in (files, valid_files)
        )
        return Texts(train, valid)

    def _read_table(self) -> Texts:
        columns = {
            "--text-column": [self.text_column] if self.text_column else TEXT_COLUMNS,
            "--style-column": [self.style_column] if self.style_column else STYLE_COLUMNS,
        }
        texts, labels, unwanted = Texts(), dict[str, str](), set()
        for line, (text, label), _ in open_table(self.path, columns, self.encoding):
            label, style = plain_label(label), style_name(label)
            if not (label and text.strip()):
                texts.dropped["rows without a text or a label"] += bool(label or text.strip())
                continue
            if not self._is_wanted(label):
                unwanted.add(label)
                texts.dropped["rows of other styles than --styles"] += 1
                continue
            where = f"{self.path}, line {line}"
            if labels.setdefault(style, label) != label:
                raise InputError(f"{where}: {label!r} is too like {labels[style]!r}; rename one")
            if len(style) > MAX_NAME_LENGTH or len(labels) > MAX_STYLES:
                raise InputError(
                    f"{where}: the label {label[:MAX_NAME_LENGTH]!r} passes the limit of "
                    f"{MAX_STYLES} styles of {MAX_NAME_LENGTH} characters; check --style-column, "
                    "or pick some with --styles"
                )
            texts.train.setdefault(style, []).append(text)
        self._check_wanted([*labels, *unwanted])
        return texts
