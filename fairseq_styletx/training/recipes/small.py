"""A recipe that trains a small model from scratch, on labelled texts."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairseq_styletx.formats.corpus.aligned import has_aligned_files
from fairseq_styletx.training.job import Job
from fairseq_styletx.training.recipes.base import ALIGNED_HINT, Plan
from fairseq_styletx.training.recipes.stage import Stage

if TYPE_CHECKING:
    from fairseq_styletx.training.validation.report import RunReport


@dataclass(frozen=True)
class SmallRecipe:
    """Its imports wait until they are needed, since they take seconds."""

    stages: Callable[[Job], list[Stage]]
    job: Job

    @property
    def settings(self) -> dict[str, Any]:
        return self.job.settings | {"teacher": self.job.teacher, "data": self.job.corpus.digest}

    def plan(self, is_dry: bool) -> Plan:
        from fairseq_styletx.evaluation.diagnosis import confusions, shortage

        job, given = self.job, self.job.data.given
        if job.teacher:
            from fairseq_styletx.rewriters.small.teacher.loading import check_teacher

            check_teacher(job.teacher, reads_weights=not is_dry)
        lack = shortage(job.corpus.train)
        hints = [ALIGNED_HINT] if has_aligned_files(given.source) else []
        if not (given.recipe or hints):
            gain = "needs less text" if lack else "is slower, but writes better English"
            hints = [f"hint: --recipe pretrained {gain}"]
        warnings = [*filter(None, [lack]), *confusions(job.corpus.train)]
        return Plan(self.stages(job), [job.difference, *hints], warnings)

    def validate(self, run: Path, plan: Plan) -> "RunReport":
        from fairseq_styletx.training.validation.runs import validate_small

        return validate_small(run, self.job, plan.stages, plan.warnings)
