"""The recipe that adapts a pretrained model: to pairs, unpaired texts, or a chat model's pairs."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairseq_styletx.formats.corpus.aligned import has_aligned_files
from fairseq_styletx.formats.corpus.pairs import WITH_A_CHAT_MODEL
from fairseq_styletx.storage import hub
from fairseq_styletx.storage.finding import find_start
from fairseq_styletx.training.job import Job
from fairseq_styletx.training.recipes.adaptation import Adaptation
from fairseq_styletx.training.recipes.base import ALIGNED_HINT, Plan

if TYPE_CHECKING:
    from fairseq_styletx.training.validation.report import RunReport

# Sentences of each unpaired style, and pairs for a bare backbone.
ENOUGH_SENTENCES, ENOUGH_PAIRS = 200, 100


def _advice(adaptation: Adaptation) -> list[str]:
    from fairseq_styletx.training.examples.rehearsal import stored_files

    job = adaptation.job
    given, data, lines = job.data.given, job.data, []
    if given.start:
        kept = [style for style in adaptation.start.styles if style not in data.styles]
        stored = stored_files(find_start(given.start))
        how = "pairs that it learnt from" if stored else "its own rewrites of your texts"
        name = "fast (ready cannot learn more)" if given.start == "ready" else given.from_model
        lines.append(f"It starts from {name}, and rehearses {how}")
        lines[-1] += f", to keep {', '.join(kept)}" if kept else ""
    elif adaptation.language == "en" and not (
        job.backbone or data.corpus or adaptation.backbone.is_large
    ):
        lines.append(
            "hint: --from-model fast adds the style to the fast model, which is a head start"
        )
    if data.corpus and has_aligned_files(given.source):
        lines.append(ALIGNED_HINT)
    return lines


def _lack(job: Job) -> str | None:
    pairs, corpus = job.data.pairs, job.data.corpus
    if pairs:
        count = len(pairs.train + pairs.valid) // len(job.data.directions)
        if count < ENOUGH_PAIRS // (2 if job.data.given.start else 1):
            return f"{count} pairs are few; give {ENOUGH_PAIRS} or more, or {WITH_A_CHAT_MODEL}"
    sizes = {s: len(corpus.train[s] + corpus.valid[s]) for s in corpus.styles} if corpus else {}
    if few := [style for style, size in sizes.items() if size < ENOUGH_SENTENCES]:
        return f"{few[0]} has only {sizes[few[0]]} sentences; give {ENOUGH_SENTENCES} or more"
    return None


class PretrainedRecipe:
    """Its imports wait until they are needed, since they take seconds."""

    def __init__(self, job: Job) -> None:
        self.job, self.adaptation = job, Adaptation(job)

    @property
    def settings(self) -> dict[str, Any]:
        """An endpoint's key is no part of them."""
        given, writer = self.job.data.given, self.job.data.given.writer
        return self.job.settings | {
            "from-model": given.start,
            "backbone": self.adaptation.start.backbone,
            "llm": writer and writer.chat and writer.chat.lasting_name,
            "to": writer and writer.to,
            "data": self.job.data.digest,
        }

    def plan(self, is_dry: bool) -> Plan:
        from fairseq_styletx.evaluation.diagnosis import confusions
        from fairseq_styletx.training.examples.language import language_warning
        from fairseq_styletx.training.recipes.pretrained_stages import pretrained_stages

        job, adaptation, data, goal = self.job, self.adaptation, self.job.data, self.adaptation.goal
        notes = [job.difference] if adaptation.new_styles else []
        notes += filter(None, [adaptation.backbone.reason])
        if chat := data.given.writer and data.given.writer.chat:
            # The stage that asks gives the notice, with its count.
            requests = f"at most {sum(map(len, data.texts.values())):,} requests"
            notes += [chat.notice(requests)] if is_dry else []
        if not is_dry:
            hub.check_backbone(goal.backbone, goal.revision)
        warnings = [_lack(job), language_warning(goal.backbone, goal.revision, data.some_texts)]
        warnings += confusions(data.corpus.train) if data.corpus else []
        stages = pretrained_stages(adaptation)
        return Plan(stages, notes + _advice(adaptation), list(filter(None, warnings)))

    def validate(self, run: Path, plan: Plan) -> "RunReport":
        from fairseq_styletx.training.validation.runs import validate_pretrained

        return validate_pretrained(run, self.adaptation, plan.stages, plan.warnings)
