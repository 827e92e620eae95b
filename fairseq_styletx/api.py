"""Loading a run folder and rewriting strings with it."""

from collections.abc import Sequence
from pathlib import Path

import torch
from omegaconf import OmegaConf

from fairseq_styletx.data.styles import style_index
from fairseq_styletx.errors import InputError
from fairseq_styletx.generation.results import Result, describe
from fairseq_styletx.models.base import load_frozen
from fairseq_styletx.models.rewriter import Rewriter
from fairseq_styletx.recipes.manifest import Manifest
from fairseq_styletx.recipes.stage import BIN, CLASSIFIER, LANGUAGE_MODEL
from fairseq_styletx.scoring.reranking import DEFAULT_STRENGTH
from fairseq_styletx.tasks.transfer import StyleTransferConfig, StyleTransferTask

RERANK_BEAM = 16


def load_task(run: Path) -> StyleTransferTask:
    """The fairseq task of a finished run, with its model loaded."""
    manifest = Manifest.load(run)
    if manifest.unfinished:
        raise InputError(
            f"{run} has not finished its {manifest.unfinished[0]} stage; "
            "run the same styletx train command again to resume"
        )
    config = StyleTransferConfig(
        data=str(run / BIN),
        classifier=str(run / CLASSIFIER),
        language_model=str(run / LANGUAGE_MODEL),
        **manifest.transfer_options,
    )
    task = StyleTransferTask(OmegaConf.structured(config))
    model = load_frozen(run / manifest.checkpoint, Rewriter, task)
    task.model = model.to("cuda" if torch.cuda.is_available() else "cpu")
    return task


class StyleTransfer:
    def __init__(self, task: StyleTransferTask) -> None:
        self._task = task

    @classmethod
    def load(cls, run: str | Path) -> "StyleTransfer":
        """Open a folder made by `styletx train`, on the GPU if there is one."""
        return cls(load_task(Path(run)))

    @property
    def styles(self) -> list[str]:
        return list(self._task.corpus.styles)

    def rewrite(
        self,
        texts: Sequence[str],
        to: str,
        *,
        source: str | None = None,
        strength: float = DEFAULT_STRENGTH,
        keep: Sequence[str] = (),
        nbest: int = 1,
        rerank: bool = True,
        relevance: bool = False,
    ) -> list[Result]:
        """Rewrite each text, one sentence, into style `to`.

        `source` is the texts' style, detected if not given. `keep` lists words and phrases that
        must survive. Each result has up to `nbest` rewrites, with their words' relevance if asked.
        """
        if isinstance(texts, str) or isinstance(keep, str):
            raise TypeError("texts and keep are lists of strings, not strings")
        style = style_index(self.styles, to)
        own_style = None if source is None else style_index(self.styles, source)
        beam = max(nbest, RERANK_BEAM if rerank else 1)
        pipeline = self._task.pipeline(beam, strength, rerank, keep)
        sentences = pipeline.vocabulary.parse(texts)
        outcomes = pipeline.run([s.ids for s in sentences], [style] * len(sentences), own_style)
        return describe(pipeline, sentences, outcomes, style, nbest, relevance)
