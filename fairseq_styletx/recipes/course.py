"""What the pretrained recipe is asked to do: a lesson, a model to start from, and the time."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from fairseq_styletx.errors import InputError
from fairseq_styletx.lessons.material import Lesson, Material
from fairseq_styletx.recipes.job import Job
from fairseq_styletx.recipes.stage import Hardware
from fairseq_styletx.runs.adapter import DEFAULT_BACKBONE, DEFAULT_RANK, AdapterSettings
from fairseq_styletx.runs.finding import find_adapter
from fairseq_styletx.text.styles import MAX_STYLES

ENGLISH_ENTAILMENT = "cross-encoder/nli-deberta-v3-small"


@dataclass(frozen=True)
class Course:
    material: Material
    lesson: Lesson
    seed: int
    minutes: float | None
    differ_by: str = "auto"
    hardware: Hardware = field(default_factory=Hardware)
    backbone: str | None = None

    @cached_property
    def start(self) -> AdapterSettings:
        """Of the model to go on from, or of a bare backbone."""
        name = self.backbone or DEFAULT_BACKBONE
        name = str(Path(name).resolve()) if Path(name).is_dir() else name
        if not self.material.start:
            return AdapterSettings(name, "", DEFAULT_RANK, [], [], {}, "")
        found = AdapterSettings.load(find_adapter(self.material.start))
        if self.backbone and name != found.backbone:
            raise InputError(
                f"{self.material.from_model} is built on {found.backbone}; leave out --backbone"
            )
        return found

    @property
    def new_styles(self) -> list[str]:
        return [style for style in self.lesson.styles if style not in self.start.styles]

    @cached_property
    def changes_meaning(self) -> bool:
        """Pairs are too few to tell by, and most are of registers."""
        if self.differ_by != "auto" or not self.lesson.corpus:
            return self.differ_by == "meaning"
        return not Job(self.material.source, self.lesson.corpus, self.seed, None).are_dialects

    @cached_property
    def goal(self) -> AdapterSettings:
        """Of the model that it leads to. The old styles stay as they were."""
        start, new = self.start, self.new_styles
        if len(start.styles + new) > MAX_STYLES:
            raise InputError(f"a model can have {MAX_STYLES} styles; teach fewer, or start afresh")
        opposites = dict(self.lesson.directions) if len(new) == len(self.lesson.styles) == 2 else {}
        return replace(
            start,
            styles=start.styles + new,
            meaning_styles=start.meaning_styles + new * self.changes_meaning,
            opposites=start.opposites | opposites,
        )

    @cached_property
    def language(self) -> str:
        from fairseq_styletx.lessons.language import language_of  # Slow to import.

        return language_of(self.lesson.some_texts)

    @property
    def filter_model(self) -> str:
        """What checks that a chat model's rewrites keep the meaning, if anything can."""
        if self.changes_meaning or self.lesson.styles[0] in self.start.meaning_styles:
            return ""
        return self.start.entailment_model or ENGLISH_ENTAILMENT * (self.language == "en")

    @property
    def settings(self) -> dict[str, Any]:
        """What must stay the same for a run to resume. An endpoint's key is no part of it."""
        chat = self.material.chat
        return {
            "seed": self.seed,
            "minutes": self.minutes,
            "differ-by": self.differ_by,
            "workers": self.hardware.workers,
            "gpu": self.hardware.has_gpu,
            "from-model": self.material.start,
            "backbone": self.start.backbone,
            "llm": chat and chat.lasting_name,
            "to": chat and chat.description,
            "data": self.lesson.digest,
        }
