"""Tuning a pretrained teacher to refill masked style phrases."""

from dataclasses import dataclass
from random import Random
from typing import Any

from fairseq.criterions import FairseqCriterion
from fairseq.tasks import register_task
from torch import Tensor

from fairseq_styletx.compat import option
from fairseq_styletx.data.datasets import Batch, Pair, PairDataset
from fairseq_styletx.data.masks import mask_phrases
from fairseq_styletx.errors import InputError
from fairseq_styletx.models import pretrained
from fairseq_styletx.models.rewriter import Rewriter
from fairseq_styletx.models.teacher import Teacher
from fairseq_styletx.tasks.base import StyleTask
from fairseq_styletx.tasks.editing import EditDenoisingConfig, EditDenoisingTask

VALIDATION_SENTENCES = 100


@dataclass
class InfillingConfig(EditDenoisingConfig):
    pretrained: str = option("", "Hugging Face name or folder of the model to tune")


@register_task("style_infilling", dataclass=InfillingConfig)
class InfillingTask(EditDenoisingTask):
    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Rewriter:
        if not self.cfg.pretrained or not hasattr(cfg, "architecture"):
            raise InputError("this task tunes a teacher; give --arch teacher and --pretrained")
        # fairseq saves this very object, so the checkpoint can be opened without the original.
        cfg.architecture = pretrained.architecture(self.cfg.pretrained)
        model = super().build_model(cfg, from_checkpoint)
        assert isinstance(model, Teacher)
        model.adopt(*pretrained.download(self.cfg.pretrained), self.corpus.vocabulary)
        return model

    def noised(self, pair: Pair, rng: Random) -> Pair:
        return pair._replace(source=mask_phrases(pair.target, self.marks(pair), rng))

    def load_validation(self, split: str) -> None:
        sentences, rng = self.corpus.split(split), Random(0)
        pairs = self.real_pairs(sentences, sentences.sample(VALIDATION_SENTENCES, 0, 0))
        self.datasets[split] = PairDataset([self.noised(pair, rng) for pair in pairs])

    def valid_step(
        self, sample: Batch, model: Rewriter, criterion: FairseqCriterion
    ) -> tuple[Tensor, int, dict[str, Any]]:
        """The loss alone: a sentence without gaps would only be copied."""
        return StyleTask.valid_step(self, sample, model, criterion)
