"""A style as one small, readable file: its instruction, its examples, and what it may change."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from fairseq_styletx.errors import InputError, refuse_newer
from fairseq_styletx.storage.files import replacing
from fairseq_styletx.text.overlap import dropped_words

FORMAT_VERSION = 1
FOLDER, SUFFIX = "styles", ".json"
READY_STYLES = Path(__file__).with_name("shipped") / "ready" / FOLDER
PERMISSIONS = ("drop_interjections", "drop_jibes", "drop_padding", "add_lines", "translate", "grow")
# Every rewrite attends to all of these.
MOST_EXAMPLES, MOST_CHARACTERS = 20, 1000
MOST_BYTES = 200_000


def _is_text(value: object) -> bool:
    return isinstance(value, str) and len(value) <= MOST_CHARACTERS


def _are_texts(values: object) -> bool:
    return isinstance(values, list) and all(map(_is_text, values))


@dataclass(frozen=True)
class Style:
    """It `changes` the "wording" and keeps what a text says, or like sentiment its "meaning".

    `pairs` are texts and their rewrites, and `samples` texts that have the style. `courtesies`
    replace a greeting or a sign-off, and `sparing` words are not said in passage after passage.
    `replacements` are for words that a model leaves, though they need no thought.
    `closeness` is the cost in nats of each token that is not copied from the source, and
    `novelty` that of each which the source does not have at all.
    """

    name: str
    instruction: str = ""
    language: str = ""
    changes: str = "wording"
    opposite: str = ""
    closeness: float = 0.0
    novelty: float = 0.0
    may: list[str] = field(default_factory=list)
    courtesies: dict[str, str] = field(default_factory=dict)
    replacements: dict[str, str] = field(default_factory=dict)
    sparing: list[str] = field(default_factory=list)
    samples: list[str] = field(default_factory=list)
    pairs: list[list[str]] = field(default_factory=list)

    def __post_init__(self) -> None:
        texts = f"texts of up to {MOST_CHARACTERS:,} characters"
        words = [self.name, self.instruction, self.language, self.opposite]
        pairs, tables = self.pairs, [self.courtesies, self.replacements]
        for what, holds, wanted in [
            (
                "name, instruction, language and opposite",
                _are_texts(words) and self.name.strip(),
                texts,
            ),
            ("changes", self.changes in ("wording", "meaning"), "wording or meaning"),
            (
                "closeness and novelty",
                all(
                    type(n) in (int, float) and abs(n) <= 20 for n in (self.closeness, self.novelty)
                ),
                "numbers up to 20",
            ),
            (
                "may",
                _are_texts(self.may) and {*self.may} <= {*PERMISSIONS},
                f"among {', '.join(PERMISSIONS)}",
            ),
            (
                "samples and sparing",
                _are_texts(self.samples) and _are_texts(self.sparing),
                f"lists of {texts}",
            ),
            (
                "courtesies and replacements",
                all(isinstance(table, dict) and _are_texts([*table.values()]) for table in tables),
                texts,
            ),
            (
                "pairs",
                isinstance(pairs, list) and all(_are_texts(p) and len(p) == 2 for p in pairs),
                f"lists of two {texts}",
            ),
        ]:
            if not holds:
                raise InputError(f"a style's {what} must be {wanted}")
        if max(len(pairs), len(self.samples)) > MOST_EXAMPLES:
            raise InputError(f"a style can have {MOST_EXAMPLES} examples; give fewer")

    @property
    def by_meaning(self) -> bool:
        return self.changes == "meaning"

    @property
    def description(self) -> str:
        return self.instruction or self.name

    @cached_property
    def prompt_digest(self) -> str:
        """Of how a model is asked. An adapter names the styles that it has learnt by this."""
        shown = [self.name, self.instruction, self.samples, self.pairs]
        costs = [float(self.closeness), float(self.novelty)]
        return hashlib.sha256(json.dumps([shown, costs]).encode()).hexdigest()[:16]

    @cached_property
    def unwanted_words(self) -> list[str]:
        """Those that several of its pairs drop, and none keeps."""
        return [word for word, count in dropped_words(self.pairs).items() if count > 1]

    @classmethod
    def load(cls, path: str | Path) -> "Style":
        if not Path(path).is_file():
            raise InputError(f"there is no style file {path}; check its name")
        if Path(path).stat().st_size > MOST_BYTES:
            raise InputError(f"{path} has over {MOST_BYTES:,} bytes, so it is no style; name one")
        try:
            fields: dict[str, Any] = json.loads(Path(path).read_bytes())
            refuse_newer("it", fields.pop("format_version", FORMAT_VERSION), FORMAT_VERSION)
            return cls(**fields)
        except (InputError, json.JSONDecodeError) as error:
            raise InputError(f"{path}: {error}") from None
        except (ValueError, TypeError, AttributeError, RecursionError):
            names = ", ".join(cls.__dataclass_fields__)
            raise InputError(f"{path} is no style; give a JSON object of {names}") from None

    def save(self, path: str | Path) -> None:
        fields = {"format_version": FORMAT_VERSION} | {
            name: value for name in self.__dataclass_fields__ if (value := getattr(self, name))
        }
        with replacing(Path(path)) as stream:
            text = json.dumps(fields, indent=2, ensure_ascii=False)
            stream.write(f"{text}\n".encode(errors="replace"))


@cache
def ready_styles() -> dict[str, Style]:
    return {path.stem: Style.load(path) for path in sorted(READY_STYLES.glob(f"*{SUFFIX}"))}


def named_style(name: str) -> Style:
    """Any model's style may change what the ready style of the same name may."""
    return ready_styles().get(name) or Style(name)
