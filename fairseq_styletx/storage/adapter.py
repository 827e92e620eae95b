"""The folder of a pretrained rewriter: peft's two files, and `rewriter.json` for what is ours."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from fairseq_styletx.errors import DamagedModelError
from fairseq_styletx.storage.versioned import read_versioned, write_versioned

FORMAT_VERSION = 3
FILE_NAME = "rewriter.json"
DEFAULT_BACKBONE, DEFAULT_RANK = "HuggingFaceTB/SmolLM2-360M-Instruct", 16
WEIGHTS = "adapter_model.safetensors"
ADAPTER_FILES = (FILE_NAME, WEIGHTS, "adapter_config.json")
# LoRA's alpha. With it at twice the rank, one learning rate suits any rank.
ALPHA_PER_RANK = 2
# What runs a pretrained rewriter. "auto" is torch on a GPU, and else the engine.
BACKENDS = ("auto", "engine", "torch")
ROLES = ("system", "user", "assistant")


def is_adapter(folder: Path) -> bool:
    return (folder / FILE_NAME).exists()


def is_chat_format(chat: object) -> bool:
    return (
        isinstance(chat, dict)
        and sorted(chat) == sorted(ROLES)
        and all(isinstance(own, list) and [*map(type, own)] == [str, str] for own in chat.values())
    )


def damaged_weights(path: Path | None) -> DamagedModelError:
    return DamagedModelError(f"{path} is missing or damaged; restore it")


@dataclass(frozen=True)
class AdapterSettings:
    """Styles not among `meaning_styles` differ by wording, and must keep what a text says.

    The model's verdicts on `unjudged_styles` proved unsound, and are not used. The adapter leaves
    out the lowest `frozen_layers`. `chat` has the text before and after each role's turn, if the
    model is asked as in a chat. Templates are not run, since some put today's date in.

    With a `rank` of 0 there is no adapter, and the backbone is shown each style's examples instead.
    So it is with any `learnt_prompts` too: the adapter is only for the styles with those digests.
    """

    backbone: str
    revision: str
    rank: int
    styles: list[str]
    meaning_styles: list[str]
    opposites: dict[str, str]
    entailment_model: str
    unjudged_styles: list[str] = field(default_factory=list)
    chat: dict[str, list[str]] = field(default_factory=dict)
    frozen_layers: int = 0
    learnt_prompts: list[str] = field(default_factory=list)

    @property
    def is_prompted(self) -> bool:
        return not self.rank or bool(self.learnt_prompts)

    @classmethod
    def load(cls, folder: Path) -> "AdapterSettings":
        path, key = folder / FILE_NAME, "format_version"
        try:
            later = {"unjudged_styles": [], "chat": {}, "frozen_layers": 0, "learnt_prompts": []}
            fields = {**later, **read_versioned(path, FORMAT_VERSION)}
            for key in ("backbone", "revision", "entailment_model"):
                _require(isinstance(fields[key], str))
            for key in ("styles", "meaning_styles", "unjudged_styles", "learnt_prompts"):
                _require(isinstance(fields[key], list) and set(map(type, fields[key])) <= {str})
            opposites = fields[key := "opposites"]
            _require({*opposites, *opposites.values()} <= set(fields["styles"]))
            for key in ("rank", "frozen_layers"):
                _require(type(fields[key]) is int and 0 <= fields[key] <= 4096)
            settings, key = cls(**{name: fields[name] for name in cls.__dataclass_fields__}), "chat"
            _require(
                is_chat_format(settings.chat) or (settings.chat == {} and not settings.is_prompted)
            )
        except (json.JSONDecodeError, RecursionError) as error:
            raise DamagedModelError(f"{path} is damaged ({error}); mend or restore it") from None
        except (ValueError, TypeError, KeyError, AttributeError):
            raise DamagedModelError(f"{path} is damaged at {key!r}; restore it") from None
        return settings

    def save(self, folder: Path) -> None:
        write_versioned(folder / FILE_NAME, FORMAT_VERSION, asdict(self))


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError
