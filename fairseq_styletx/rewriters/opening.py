"""Opening a model's folder with the library that suits it. torch is imported only if it is used."""

import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from fairseq_styletx.errors import InputError, UnavailableError, explain
from fairseq_styletx.installation import GET_FULL, is_full, require_full
from fairseq_styletx.pipeline.rewriter import Rewriter
from fairseq_styletx.rewriters.check.check import LearntCheck, VerdictNetwork
from fairseq_styletx.rewriters.pretrained.network import Network, PairClassifier
from fairseq_styletx.rewriters.pretrained.onnx.layout import UnsupportedError
from fairseq_styletx.rewriters.pretrained.prompted import PromptedRewriter
from fairseq_styletx.rewriters.pretrained.rewriter import NARROW, PretrainedRewriter
from fairseq_styletx.storage.adapter import BACKENDS, AdapterSettings
from fairseq_styletx.storage.card import Card
from fairseq_styletx.storage.check import CheckSettings, check_folder
from fairseq_styletx.storage.finding import adapter_in
from fairseq_styletx.storage.resources import require_memory

if TYPE_CHECKING:
    from fairseq_styletx.rewriters.pretrained.torch.network import TorchNetwork

logger = logging.getLogger(__name__)

Name = TypeVar("Name")
Loaded = TypeVar("Loaded")


@contextmanager
def _importing_fairseq() -> Iterator[None]:
    """Without a handler in place, that sends the whole program's INFO log to stdout."""
    placeholder = logging.NullHandler()
    logging.root.addHandler(placeholder)
    try:
        yield
    finally:
        logging.root.removeHandler(placeholder)


def _has_gpu() -> bool:
    """Importing torch takes seconds, which a machine with no driver is spared."""
    if not (is_full() and (shutil.which("nvidia-smi") or shutil.which("rocm-smi"))):
        return False
    with _importing_fairseq():
        from fairseq_styletx.models.devices import gpu_count

    return gpu_count() > 0


def _on_torch(folder: Path) -> "TorchNetwork":
    require_full("--backend torch")
    with _importing_fairseq():
        from fairseq_styletx.rewriters.pretrained.torch.loading import load_on_torch
    return load_on_torch(folder)


def _on_engine(folder: Path) -> Network:
    from fairseq_styletx.rewriters.pretrained.onnx.network import EngineNetwork

    return EngineNetwork(folder)


def _uses_torch(backend: str) -> bool:
    if backend not in BACKENDS:
        raise InputError(f"there is no backend {backend!r}; choose from {', '.join(BACKENDS)}")
    return backend == "torch" or (backend == "auto" and _has_gpu())


def open_check(backend: str = "auto") -> LearntCheck:
    """Its network is loaded when it is first needed."""
    folder = check_folder()

    def load() -> VerdictNetwork:
        try:
            if _uses_torch(backend):
                require_full("--backend torch")
                with _importing_fairseq():
                    from fairseq_styletx.rewriters.check.on_torch import TorchVerdicts
                return TorchVerdicts(folder)
            from fairseq_styletx.rewriters.check.engine import EngineVerdicts

            return _or_else(EngineVerdicts, None, folder)
        except UnavailableError as error:
            raise UnavailableError(f"the check cannot run: {error}") from None

    return LearntCheck(CheckSettings.load(folder), load)


def load_classifier(name: str, may_use_torch: bool = True) -> PairClassifier:
    from fairseq_styletx.rewriters.pretrained.onnx.network import EngineClassifier

    def on_torch(name: str) -> PairClassifier:
        with _importing_fairseq():
            from fairseq_styletx.rewriters.pretrained.torch.network import TorchClassifier
        return TorchClassifier(name, "cpu")

    return _or_else(EngineClassifier, on_torch if may_use_torch else None, name)


def _or_else(
    on_engine: Callable[[Name], Loaded], on_torch: Callable[[Name], Loaded] | None, name: Name
) -> Loaded:
    try:
        return on_engine(name)
    except (UnsupportedError, OSError) as error:
        if on_torch:
            logger.warning(f"using torch, which is slower: {explain(error)}")
            return on_torch(name)
        if isinstance(error, OSError):
            raise UnavailableError(
                f"cannot keep the converted model ({error.filename or 'disk'}: {error.strerror}); "
                "set HF_HOME to a writable folder with room"
            ) from None
        advice = "use --backend torch" if is_full() else f"get torch, in a clone: {GET_FULL}"
        raise InputError(f"{error}; {advice}") from None


def _small(folder: Path, teacher: bool) -> Rewriter:
    require_full("a model that is not pretrained, such as small,")
    with _importing_fairseq():
        from fairseq_styletx.rewriters.small.loading import load_small
    return load_small(folder, teacher)


def _prompted(
    folder: Path, load: Callable[[], Network], check: LearntCheck, on_gpu: bool
) -> Rewriter:
    def checked_load() -> Network:
        try:
            require_memory(0 if on_gpu else Card.load(folder).megabytes)
            return load()
        except UnavailableError as error:
            raise UnavailableError(f"{error}; or use --model fast, which is far smaller") from None

    return PromptedRewriter(folder, checked_load, check, on_cpu=not on_gpu)


def open_rewriter(
    folder: Path, teacher: bool = False, backend: str = "auto", check: LearntCheck | None = None
) -> Rewriter:
    """A small model has no use for the `check`."""
    uses_torch = _uses_torch(backend)
    if not (adapter := adapter_in(folder)):
        if backend == "engine":
            raise InputError("the engine runs only pretrained rewriters; leave out --backend")
        return _small(folder, teacher)
    if teacher:
        raise InputError("a pretrained rewriter has no teacher; leave out --teacher")
    may_use_torch = backend == "auto" and is_full()
    load: Callable[[], Network] = partial(_on_torch, adapter)
    if uses_torch:
        require_full("--backend torch")
    else:
        load = partial(_or_else, _on_engine, _on_torch if may_use_torch else None, adapter)
    if AdapterSettings.load(adapter).is_prompted:
        return _prompted(adapter, load, check or open_check(backend), uses_torch and _has_gpu())
    network = load()
    if hasattr(network, "rewriter"):
        return network.rewriter(check).steered_by(adapter)
    classifier = partial(load_classifier, may_use_torch=may_use_torch)
    return PretrainedRewriter(network, classifier, NARROW, check).steered_by(adapter)
