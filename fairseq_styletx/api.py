"""Loading a run folder, and rewriting and explaining strings with it."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, overload

import torch
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from fairseq_styletx.data.segmentation import sentence_spans
from fairseq_styletx.data.styles import style_index
from fairseq_styletx.data.subwords import Subwords
from fairseq_styletx.data.text import MAX_LINE_LENGTH
from fairseq_styletx.data.tokenizer import DictionaryCutter, Tokenizer, cut_typed
from fairseq_styletx.data.vocabulary import Vocabulary
from fairseq_styletx.errors import InputError
from fairseq_styletx.generation.explainer import Explainer
from fairseq_styletx.generation.explanation import ExplainedSentence, Explanation
from fairseq_styletx.generation.results import Result, Results
from fairseq_styletx.generation.texts import TextRewriter
from fairseq_styletx.models.base import load_frozen
from fairseq_styletx.models.rewriter import Rewriter
from fairseq_styletx.recipes.manifest import FILE_NAME, Manifest
from fairseq_styletx.recipes.stage import BIN, CLASSIFIER, LANGUAGE_MODEL
from fairseq_styletx.scoring.reranking import DEFAULT_STRENGTH
from fairseq_styletx.tasks.transfer import StyleTransferConfig, StyleTransferTask

BUNDLED_MODEL = Path(__file__).with_name("bundled")
RERANK_BEAM = 16
MAX_NBEST = 100


def load_task(run: Path, teacher: bool = False) -> StyleTransferTask:
    """The fairseq task of a finished run, with its model loaded."""
    manifest = Manifest.load(run)
    if manifest.unfinished:
        raise InputError(
            f"{run} has not finished its {manifest.unfinished[0]} stage; "
            "run the same styletx train command again to resume"
        )
    if teacher and not manifest.teacher:
        raise InputError(f"{run} has no teacher; train it with --teacher, or rewrite without")
    try:
        options = manifest.transfer_options | (manifest.teacher_options if teacher else {})
        config = OmegaConf.structured(StyleTransferConfig(**options))
    except (TypeError, OmegaConfBaseException):
        raise InputError(f"{run / FILE_NAME} is damaged; restore it or train again") from None
    config.data = str(run / BIN)
    config.classifier, config.language_model = str(run / CLASSIFIER), str(run / LANGUAGE_MODEL)
    config.teacher = str(run / str(manifest.teacher)) if teacher else ""

    task = StyleTransferTask(config)
    model = load_frozen(run / manifest.checkpoint, Rewriter, task)
    task.model = model.to("cuda" if torch.cuda.is_available() else "cpu")
    task.model.precision = config.precision
    return task


def load_tokenizer(run: Path, vocabulary: Vocabulary) -> Tokenizer:
    subwords = Manifest.load(run).subwords
    cutter = Subwords(run / subwords).cut if subwords else DictionaryCutter(vocabulary.indices)
    return partial(cut_typed, cutter)


def _checked(text: object, what: str) -> str:
    if not isinstance(text, str):
        raise TypeError(f"{what} is {type(text).__name__}, not str; leave out or fill empty values")
    if len(text) > MAX_LINE_LENGTH:
        raise InputError(f"{what} has over {MAX_LINE_LENGTH:,} characters; give it in parts")
    return text


class StyleTransfer:
    """A trained model. It serves one thread at a time."""

    def __init__(self, task: StyleTransferTask, tokenizer: Tokenizer) -> None:
        self._task, self._tokenizer = task, tokenizer

    @classmethod
    def load(cls, run: str | Path | None = None, *, teacher: bool = False) -> "StyleTransfer":
        """Open a run folder, or else the bundled sentiment model, on the GPU if there is one.

        With `teacher`, the run's pretrained teacher takes part in every rewrite.
        """
        folder = BUNDLED_MODEL if run is None else Path(run).expanduser()
        task = load_task(folder, teacher)
        return cls(task, load_tokenizer(folder, task.corpus.vocabulary))

    @property
    def styles(self) -> list[str]:
        return list(self._task.corpus.styles)

    def __repr__(self) -> str:
        return f"StyleTransfer(styles={self.styles})"

    @overload
    def transfer(  # type: ignore[overload-overlap]
        self,
        text: str,
        to: str,
        *,
        source: str | None = ...,
        strength: float = ...,
        keep: str | Sequence[str] = ...,
        nbest: int = ...,
        rerank: bool = ...,
        relevance: bool = ...,
    ) -> Result: ...

    @overload
    def transfer(
        self,
        text: Iterable[str],
        to: str,
        *,
        source: str | None = ...,
        strength: float = ...,
        keep: str | Sequence[str] = ...,
        nbest: int = ...,
        rerank: bool = ...,
        relevance: bool = ...,
    ) -> Results: ...

    def transfer(
        self,
        text: str | Iterable[str],
        to: str,
        *,
        source: str | None = None,
        strength: float = DEFAULT_STRENGTH,
        keep: str | Sequence[str] = (),
        nbest: int = 1,
        rerank: bool = True,
        relevance: bool = False,
    ) -> Result | Results:
        """Rewrite a text, or each of several, into style `to`, sentence by sentence.

        `source` is the texts' style, detected for each sentence if not given. `keep` is words or
        phrases that must survive. Each sentence gets up to `nbest` rewrites, with their words'
        predicted relevance if asked.
        """
        if not 1 <= nbest <= MAX_NBEST:
            raise InputError(f"nbest is {nbest}; give a number from 1 to {MAX_NBEST}")
        texts = [text] if isinstance(text, str) else text
        checked = [_checked(item, f"text {number}") for number, item in enumerate(texts)]
        beam = max(nbest, RERANK_BEAM if rerank else 1)
        phrases = [keep] if isinstance(keep, str) else list(keep)
        rewriter = TextRewriter(
            self._task.pipeline(beam, strength, rerank, phrases, nbest),
            self.styles,
            style_index(self.styles, to),
            None if source is None else style_index(self.styles, source),
            nbest,
            relevance,
            self._task.cfg.least_opposition,
        )
        results = Results(rewriter.rewrite(checked, self._tokenizer))
        return results[0] if isinstance(text, str) else results

    def explain(
        self, text: str, to: str | None = None, *, source: str | None = None, **options: Any
    ) -> Explanation:
        """The word relevance of each sentence and of its rewrite into `to`, or every other style.

        `source` and the other options are those of `transfer`.
        """
        task, styles = self._task, self.styles
        explain = Explainer(task.classifier, task.corpus.vocabulary, self._tokenizer, styles)
        own_style = None if source is None else style_index(styles, source)
        wanted = None if to is None else [styles[style_index(styles, to)]]
        sentences = []
        for start, end in sentence_spans(_checked(text, "the text")):
            line = explain(text[start:end], own_style)
            rewrites = [
                explain(self.transfer(line.text, style, source=line.style, **options).text, number)
                for number, style in enumerate(styles)
                if (style in wanted if wanted else style != line.style)
            ]
            sentences.append(ExplainedSentence(line, rewrites))
        return Explanation(sentences)
