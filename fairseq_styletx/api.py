"""Loading a run folder, and rewriting and explaining strings with it."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from operator import methodcaller
from pathlib import Path
from typing import Any, overload

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.lines import MAX_LINE_LENGTH
from fairseq_styletx.installation import is_full
from fairseq_styletx.pipeline.explanation import ExplainedSentence, Explanation
from fairseq_styletx.pipeline.options import DEFAULT_STRENGTH, MAX_NBEST, RewriteOptions
from fairseq_styletx.pipeline.pipeline import NOT_THE_TARGET, Passage, Pipeline
from fairseq_styletx.pipeline.results import Result, Results, SentenceResult
from fairseq_styletx.pipeline.rewriter import Rewriter
from fairseq_styletx.rewriters.opening import open_rewriter
from fairseq_styletx.storage.card import Card
from fairseq_styletx.storage.finding import SHIPPED, find_model, styles_of
from fairseq_styletx.storage.hub import UnavailableError
from fairseq_styletx.text.segmentation import sentence_spans
from fairseq_styletx.text.styles import style_index, style_name

logger = logging.getLogger(__name__)

SMALL_MODEL = SHIPPED["small"]


def _checked(text: object, what: str) -> str:
    if not isinstance(text, str):
        raise TypeError(f"{what} is {type(text).__name__}, not str; leave out or fill empty values")
    if len(text) > MAX_LINE_LENGTH:
        raise InputError(f"{what} has over {MAX_LINE_LENGTH:,} characters; give it in parts")
    return text


@dataclass(frozen=True)
class Rewriting:
    """A model with a style and options. Passages of any texts may be rewritten together."""

    _pipeline: Pipeline
    style: str
    _min_confidence: float

    def passages(self, text: str) -> list[Passage]:
        return self._pipeline.passages(_checked(text, "the text"))

    def rewrite(self, passages: Iterable[Passage]) -> Iterator[SentenceResult]:
        """In order, each as soon as it is done."""
        return self._pipeline.rewrite_passages(passages, self.style)

    def result(self, text: str, rewritten: Iterable[SentenceResult]) -> Result:
        """Put a text together from all its rewritten passages."""
        return Result.of(text, list(rewritten)).at_least(self._min_confidence)

    def transfer(self, texts: Iterable[str]) -> Results:
        checked = [_checked(text, f"text {number}") for number, text in enumerate(texts)]
        results = self._pipeline.rewrite(checked, self.style)
        return Results(result.at_least(self._min_confidence) for result in results)


class StyleTransfer:
    """A trained model. Several threads may use it at once."""

    # What `_reload` takes, if the model was loaded from a folder.
    _origin: tuple[str | Path, bool, int, str] | None = None

    def __init__(self, rewriter: Rewriter, card: Card, shortfall: str = "") -> None:
        """`shortfall` is why the small model stands in for the ready one, if it does."""
        self._rewriter, self._card, self._shortfall = rewriter, card, shortfall

    @classmethod
    def load(
        cls, run: str | Path | None = None, *, teacher: bool = False, backend: str = "auto"
    ) -> "StyleTransfer":
        """Open a model's folder, `"small"`, or else the ready model, on the GPU if there is one.

        With `teacher`, the run's pretrained teacher takes part in every rewrite. `backend` is what
        runs a pretrained rewriter: `"engine"`, or `"torch"`.
        """
        folder = find_model(run)
        try:
            model = cls(open_rewriter(folder, teacher, backend), Card.load(folder))
            if failure := model._card.failure:
                logger.warning(f"the training of {folder} failed: {failure}")
            return model._from(folder, teacher, backend)
        except UnavailableError as error:
            if run is not None or not is_full():
                raise
            logger.warning(f"using the small model, which is worse and only for sentiment: {error}")
            small = cls(open_rewriter(SMALL_MODEL), Card.load(SMALL_MODEL), str(error))
            return small._from(SMALL_MODEL)

    def _from(self, folder: Path, teacher: bool = False, backend: str = "auto") -> "StyleTransfer":
        """A shipped model goes by its name, since another machine has it in another place."""
        name = next((name for name, path in SHIPPED.items() if path == folder), folder.resolve())
        changed = max(path.lstat().st_mtime_ns for path in folder.iterdir())
        self._origin = name, teacher, changed, backend
        return self

    @classmethod
    @lru_cache(maxsize=2)
    def _reload(cls, run: str | Path, teacher: bool, changed: int, backend: str) -> "StyleTransfer":
        """Cached, since a pool unpickles for each task. `changed` tells a retrained run apart."""
        return cls.load(run, teacher=teacher, backend=backend)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds where the model is, and not its weights."""
        if self._origin is None:
            raise TypeError("only a model from StyleTransfer.load can be pickled")
        # cloudpickle and dill cannot store the cached method itself.
        return methodcaller("_reload", *self._origin), (type(self),)

    @property
    def styles(self) -> list[str]:
        return list(self._rewriter.styles)

    @property
    def is_slow(self) -> bool:
        """Whether a text takes seconds, so that a command should report after every few."""
        return self._rewriter.is_slow

    def prepare(self) -> None:
        """Load now, and download if need be, what would else be loaded on first use."""
        self._rewriter.prepare()
        self.transfer("A first text.", self.styles[0])

    def _style(self, name: str) -> str:
        if self._shortfall and style_name(name) in {*styles_of(SHIPPED["ready"])} - {*self.styles}:
            raise InputError(f"{name!r} needs the ready model: {self._shortfall}")
        return self.styles[style_index(self.styles, name)]

    def _own_style(self, name: str | None) -> str | None:
        if name is not None and style_name(name) in self._card.source_styles:
            return NOT_THE_TARGET
        return None if name is None else self._style(name)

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
        min_confidence: float = ...,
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
        min_confidence: float = ...,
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
        min_confidence: float = 0.0,
    ) -> Result | Results:
        """Rewrite a text, or each of several, into style `to`, sentence by sentence.

        `source` is the texts' style, detected for each sentence if not given. `keep` is words or
        phrases that must survive. Each sentence gets up to `nbest` rewrites, with their words'
        predicted relevance if asked. A text below `min_confidence` comes back unchanged.
        """
        if isinstance(text, Mapping) or hasattr(text, "columns"):
            raise TypeError(
                f"text is a {type(text).__name__}, whose keys would be rewritten; give its texts, "
                "such as rows['text']"
            )
        rewriting = self.rewriting(
            to,
            source=source,
            strength=strength,
            keep=keep,
            nbest=nbest,
            rerank=rerank,
            relevance=relevance,
            min_confidence=min_confidence,
        )
        results = rewriting.transfer([text] if isinstance(text, str) else text)
        return results[0] if isinstance(text, str) else results

    def rewriting(
        self,
        to: str,
        *,
        source: str | None = None,
        strength: float = DEFAULT_STRENGTH,
        keep: str | Sequence[str] = (),
        nbest: int = 1,
        rerank: bool = True,
        relevance: bool = False,
        min_confidence: float = 0.0,
    ) -> Rewriting:
        """The steps of `transfer`, for one thread that wants to take them itself."""
        if not 1 <= nbest <= MAX_NBEST:
            raise InputError(f"nbest is {nbest}; give a number from 1 to {MAX_NBEST}")
        if not 0 <= min_confidence <= 1:
            raise InputError(f"the least confidence is {min_confidence}; give a number from 0 to 1")
        # It was fitted on reranked rewrites, and rests on reranking's features.
        card = self._card if rerank else replace(self._card, confidence={})
        if min_confidence and not card.confidence:
            raise InputError(
                "--min-confidence needs reranking, and a model with a fitted confidence such as "
                "the ready one; leave it out"
            )
        phrases = [keep] if isinstance(keep, str) else list(keep)
        own_style, style = self._own_style(source), self._style(to)
        easing = card.easing.get(style, 1.0)
        options = RewriteOptions(
            own_style, strength, phrases, nbest, rerank, relevance, easing=easing
        )
        pipeline = replace(self._rewriter.pipeline(options), card=card)
        return Rewriting(pipeline, style, min_confidence)

    def explain(
        self, text: str, to: str | None = None, *, source: str | None = None, **options: Any
    ) -> Explanation:
        """The word relevance of each sentence and of its rewrite into `to`, or every other style.

        `source` and the other options are those of `transfer`.
        """
        explain = self._rewriter.explain
        own_style = self._own_style(source) or None
        wanted = None if to is None else [self._style(to)]
        sentences = []
        for start, end in sentence_spans(_checked(text, "the text")):
            line = explain(text[start:end], own_style, wanted[0] if wanted else None)
            rewrites = [
                explain(self.transfer(line.text, style, source=source, **options).text, style)
                for style in wanted or [s for s in self.styles if s != line.style] or self.styles
            ]
            sentences.append(ExplainedSentence(line, rewrites))
        return Explanation(sentences)
