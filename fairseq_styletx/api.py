"""Loading a run folder, and rewriting and explaining strings with it."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, overload

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.documents import Document, open_document
from fairseq_styletx.formats.lines import DEFAULT_ENCODING, MAX_LINE_LENGTH
from fairseq_styletx.formats.output import refuse_same_file, writing
from fairseq_styletx.pipeline.explanation import ExplainedSentence, Explanation
from fairseq_styletx.pipeline.goals import (
    Examples,
    Target,
    names_a_file,
    own_style,
    refuse_misspelling,
)
from fairseq_styletx.pipeline.options import (
    DEFAULT_STRENGTH,
    MAX_NBEST,
    MAX_VARIANTS,
    RewriteOptions,
)
from fairseq_styletx.pipeline.passages import Passage
from fairseq_styletx.pipeline.pipeline import NOT_THE_TARGET, Pipeline
from fairseq_styletx.pipeline.problems import Assessment
from fairseq_styletx.pipeline.protocols import Request
from fairseq_styletx.pipeline.results import Result, Results, SentenceResult
from fairseq_styletx.pipeline.rewriter import Rewriter
from fairseq_styletx.rewriters.chat.choice import ChatChoice
from fairseq_styletx.rewriters.chat.rewriter import ChatProposer, ChatRewriter
from fairseq_styletx.rewriters.check.check import LearntCheck
from fairseq_styletx.rewriters.check.texts import check_texts
from fairseq_styletx.rewriters.opening import open_check, open_rewriter
from fairseq_styletx.storage.card import Card
from fairseq_styletx.storage.finding import find_model, lasting_name
from fairseq_styletx.storage.style import Style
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


class _Origin(NamedTuple):
    """What a model was loaded by. `changed` tells a retrained run apart."""

    run: str | None
    changed: int
    teacher: bool
    backend: str
    llm: str | None = None
    llm_url: str | None = None
    llm_key_env: str | None = None


class StyleTransfer:
    """A trained model. Several threads may use it at once."""

    _origin: _Origin | None = None

    def __init__(self, rewriter: Rewriter, card: Card, check: LearntCheck | None = None) -> None:
        """The `check` is the one that the rewriter was given."""
        self._rewriter, self._card, self._check = rewriter, card, check
        self._added: dict[str, Style] = {}

    @classmethod
    def load(
        cls,
        run: str | Path | None = None,
        *,
        teacher: bool = False,
        backend: str = "auto",
        llm: str | None = None,
        llm_url: str | None = None,
        llm_key_env: str | None = None,
    ) -> "StyleTransfer":
        """Open a folder, `"fast"`, `"small"`, the hub's `"OWNER/NAME"`, or else the ready model.

        With `teacher`, the run's pretrained teacher takes part in every rewrite. `backend` is what
        runs a pretrained rewriter: `"engine"`, or `"torch"`. `llm` names a chat model instead, at
        the endpoint `llm_url` with the key in the variable `llm_key_env`, or else on this machine.
        """
        check = open_check(backend)
        if chat := ChatChoice.of(llm, llm_url, llm_key_env):
            if run is not None or teacher:
                raise InputError("--model and --teacher do not go with --llm; leave one out")
            model = cls(ChatRewriter(ChatProposer(chat.open()), check), Card(), check)
            model._origin = _Origin(
                None, 0, False, backend, chat.lasting_name, llm_url, llm_key_env
            )
            return model
        folder = find_model(run)
        model = cls(open_rewriter(folder, teacher, backend, check), Card.load(folder), check)
        if failure := model._card.failure:
            logger.warning(f"the training of {folder} failed: {failure}")
        changed = max(path.lstat().st_mtime_ns for path in folder.iterdir())
        model._origin = _Origin(lasting_name(run), changed, teacher, backend)
        return model

    @classmethod
    @lru_cache(maxsize=2)
    def _reload(cls, origin: _Origin) -> "StyleTransfer":
        """Cached, since a pool unpickles for each task."""
        return cls.load(**{k: v for k, v in origin._asdict().items() if k != "changed"})

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds where the model is, and neither its weights nor a key."""
        if self._origin is None:
            raise TypeError("only a model from StyleTransfer.load can be pickled")
        return _unpickled, (type(self), self._origin, self._added)

    @property
    def styles(self) -> list[str]:
        return list(dict.fromkeys([*self._rewriter.styles, *self._added]))

    def add_style(self, to: Target, examples: Examples | None = None) -> None:
        """From now on its name stands for it, even if a style of the model's had that name."""
        found = self.style(to, examples)
        self._added = self._added | {found.name: found}

    @property
    def is_slow(self) -> bool:
        """Whether a text takes seconds, so that a command should report after every few."""
        return self._rewriter.is_slow

    @property
    def takes_any_style(self) -> bool:
        """Whether a style may also be described, or shown by examples."""
        return self._rewriter.takes_any_style

    @property
    def is_chat(self) -> bool:
        """Such a model has no strength, and explains nothing."""
        return isinstance(self._rewriter, ChatRewriter)

    def prepare(self) -> None:
        """Load now, and download if need be, what would else be loaded on first use."""
        self._rewriter.prepare()
        if self.is_chat and self._check:
            self._check.prepare()  # A rewrite would be paid for.
        else:
            self.transfer("It was a first text.", self.styles[0])

    def _style(self, name: str) -> str:
        return self.styles[style_index(self.styles, name)]

    def style(
        self, to: Target, examples: Examples | None = None, encoding: str = DEFAULT_ENCODING
    ) -> Style:
        """One of the model's styles, a description or a style's file, with any examples of it."""
        if not isinstance(to, str | Path | Style):
            raise InputError(f"the style is a {type(to).__name__}; name one style for each call")
        if isinstance(to, str) and examples is None and not names_a_file(to):
            if style_name(to) in map(style_name, self.styles) or not self.takes_any_style:
                name = self._style(to)
                return self._added.get(name) or self._rewriter.goal(name)
            refuse_misspelling(to, self.styles)
        found = own_style(to, examples, encoding)
        if self.takes_any_style or found == self._rewriter.goal(self._style(found.name)):
            return found
        raise InputError("this model takes only its own styles; use --model ready, or --llm")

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
        to: Target,
        *,
        examples: Examples | None = ...,
        source: str | None = ...,
        strength: float = ...,
        keep: str | Sequence[str] = ...,
        nbest: int = ...,
        variants: int = ...,
        rerank: bool = ...,
        relevance: bool = ...,
        min_confidence: float = ...,
        check: bool = ...,
    ) -> Result: ...

    @overload
    def transfer(
        self,
        text: Iterable[str],
        to: Target,
        *,
        examples: Examples | None = ...,
        source: str | None = ...,
        strength: float = ...,
        keep: str | Sequence[str] = ...,
        nbest: int = ...,
        variants: int = ...,
        rerank: bool = ...,
        relevance: bool = ...,
        min_confidence: float = ...,
        check: bool = ...,
    ) -> Results: ...

    def transfer(
        self,
        text: str | Iterable[str],
        to: Target,
        *,
        examples: Examples | None = None,
        source: str | None = None,
        strength: float = DEFAULT_STRENGTH,
        keep: str | Sequence[str] = (),
        nbest: int = 1,
        variants: int = 0,
        rerank: bool = True,
        relevance: bool = False,
        min_confidence: float = 0.0,
        check: bool = True,
    ) -> Result | Results:
        """Rewrite a text, or each of several, into style `to`, sentence by sentence.

        `to` and `examples` are as for `style`. Each result has up to so many `variants`.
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
            examples=examples,
            variants=variants,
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
        to: Target,
        *,
        examples: Examples | None = None,
        source: str | None = None,
        strength: float = DEFAULT_STRENGTH,
        keep: str | Sequence[str] = (),
        nbest: int = 1,
        variants: int = 0,
        rerank: bool = True,
        relevance: bool = False,
        min_confidence: float = 0.0,
        check: bool = True,
    ) -> Rewriting:
        """The steps of `transfer`, for one thread that wants to take them itself."""
        if not 1 <= nbest <= MAX_NBEST:
            raise InputError(f"nbest is {nbest}; give a number from 1 to {MAX_NBEST}")
        if not 0 <= variants <= MAX_VARIANTS or (variants and nbest > 1):
            raise InputError(f"give up to {MAX_VARIANTS} variants, or else nbest")
        if not 0 <= min_confidence <= 1:
            raise InputError(f"the least confidence is {min_confidence}; give a number from 0 to 1")
        # It was fitted on reranked rewrites, and rests on reranking's features.
        card = self._card if rerank else replace(self._card, confidence={})
        phrases = [keep] if isinstance(keep, str) else list(keep)
        own, goal = self._own_style(source), self.style(to, examples)
        options = RewriteOptions(
            source=own,
            strength=strength,
            keep=phrases,
            nbest=variants or nbest,
            rerank=rerank,
            relevance=relevance,
            easing=card.easing.get(goal.name, 1.0),
            check=check,
            goal=goal,
            min_confidence=min_confidence,
            varies=bool(variants),
        )
        pipeline = replace(self._rewriter.pipeline(options), card=card)
        if min_confidence and not (card.confidence or pipeline.check):
            raise InputError(
                "--min-confidence needs the check, or a fitted confidence; leave it out"
            )
        if variants and not (pipeline.check and check and rerank):
            raise InputError("--variants needs reranking and the check, which a small model lacks")
        return Rewriting(pipeline, goal.name)

    def transfer_file(
        self,
        path: str | Path,
        to: Target,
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

    def check(self, source: str, rewrite: str, to: Target) -> Assessment:
        """Whether anyone's rewrite keeps what it must. `to` need not be a style of this model."""
        return self.check_all([(source, rewrite)], to)[0]

    def check_all(self, pairs: Iterable[tuple[str, str]], to: Target) -> list[Assessment]:
        if not isinstance(to, str | Path | Style):
            raise InputError("the style is no string; name the one that was wanted")
        is_own = isinstance(to, str) and style_name(to) in map(style_name, self.styles)
        goal = self.style(to) if is_own else own_style(to)
        self._check = self._check or open_check()
        texts = [(_checked(a, "the source"), _checked(b, "the rewrite")) for a, b in pairs]
        return check_texts(self._check, texts, goal)

    def explain(
        self, text: str, to: Target | None = None, *, source: str | None = None, **options: Any
    ) -> Explanation:
        """The word relevance of each sentence and of its rewrite into `to`, or every other style.

        `source` and the other options are those of `transfer`.
        """
        explain = self._rewriter.explain
        own = self._own_style(source) or None
        wanted = [] if to is None else [self.style(to)]
        sentences = []
        for start, end in sentence_spans(_checked(text, "the text")):
            line = explain(text[start:end], own, wanted[0].name if wanted else None)
            others = [style for style in self.styles if style != line.style] or self.styles
            rewrites = [
                explain(self.transfer(line.text, goal, source=source, **options).text, goal.name)
                for goal in wanted or map(self.style, others)
            ]
            sentences.append(ExplainedSentence(line, rewrites))
        return Explanation(sentences)


def _unpickled(
    kind: type[StyleTransfer], origin: _Origin, added: dict[str, Style]
) -> StyleTransfer:
    model = kind._reload(origin)
    if added != model._added:
        model = kind(model._rewriter, model._card, model._check)
        model._origin, model._added = origin, added
    return model
