"""What every model of this package shares, and how one is loaded."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

import torch
from fairseq import checkpoint_utils, models
from fairseq.dataclass import FairseqDataclass
from fairseq.models import BaseFairseqModel
from torch import Tensor

import fairseq_styletx.compat  # noqa: F401  (lets torch load fairseq's checkpoints)
from fairseq_styletx.data.corpus import Corpus
from fairseq_styletx.data.vocabulary import UNK
from fairseq_styletx.errors import DamagedModelError, InputError

FORMAT_VERSION = 1


def suits_half_precision(precision: object, device: torch.device) -> bool:
    """If it is asked for, or if it is `auto` on a GPU that is built for it."""
    suits = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return str(precision) == "mixed" or (str(precision) == "auto" and suits)


def autocast(precision: object, device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, suits_half_precision(precision, device))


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
        if state_dict["format_version"] > FORMAT_VERSION:
            raise InputError(
                "the checkpoint was saved by a newer fairseq-styletx; upgrade to use it"
            )
        if state_dict["fingerprint"].tolist() != self.fingerprint.tolist():
            raise InputError(
                "the checkpoint was trained with another dictionary or other styles than those in "
                f"{self.corpus_folder}; use the binarized folder it was trained on"
            )

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        """Switch off dropout and gradients, and restore the mode afterwards."""
        was_training = self.training
        self.eval()
        try:
            with torch.no_grad(), autocast(self.precision, self.device):
                yield
        finally:
            self.train(was_training)


Model = TypeVar("Model", bound=StyleModel)


def _damaged(path: Path) -> DamagedModelError:
    return DamagedModelError(f"{path} is damaged or not a checkpoint; restore or retrain it")


def read_checkpoint(path: Path) -> dict[str, Any]:
    """Read weights and settings only: torch's `weights_only` refuses a file that would run code."""
    if not path.is_file():
        raise InputError(f"{path} does not exist; train that stage first, or correct the path")
    try:
        return checkpoint_utils.load_checkpoint_to_cpu(str(path))
    except (pickle.UnpicklingError, RuntimeError, EOFError, OSError, LookupError, TypeError):
        raise _damaged(path) from None


def load_frozen(path: Path, kind: type[Model], corpus: Corpus) -> Model:
    """Load a trained model of the given kind for a corpus, with its weights fixed."""
    state = read_checkpoint(path)
    if not (cfg := getattr(state.get("cfg"), "model", None)):
        raise _damaged(path)
    if not issubclass(models.ARCH_MODEL_REGISTRY.get(cfg._name, object), kind):
        raise InputError(f"{path} holds a {cfg._name} model, not a {kind.__name__}; check the path")
    # Initial weights are thrown away, and must not shift the random numbers that training draws.
    with torch.random.fork_rng(devices=[]):
        model = models.build_model(cfg, SimpleNamespace(corpus=corpus), from_checkpoint=True)
    try:
        model.load_state_dict(state["model"])
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None
    except (KeyError, RuntimeError):  # A weight is missing, or has another shape.
        raise _damaged(path) from None
    return model.requires_grad_(False).eval()
