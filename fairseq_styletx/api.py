"""Loading a run folder and rewriting strings with it."""

from collections.abc import Sequence
from pathlib import Path

import torch
from omegaconf import OmegaConf

from fairseq_styletx.data.styles import style_index
from fairseq_styletx.errors import InputError
from fairseq_styletx.generation.generator import Generator
from fairseq_styletx.models.base import load_frozen
from fairseq_styletx.models.rewriter import Rewriter
from fairseq_styletx.recipes.manifest import Manifest
from fairseq_styletx.recipes.stage import BIN
from fairseq_styletx.tasks.transfer import StyleTransferConfig, StyleTransferTask


class StyleTransfer:
    def __init__(self, task: StyleTransferTask, generator: Generator) -> None:
        self._task, self._generator = task, generator

    @classmethod
    def load(cls, run: str | Path) -> "StyleTransfer":
        """Open a folder made by `styletx train`, on the GPU if there is one."""
        run = Path(run)
        manifest = Manifest.load(run)
        if manifest.unfinished:
            raise InputError(
                f"{run} has not finished its {manifest.unfinished[0]} stage; "
                "run the same styletx train command again to resume"
            )
        config = StyleTransferConfig(data=str(run / BIN), **manifest.transfer_options)
        task = StyleTransferTask(OmegaConf.structured(config))
        model = load_frozen(run / manifest.checkpoint, Rewriter, task)
        task.model = model.to("cuda" if torch.cuda.is_available() else "cpu")
        return cls(task, Generator(model, manifest.beam, config.shortlist_size))

    @property
    def styles(self) -> list[str]:
        return list(self._task.corpus.styles)

    def transfer(self, texts: Sequence[str], to: str, source: str | None = None) -> list[str]:
        """Rewrite each text into style `to`. Texts said to be in that style already are kept."""
        style = style_index(self.styles, to)
        if source is not None and style_index(self.styles, source) == style:
            return list(texts)
        vocabulary = self._task.corpus.vocabulary
        sentences = vocabulary.parse(texts)
        rewrites = self._generator.rewrite([s.ids for s in sentences], [style] * len(sentences))
        return [
            sentence.rewritten(vocabulary.spell(best.tokens))
            for sentence, (best, *_) in zip(sentences, rewrites, strict=True)
        ]
