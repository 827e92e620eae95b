"""Loading a run folder, and rewriting and explaining strings with it."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from operator import methodcaller
from pathlib import Path
from typing import Any, overload

from fairseq_styletx.backends.choosing import open_backend
from fairseq_styletx.errors import InputError
from fairseq_styletx.installation import is_full
from fairseq_styletx.rewriting.backend import DEFAULT_STRENGTH, MAX_NBEST, Backend, Wishes
from fairseq_styletx.rewriting.explanation import ExplainedSentence, Explanation
from fairseq_styletx.rewriting.pipeline import NOT_THE_TARGET
from fairseq_styletx.rewriting.results import Result, Results
from fairseq_styletx.runs.card import Card
from fairseq_styletx.runs.finding import SHIPPED, find_model, styles_of
from fairseq_styletx.runs.hub import UnavailableError
from fairseq_styletx.text.lines import MAX_LINE_LENGTH
from fairseq_styletx.text.segmentation import sentence_spans
from fairseq_styletx.text.styles import style_index, style_name

logger = logging.getLogger(__name__)

BUNDLED_MODEL = SHIPPED["small"]


def _checked(text: object, what: str) -> str:
    if not isinstance(text, str):
        raise TypeError(f"{what} is {type(text).__name__}, not str; leave out or fill empty values")
    if len(text) > MAX_LINE_LENGTH:
        raise InputError(f"{what} has over {MAX_LINE_LENGTH:,} characters; give it in parts")
    return text


class StyleTransfer:
    """A trained model. Several threads may use it at once."""

    # What `_reload` takes, if the model was loaded from a folder.
    _origin: tuple[str | Path, bool, int, str] | None = None

    def __init__(self, backend: Backend, card: Card, shortfall: str = "") -> None:
        """`shortfall` is why the small model stands in for the ready one, if it does."""
        self._backend, self._card, self._shortfall = backend, card, shortfall
        self._check: Callable[[], None] = lambda: None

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
            model = cls(open_backend(folder, teacher, backend), Card.load(folder))
            if failure := model._card.failure:
                logger.warning(f"the training of {folder} failed: {failure}")
            return model._from(folder, teacher, backend)
        except UnavailableError as error:
            if run is not None or not is_full():
                raise
            logger.warning(f"using the small model, which is worse and only for sentiment: {error}")
            small = cls(open_backend(BUNDLED_MODEL), Card.load(BUNDLED_MODEL), str(error))
            return small._from(BUNDLED_MODEL)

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
        return list(self._backend.styles)

    @property
    def _is_slow(self) -> bool:
        """Whether a text takes seconds, so that a command should report after every few."""
        return self._backend.is_slow

    def _checking(self, check: Callable[[], None]) -> "StyleTransfer":
        """The same model. It calls `check` between chunks, which may raise to give up the work."""
        model = object.__new__(type(self))  # `copy` would go by `__reduce__`, and load it again.
        vars(model).update(vars(self), _check=check)
        return model

    def _prepare(self) -> None:
        """Load now, and download if need be, what would else be loaded on first use."""
        self._backend.prepare()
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
        if isinstance(text, Mapping) or hasattr(text, "columns"):
            raise TypeError(
                f"text is a {type(text).__name__}, whose keys would be rewritten; give its texts, "
                "such as rows['text']"
            )
        texts = [text] if isinstance(text, str) else text
        checked = [_checked(item, f"text {number}") for number, item in enumerate(texts)]
        phrases = [keep] if isinstance(keep, str) else list(keep)
        own_style, style = self._own_style(source), self._style(to)
        easing = card.easing.get(style, 1.0)
        wishes = Wishes(own_style, strength, phrases, nbest, rerank, relevance, easing=easing)
        pipeline = replace(self._backend.pipeline(wishes), card=card, check=self._check)
        found = pipeline.rewrite(checked, style)
        results = Results(result.at_least(min_confidence) for result in found)
        return results[0] if isinstance(text, str) else results

    def explain(
        self, text: str, to: str | None = None, *, source: str | None = None, **options: Any
    ) -> Explanation:
        """The word relevance of each sentence and of its rewrite into `to`, or every other style.

        `source` and the other options are those of `transfer`.
        """
        explain = self._backend.explain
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
