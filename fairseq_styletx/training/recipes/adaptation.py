"""The settings of the model that the pretrained recipe starts from, and of the one it makes."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from fairseq_styletx.errors import InputError
from fairseq_styletx.rewriters.pretrained.onnx.cache import is_converted
from fairseq_styletx.storage import hub
from fairseq_styletx.storage.adapter import DEFAULT_RANK, AdapterSettings
from fairseq_styletx.storage.finding import DEFAULT_MODEL, SHIPPED, find_adapter
from fairseq_styletx.text.styles import MAX_STYLES
from fairseq_styletx.training.job import Job
from fairseq_styletx.training.recipes.backbone import SLOWNESS, Backbone, choose_backbone

ENGLISH_ENTAILMENT = "cross-encoder/nli-deberta-v3-small"
LEAST_MINUTES_TO_COMPARE = 10


@dataclass(frozen=True)
class Adaptation:
    job: Job

    @cached_property
    def backbone(self) -> Backbone:
        return choose_backbone(self.job)

    @property
    def slowness(self) -> int:
        """Against the small backbone's time. A GPU's time is not planned."""
        return SLOWNESS if self.backbone.is_large and not self.job.hardware.has_gpu else 1

    @cached_property
    def start(self) -> AdapterSettings:
        """Of the model to go on from, or of a bare backbone."""
        given = self.job.data.given
        name, revision, *_ = self.backbone
        if not given.start:
            return AdapterSettings(name, revision, DEFAULT_RANK, [], [], {}, "")
        found = AdapterSettings.load(find_adapter(given.start))
        if self.job.backbone and name != found.backbone:
            raise InputError(
                f"{given.from_model} is built on {found.backbone}; leave out --backbone"
            )
        return found

    @property
    def new_styles(self) -> list[str]:
        return [style for style in self.job.data.styles if style not in self.start.styles]

    @cached_property
    def goal(self) -> AdapterSettings:
        """Of the model that it leads to. The old styles stay as they were."""
        start, new = self.start, self.new_styles
        if len(start.styles + new) > MAX_STYLES:
            raise InputError(f"a model can have {MAX_STYLES} styles; teach fewer, or start afresh")
        opposites = (
            dict(self.job.data.directions) if len(new) == len(self.job.data.styles) == 2 else {}
        )
        return replace(
            start,
            styles=start.styles + new,
            meaning_styles=start.meaning_styles + new * (not self.job.are_dialects),
            opposites=start.opposites | opposites,
        )

    @cached_property
    def language(self) -> str:
        from fairseq_styletx.training.examples.language import corpus_language  # Slow to import.

        return corpus_language(self.job.data.some_texts)

    @cached_property
    def is_compared(self) -> bool:
        """With the ready model. That is worth neither a download nor much of a short run."""
        job, ready = self.job, AdapterSettings.load(SHIPPED[DEFAULT_MODEL])
        if not job.data.pairs or (job.minutes or math.inf) < LEAST_MINUTES_TO_COMPARE:
            return False
        if self.backbone.is_large or job.hardware.has_gpu:
            return self.backbone.is_large or hub.is_downloaded(ready.backbone)
        return is_converted(ready.backbone, ready.revision)

    @property
    def filter_model(self) -> str:
        """What checks that a chat model's rewrites keep the meaning, if anything can."""
        if not self.job.are_dialects or self.job.data.styles[0] in self.start.meaning_styles:
            return ""
        return self.start.entailment_model or ENGLISH_ENTAILMENT * (self.language == "en")
