"""Mending the places where fairseq's commands give a plugin no say."""

import sys
import traceback
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import wraps
from pathlib import Path
from types import TracebackType
from typing import Any, TextIO

from fairseq import checkpoint_utils, utils
from fairseq.dataclass.utils import overwrite_args_by_name
from fairseq.models import ARCH_MODEL_REGISTRY, ema

from fairseq_styletx.compat import is_stock_command
from fairseq_styletx.errors import InputError
from fairseq_styletx.models.base import StyleModel
from fairseq_styletx.models.pretrained import AdaptedModel
from fairseq_styletx.tasks.patches.saved_settings import complete, forget_training

Function = Callable[..., Any]
GENERATE = "fairseq_cli.generate"


def _completing(load: Function) -> Function:
    @wraps(load)
    def load_and_complete(path: str, arg_overrides: Any = None, *others: Any, **named: Any) -> Any:
        state = load(path, arg_overrides, *others, **named)
        name = getattr(getattr(state.get("cfg"), "model", None), "_name", None)
        kind = ARCH_MODEL_REGISTRY.get(name, object)
        if issubclass(kind, StyleModel | AdaptedModel):
            complete(state["cfg"], kind, Path(path))
            if issubclass(kind, StyleModel):
                forget_training(state["cfg"], arg_overrides or {})
            overwrite_args_by_name(state["cfg"], arg_overrides or {})
            # The trainer means to start an average from the weights, but has deleted them by then.
            state["extra_state"].setdefault("ema", state["model"])
        return state

    return load_and_complete


def _needing_paths(function: Function) -> Function:
    @wraps(function)
    def checked(*arguments: Any, **named: Any) -> Any:
        if arguments and arguments[0] in (None, [None]):
            raise InputError("--path is missing; give the model's checkpoint")
        return function(*arguments, **named)

    return checked


def _printing_to_the_results(generate: Function) -> Function:
    """The file of `--results-path` is handed to nobody, and our R- and F- lines belong in it."""

    @wraps(generate)
    def redirected(cfg: Any, output_file: TextIO) -> Any:
        with redirect_stdout(output_file):
            return generate(cfg, output_file)

    return redirected


def _blaming_the_flags(report: Function) -> Function:
    """The commands check their flags by assertions, whose messages need no traceback."""

    def hook(kind: type, error: BaseException, trace: TracebackType | None) -> None:
        frames = traceback.extract_tb(trace)
        file = Path(frames[-1].filename if frames else "")
        if kind is AssertionError and file.parent.name == "fairseq_cli" and "--" in str(error):
            kind, error = InputError, InputError(str(error))
        # `fairseq-validate` has no default task, and looks that up.
        elif kind is KeyError and error.args == (None,) and file.match("fairseq/options.py"):
            kind, error = InputError, InputError("--task is missing; give --task style_transfer")
        report(kind, error, trace)

    return hook


class _AverageOfWeights(ema.EMA):
    """fairseq's would average our fingerprints and counts too, and fail on whole numbers."""

    def __init__(self, model: Any, *others: Any, **named: Any) -> None:
        super().__init__(model, *others, **named)
        state = model.state_dict()
        self.skip_keys.update(name for name in state if not state[name].is_floating_point())

    def restore(self, state_dict: dict[str, Any], build_fp32_params: bool = False) -> None:
        """Each step leaves out the format's version, without which our models load nothing."""
        super().restore(self.model.state_dict() | state_dict, build_fp32_params)


def mend() -> None:
    checkpoint_utils.load_checkpoint_to_cpu = _completing(checkpoint_utils.load_checkpoint_to_cpu)
    vars(ema)["EMA"] = _AverageOfWeights
    if is_stock_command():
        sys.excepthook = _blaming_the_flags(sys.excepthook)
        utils.split_paths = _needing_paths(utils.split_paths)
        checkpoint_utils.load_model_ensemble_and_task = _needing_paths(
            checkpoint_utils.load_model_ensemble_and_task
        )
    # Run by `python -m`, the command's module goes by another name.
    for module in {sys.modules.get(GENERATE), sys.modules["__main__"]}:
        if getattr(getattr(module, "__spec__", None), "name", None) == GENERATE:
            vars(module)["_main"] = _printing_to_the_results(vars(module)["_main"])
