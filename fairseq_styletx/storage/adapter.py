"""The folder of a pretrained rewriter: peft's two files, and `rewriter.json` for what is ours."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from fairseq_styletx.errors import DamagedModelError, refuse_newer
from fairseq_styletx.storage.files import replacing

FORMAT_VERSION = 2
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


def damaged_weights(path: Path | None) -> DamagedModelError:
    return DamagedModelError(f"{path} is missing or damaged; restore it")


@dataclass(frozen=True)
class AdapterSettings:
    """Styles not among `meaning_styles` differ by wording, and must keep what a text says.

    The model's verdicts on `unjudged_styles` proved unsound, and are not used. With a `rank` of 0
    there is no adapter, and the backbone is shown each style's examples instead. `chat` has the
    text before and after each role's turn, if it is asked as in a chat. Templates are not run,
    since some put today's date in.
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

    @classmethod
    def load(cls, folder: Path) -> "AdapterSettings":
        path, key = folder / FILE_NAME, "format_version"
        try:
            fields = {"unjudged_styles": [], "chat": {}, **json.loads(path.read_bytes())}
            refuse_newer(folder, fields[key], FORMAT_VERSION)
            for key in ("backbone", "revision", "entailment_model"):
                _require(isinstance(fields[key], str))
            for key in ("styles", "meaning_styles", "unjudged_styles"):
                _require(isinstance(fields[key], list) and set(map(type, fields[key])) <= {str})
            opposites = fields[key := "opposites"]
            _require({*opposites, *opposites.values()} <= set(fields["styles"]))
            _require(type(fields[key := "rank"]) is int and 0 <= fields[key] <= 4096)
            chat = fields[key := "chat"]
            _require(sorted(chat) == sorted(ROLES) if chat or not fields["rank"] else chat == {})
            _require(all(list(map(type, frame)) == [str, str] for frame in chat.values()))
        except (json.JSONDecodeError, RecursionError) as error:
            raise DamagedModelError(f"{path} is damaged ({error}); mend or restore it") from None
        except (ValueError, TypeError, KeyError, AttributeError):
            raise DamagedModelError(f"{path} is damaged at {key!r}; restore it") from None
        return cls(**{name: fields[name] for name in cls.__dataclass_fields__})

    def save(self, folder: Path) -> None:
        with replacing(folder / FILE_NAME) as stream:
            fields = {"format_version": FORMAT_VERSION, **asdict(self)}
            stream.write(json.dumps(fields, indent=2).encode() + b"\n")


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError
