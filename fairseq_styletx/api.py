"""Loading a run folder, and rewriting and explaining strings with it."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from operator import methodcaller
from pathlib import Path
from typing import Any, overload

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.documents import Document, open_document
from fairseq_styletx.formats.lines import DEFAULT_ENCODING, MAX_LINE_LENGTH
from fairseq_styletx.formats.output import refuse_same_file, writing
from fairseq_styletx.pipeline.explanation import ExplainedSentence, Explanation
from fairseq_styletx.pipeline.options import DEFAULT_STRENGTH, MAX_NBEST, RewriteOptions
from fairseq_styletx.pipeline.passages import Passage
from fairseq_styletx.pipeline.pipeline import NOT_THE_TARGET, Pipeline
from fairseq_styletx.pipeline.problems import Assessment
from fairseq_styletx.pipeline.protocols import Request
from fairseq_styletx.pipeline.results import Result, Results, SentenceResult
from fairseq_styletx.pipeline.rewriter import Rewriter
from fairseq_styletx.rewriters.check.check import LearntCheck
from fairseq_styletx.rewriters.check.texts import check_texts
from fairseq_styletx.rewriters.opening import open_check, open_rewriter
from fairseq_styletx.storage.card import Card
from fairseq_styletx.storage.finding import SHIPPED, find_model
from fairseq_styletx.storage.style import described_style
from fairseq_styletx.text.segmentation import has_prose, sentence_spans
from fairseq_styletx.text.styles import style_index, style_name

logger = logging.getLogger(__name__)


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

    def passages(self, text: str | Document) -> list[Passage]:
        if isinstance(text, Document):
            return self._pipeline.passages(text.text, text.layout)
        return self._pipeline.passages(_checked(text, "the text"))

    def requests(self, passages: Iterable[Passage]) -> Iterator[Request]:
        """At most these reach the model."""
        prose = (p for p in passages if p.role != "courtesy" and has_prose(p.text))
        return (self._pipeline.request_for(passage, self.style) for passage in prose)

    def rewrite(self, passages: Iterable[Passage]) -> Iterator[SentenceResult]:
        """In order, each as soon as it is done."""
        return self._pipeline.rewrite_passages(passages, self.style)

    def result(self, text: str, rewritten: Iterable[SentenceResult]) -> Result:
        """Put a text together from all its rewritten passages."""
        return Result.of(text, list(rewritten))

    def transfer(self, texts: Iterable[str]) -> Results:
        checked = [_checked(text, f"text {number}") for number, text in enumerate(texts)]
        cut = [(text, self.passages(text)) for text in checked]
        done = self.rewrite(passage for _, own in cut for passage in own)
        return Results(self.result(text, islice(done, len(own))) for text, own in cut)


class StyleTransfer:
    """A trained model. Several threads may use it at once."""

    # What `_reload` takes, if the model was loaded from a folder.
    _origin: tuple[str | Path, bool, int, str] | None = None

    def __init__(self, rewriter: Rewriter, card: Card, check: LearntCheck | None = None) -> None:
        """The `check` is the one that the rewriter was given."""
        self._rewriter, self._card, self._check = rewriter, card, check

    @classmethod
    def load(
        cls, run: str | Path | None = None, *, teacher: bool = False, backend: str = "auto"
    ) -> "StyleTransfer":
        """Open a model's folder, `"fast"`, `"small"` or else the ready model, on any GPU.

        With `teacher`, the run's pretrained teacher takes part in every rewrite. `backend` is what
        runs a pretrained rewriter: `"engine"`, or `"torch"`.
        """
        folder, check = find_model(run), open_check(backend)
        model = cls(open_rewriter(folder, teacher, backend, check), Card.load(folder), check)
        if failure := model._card.failure:
            logger.warning(f"the training of {folder} failed: {failure}")
        return model._from(folder, teacher, backend)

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
        self.transfer("It was a first text.", self.styles[0])

    def _style(self, name: str) -> str:
        if not isinstance(name, str):
            raise InputError(f"the style is a {type(name).__name__}; name one style for each call")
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
        check: bool = ...,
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
        check: bool = ...,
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
        check: bool = True,
    ) -> Result | Results:
        """Rewrite a text, or each of several, into style `to`, sentence by sentence.

        `source` is the texts' style, detected for each sentence if not given. `keep` is words or
        phrases that must survive. Each sentence gets up to `nbest` rewrites, with their words'
        predicted relevance if asked. A passage comes back as typed if its rewrite is below
        `min_confidence`, or fails the `check`.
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
            check=check,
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
        check: bool = True,
    ) -> Rewriting:
        """The steps of `transfer`, for one thread that wants to take them itself."""
        if not 1 <= nbest <= MAX_NBEST:
            raise InputError(f"nbest is {nbest}; give a number from 1 to {MAX_NBEST}")
        if not 0 <= min_confidence <= 1:
            raise InputError(f"the least confidence is {min_confidence}; give a number from 0 to 1")
        # It was fitted on reranked rewrites, and rests on reranking's features.
        card = self._card if rerank else replace(self._card, confidence={})
        phrases = [keep] if isinstance(keep, str) else list(keep)
        own_style, style = self._own_style(source), self._style(to)
        easing, goal = card.easing.get(style, 1.0), self._rewriter.goal(style)
        options = RewriteOptions(
            own_style,
            strength,
            phrases,
            nbest,
            rerank,
            relevance,
            0,
            easing,
            check,
            goal,
            min_confidence,
        )
        pipeline = replace(self._rewriter.pipeline(options), card=card)
        if min_confidence and not (card.confidence or pipeline.check):
            raise InputError(
                "--min-confidence needs the check, or a fitted confidence; leave it out"
            )
        return Rewriting(pipeline, style)

    def transfer_file(
        self,
        path: str | Path,
        to: str,
        out: str | Path | None = None,
        *,
        encoding: str = DEFAULT_ENCODING,
        track_changes: bool = False,
        **options: Any,
    ) -> Result:
        """Rewrite the prose of a Markdown, HTML, Word or text file, and write the whole to `out`.

        The options are those of `transfer`. A Word file may get its edits as revisions.
        """
        path, out = Path(path), Path(out) if out else None
        document, rewriting = open_document(path, encoding), self.rewriting(to, **options)
        document.check_output(out, track_changes)
        if out:
            refuse_same_file(path, out)
        passages = rewriting.passages(document)
        result = rewriting.result(document.text, rewriting.rewrite(passages))
        if out:
            with writing(out, path) as stream:
                stream.write(document.edited(result.edits, track_changes))
        return result

    def check(self, source: str, rewrite: str, to: str) -> Assessment:
        """Whether anyone's rewrite keeps what it must. `to` need not be a style of this model."""
        return self.check_all([(source, rewrite)], to)[0]

    def check_all(self, pairs: Iterable[tuple[str, str]], to: str) -> list[Assessment]:
        if not (isinstance(to, str) and to.strip()):
            raise InputError("the style is blank, or no string; name the one that was wanted")
        own = [style for style in self.styles if style_name(style) == style_name(to)]
        goal = self._rewriter.goal(own[0]) if own else described_style(to)
        self._check = self._check or open_check()
        texts = [(_checked(a, "the source"), _checked(b, "the rewrite")) for a, b in pairs]
        return check_texts(self._check, texts, goal)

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
