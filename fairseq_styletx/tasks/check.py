"""Training the check on rewrites and a reader's verdicts."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairseq.dataclass import FairseqDataclass
from fairseq.tasks import FairseqTask, register_task
from omegaconf import MISSING

from fairseq_styletx.compat import option
from fairseq_styletx.data.example_datasets import ByteDictionary
from fairseq_styletx.data.reading_datasets import ReadingDataset
from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.corpus.readings import read_readings
from fairseq_styletx.models.check import CheckModel
from fairseq_styletx.storage.hub import newest_revision


@dataclass
class StyleCheckConfig(FairseqDataclass):
    data: str = option(MISSING, "folder of <split>.jsonl, with style, source, rewrite and verdict")
    meaning_styles: str = option("negative,positive", "styles that change what is said, not how")


@register_task("style_check", dataclass=StyleCheckConfig)
class StyleCheckTask(FairseqTask):
    model: CheckModel
    source_dictionary = target_dictionary = ByteDictionary()

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> CheckModel:
        if not hasattr(cfg, "adapted_layers"):
            raise InputError("--task style_check needs --arch check, or a checkpoint of one")
        # fairseq saves this very object, so a checkpoint knows its classifier.
        if Path(cfg.classifier).is_dir():
            cfg.classifier = str(Path(cfg.classifier).resolve())
        cfg.classifier_revision = cfg.classifier_revision or newest_revision(cfg.classifier)
        self.model = super().build_model(cfg, from_checkpoint)
        return self.model

    def load_dataset(self, split: str, combine: bool = False, **unused: Any) -> None:
        readings = read_readings(Path(self.cfg.data, f"{split}.jsonl"))
        by_meaning = self.cfg.meaning_styles.split(",")
        self.datasets[split] = ReadingDataset(readings, self.model.inputs, by_meaning)
