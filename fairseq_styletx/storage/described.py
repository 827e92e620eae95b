"""`described.json`: how a model is asked for a style that it has no examples of."""

from dataclasses import dataclass
from pathlib import Path

from fairseq_styletx.errors import DamagedModelError
from fairseq_styletx.storage.versioned import read_versioned

FORMAT_VERSION = 1
FILE_NAME = "described.json"


@dataclass(frozen=True)
class DescribedPrompt:
    """`examples` are of many styles: a description, a text and its rewrite (Reif et al., 2022).

    `for_pairs` is the instruction for a style that has pairs of its own, and `for_edits` for one
    whose pairs change only a few words, which stand at its `{}`. `plain` describes having no
    style, into which samples of one are rewritten to make pairs of them.
    """

    instruction: str
    for_pairs: str
    for_edits: str
    plain: str
    examples: list[list[str]]

    @classmethod
    def load(cls, folder: Path) -> "DescribedPrompt | None":
        if not (path := folder / FILE_NAME).exists():
            return None
        try:
            fields = read_versioned(path, FORMAT_VERSION)
            found = cls(**fields)
            texts = [[found.instruction, found.for_pairs, found.for_edits], [found.plain] * 3]
            if all(list(map(type, three)) == [str] * 3 for three in [*texts, *found.examples]):
                return found
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            pass
        raise DamagedModelError(f"{path} is damaged; restore it")
