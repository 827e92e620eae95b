"""Completing a checkpoint's settings, from which `fairseq-validate` and the hub build a task."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fairseq.criterions import CRITERION_DATACLASS_REGISTRY
from fairseq.dataclass.configs import FairseqConfig
from fairseq.tasks import TASK_DATACLASS_REGISTRY
from omegaconf import DictConfig, OmegaConf, open_dict

from fairseq_styletx.formats.corpus import subwords
from fairseq_styletx.models.language_model import LanguageModel
from fairseq_styletx.models.text_cnn import TextCnn
from fairseq_styletx.rewriters.small.options import SmallOptions
from fairseq_styletx.storage.layout import BIN, CLASSIFIER, LANGUAGE_MODEL
from fairseq_styletx.storage.manifest import FILE_NAME, Manifest
from fairseq_styletx.tasks.patches.command_flags import CommandFlags

PATH_OPTIONS = ("data", "classifier", "language_model", "teacher")


def complete(cfg: DictConfig, kind: type, checkpoint: Path) -> None:
    """`kind` is the model's class. A checkpoint of a run lies in its stage's folder."""
    run = checkpoint.absolute().parent.parent
    with open_dict(cfg):
        if "task" not in cfg:
            for name, section in (_defaults(FairseqConfig) | _exported(kind, run)).items():
                if name != "model":
                    cfg[name] = section
        for name, registry in [
            ("task", TASK_DATACLASS_REGISTRY),
            ("criterion", CRITERION_DATACLASS_REGISTRY),
        ]:
            if isinstance(cfg[name], DictConfig) and cfg[name]._name in registry:
                cfg[name] = _up_to_date(cfg[name], registry[cfg[name]._name])
        # Stages are trained inside their run, which may since have moved.
        for name in PATH_OPTIONS:
            if (path := getattr(cfg.task, name, None)) and (run / path).exists():
                cfg.task[name] = str(run / path)
        if not cfg.bpe and (model := run / "corpus" / subwords.FILE_NAME).is_file():
            cfg.bpe = {"_name": "sentencepiece", "sentencepiece_model": str(model)}


def forget_training(cfg: DictConfig, keywords: Mapping[str, Any]) -> None:
    """Give the hub the commands' defaults, in place of the flags that served the model's training.

    They stay if its `keywords` ask for reranking and leave the helpers to the run.
    """
    needs_helpers = "classifier" not in keywords and keywords.keys() & {"strength", "teacher"}
    if keywords.get("target_style") and not (keywords.get("rerank") or needs_helpers):
        defaults = _defaults(SmallOptions) | _defaults(CommandFlags) | {"precision": "auto"}
        for name in (defaults.keys() - {"_name"}) & set(cfg.task):
            cfg.task[name] = defaults[name]


def _defaults(config: type) -> Any:
    return OmegaConf.to_container(OmegaConf.structured(config), enum_to_str=True)


def _up_to_date(saved: DictConfig, config: type) -> dict[str, Any]:
    """fairseq fails on an option that has since gone, and cannot override one that is newer."""
    defaults = _defaults(config)
    return defaults | {name: saved[name] for name in defaults if name in saved}


def _exported(kind: type, run: Path) -> dict[str, Any]:
    """An export keeps only the model's settings. A rewriter is validated by its likelihood."""
    for helper, name in [
        (TextCnn, "style_classification"),
        (LanguageModel, "style_language_modeling"),
    ]:
        if issubclass(kind, helper):
            return {"task": {"_name": name, "data": BIN}, "criterion": {"_name": name}}
    task: dict[str, Any] = {"_name": "style_denoising", "data": BIN}
    if (run / FILE_NAME).is_file():
        task |= Manifest.load(run).transfer_options
        task |= {"classifier": CLASSIFIER, "language_model": LANGUAGE_MODEL}
    return {"task": task, "criterion": {"_name": "sedae", "mle_weight": 1.0}}
