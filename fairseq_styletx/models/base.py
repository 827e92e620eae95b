"""What every model of this package shares, and how one is loaded."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

import torch
from fairseq import models
from fairseq.dataclass import FairseqDataclass
from fairseq.models import BaseFairseqModel
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from torch import Tensor

from fairseq_styletx.compat import load_weights
from fairseq_styletx.data.corpus import Corpus
from fairseq_styletx.data.vocabulary import UNK
from fairseq_styletx.errors import DamagedModelError, InputError, refuse_newer
from fairseq_styletx.models.devices import autocast

FORMAT_VERSION = 1
BUILDING_ERRORS = (
    OmegaConfBaseException,
    ArithmeticError,
    AssertionError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
)


def _unfit(name: str, fault: str) -> DamagedModelError:
    return DamagedModelError(
        f"the checkpoint's weight {name!r} {fault}; restore or retrain it, or give the model's "
        "flags as they were in training"
    )


def _check_weights(given: dict[str, Tensor], own: dict[str, Tensor]) -> None:
    for name, weight in own.items():
        if not isinstance(given.get(name), Tensor):
            raise _unfit(name, "is missing")
        if (shape := given[name].shape) != weight.shape:
            raise _unfit(name, f"has the shape {list(shape)}, not {list(weight.shape)}")


def is_half(model: torch.nn.Module) -> bool:
    """Whether `--fp16` has converted it."""
    return next(model.parameters()).dtype != torch.float32


class StyleModel(BaseFairseqModel):
    """A model that refuses weights trained on another dictionary or set of styles."""

    # Helpers stay in full precision, since a few of their hundredths can decide a ranking.
    precision: object = "full"

    def __init__(self, cfg: FairseqDataclass, corpus: Corpus) -> None:
        super().__init__()
        self.cfg = cfg
        self.corpus_folder = corpus.folder
        self.vocabulary_size = corpus.vocabulary.size
        self.register_buffer("format_version", torch.tensor(FORMAT_VERSION))
        self.register_buffer("fingerprint", torch.tensor(list(corpus.fingerprint)))

    @classmethod
    def build_model(cls, cfg: FairseqDataclass, task: Any) -> "StyleModel":
        return cls(cfg, task.corpus)

    @property
    def device(self) -> torch.device:
        return self.fingerprint.device

    def batch_size(self, on_cpu: int) -> int:
        """A CPU wants batches that fit its cache, and a GPU ones that keep it busy."""
        return on_cpu if self.device.type == "cpu" else 8 * on_cpu

    def likely_tokens(self, count: int) -> Tensor:
        """The tokens most worth a place on a shortlist, the special ones among them (0: all)."""
        size = self.vocabulary_size
        return torch.arange(min(max(count, UNK + 1), size) if count else size, device=self.device)

    def upgrade_state_dict_named(self, state_dict: dict[str, Tensor], name: str) -> None:
        if "format_version" not in state_dict:
            raise DamagedModelError("the checkpoint is not a fairseq-styletx model; check its path")
        _check_weights(state_dict, {"format_version": self.format_version})
        refuse_newer("the checkpoint", int(state_dict["format_version"]), FORMAT_VERSION)
        _check_weights(state_dict, {"fingerprint": self.fingerprint})
        if state_dict["fingerprint"].tolist() != self.fingerprint.tolist():
            raise InputError(
                "the checkpoint was trained with another dictionary or other styles than those in "
                f"{self.corpus_folder}; use the binarized folder it was trained on"
            )

    def load_state_dict(self, state_dict: dict[str, Tensor], *others: Any, **options: Any) -> Any:
        try:
            return super().load_state_dict(state_dict, *others, **options)
        except RuntimeError:
            own = self.state_dict()
            _check_weights(state_dict, own)
            if spare := [name for name in state_dict if name not in own]:
                raise _unfit(spare[0], "has no place in the model") from None
            raise

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        """Switch off dropout and gradients, and restore the mode afterwards."""
        was_training = self.training
        self.eval()
        try:
            with (
                torch.no_grad(),
                autocast("full" if is_half(self) else self.precision, self.device),
            ):
                yield
        finally:
            self.train(was_training)


Model = TypeVar("Model", bound=StyleModel)


def read_checkpoint(path: Path) -> dict[str, Any]:
    """Read weights and settings only. A file that would run code is refused."""
    if not path.is_file():
        raise InputError(f"{path} does not exist; train that stage first, or correct the path")
    with path.open("rb") as stream:
        state = load_weights(stream, map_location="cpu")
    for key, kind in [
        ("model", dict),
        ("cfg.model._name", str),
        ("optimizer_history", list),
        ("extra_state", dict),
    ]:
        value = state
        for part in key.split("."):
            value = value.get(part) if isinstance(value, dict) else None
        if not isinstance(value, kind):
            raise DamagedModelError(
                f"{path} is damaged or not a checkpoint, as it lacks {key!r}; restore or retrain it"
            )
    return state


def _build(settings: dict[str, Any], corpus: Corpus) -> Any:
    # Initial weights are thrown away, and must not shift the random numbers that training draws.
    with torch.random.fork_rng(devices=[]):
        task = SimpleNamespace(corpus=corpus)
        return models.build_model(OmegaConf.create(settings), task, from_checkpoint=True)


def _faulty_setting(settings: dict[str, Any], corpus: Corpus) -> str:
    """The setting without which the model can be built. torch's errors do not name it."""
    for name in [name for name in settings if name != "_name"]:
        with suppress(*BUILDING_ERRORS):
            _build({other: value for other, value in settings.items() if other != name}, corpus)
            return f"cfg.model.{name}"
    return "cfg.model"


def load_frozen(path: Path, kind: type[Model], corpus: Corpus) -> Model:
    """Load a trained model of the given kind for a corpus, with its weights fixed."""
    state = read_checkpoint(path)
    settings = state["cfg"]["model"]
    if not issubclass(models.ARCH_MODEL_REGISTRY.get(name := settings["_name"], object), kind):
        raise InputError(f"{path} holds a {name} model, not a {kind.__name__}; check the path")
    try:
        model = _build(settings, corpus)
    except BUILDING_ERRORS:
        raise DamagedModelError(
            f"{path} is damaged at {_faulty_setting(settings, corpus)!r}; restore or retrain it"
        ) from None
    try:
        model.load_state_dict(state["model"])
        for name, weight in model.named_parameters():
            if not weight.isfinite().all():
                raise _unfit(name, "is not finite")
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None
    return model.requires_grad_(False).eval()
