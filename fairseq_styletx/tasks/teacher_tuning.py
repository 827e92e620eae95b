"""Tuning a small model's teacher to predict the words of each style's sentences."""

from dataclasses import dataclass
from typing import Any

from fairseq.tasks import register_task

from fairseq_styletx.compat import option
from fairseq_styletx.data.datasets import PairDataset
from fairseq_styletx.errors import InputError
from fairseq_styletx.rewriters.small.teacher import loading
from fairseq_styletx.rewriters.small.teacher.packing import check_packing
from fairseq_styletx.tasks.parts.base import StyleTask, StyleTaskConfig

VALIDATION_SENTENCES = 200


@dataclass
class TeacherTuningConfig(StyleTaskConfig):
    pretrained: str = option("", "Hugging Face name or folder of the language model")
    sample_size: int = option(0, "sentences to tune on, the styles in equal shares (0: all)")


@register_task("teacher_tuning", dataclass=TeacherTuningConfig)
class TeacherTuningTask(StyleTask):
    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        if not self.cfg.pretrained or not hasattr(cfg, "architecture"):
            raise InputError("this task tunes a teacher; give --arch teacher and --pretrained")
        # fairseq saves this very object, so the checkpoint can be opened without the original.
        cfg.architecture = loading.architecture(self.cfg.pretrained)
        model = super().build_model(cfg, from_checkpoint)
        model.adopt(*loading.download(self.cfg.pretrained), self.corpus.vocabulary)
        check_packing(model.network, self.cfg.pretrained)
        return model

    def load_dataset(self, split: str, combine: bool = False, **unused: Any) -> None:
        is_training, sentences = split == self.cfg.train_subset, self.corpus.split(split)
        size = self.cfg.sample_size if is_training else VALIDATION_SENTENCES
        indices = sentences.sample(size, 0, self.cfg.seed)
        self.datasets[split] = PairDataset(self.real_pairs(sentences, indices))
