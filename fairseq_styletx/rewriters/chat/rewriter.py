"""A chat model, put together as a pipeline. It has the one style that it was told of."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from fairseq_styletx.errors import InputError
from fairseq_styletx.pipeline.constraints import allowed
from fairseq_styletx.pipeline.explanation import ExplainedLine
from fairseq_styletx.pipeline.options import RewriteOptions
from fairseq_styletx.pipeline.pipeline import Pipeline
from fairseq_styletx.pipeline.protocols import Candidate, Request
from fairseq_styletx.pipeline.reading import Reader
from fairseq_styletx.pipeline.reranking import Reranker
from fairseq_styletx.rewriters.chat.cache import ReplyCache
from fairseq_styletx.rewriters.chat.prompts import ChatModel, StyleDescription, rewrite_in
from fairseq_styletx.text.edits import Span
from fairseq_styletx.text.passages import PASSAGE_WORDS

DAMAGING = "replies that lost or changed a protected part"


class ChatProposer:
    """`dropped` counts the replies that were no rewrite, by their fault."""

    def __init__(
        self, model: ChatModel, style: StyleDescription, cache: Path | None = None
    ) -> None:
        self._model, self._style, self._cache = model, style, ReplyCache(model, cache)
        self.dropped: Counter[str] = Counter()

    def unanswered(self, texts: Iterable[str]) -> list[str]:
        """Those that will take a request."""
        return [t for t in dict.fromkeys(texts) if not self._cache.get(self._style.question(t))]

    def __call__(self, requests: Sequence[Request]) -> list[list[str]]:
        questions = list(map(self._style.question, self.unanswered(r.text for r in requests)))
        for number, reply in self._model.replies(questions):
            self._cache.put(questions[number], reply)
        return list(map(self._offers, requests))

    def _offers(self, request: Request) -> list[str]:
        reply = self._cache.get(self._style.question(request.text))
        assert reply
        text, fault = rewrite_in(reply, request.text)
        if not fault and allowed(request, Candidate(text)):
            return [text]
        self.dropped[fault or DAMAGING] += 1
        return []


class ChatReader(Reader):
    def unreadable(self, text: str) -> list[Span]:
        """A chat model reads any script."""
        return []


class ChatRewriter:
    is_slow = True

    def __init__(self, proposer: ChatProposer, style: str) -> None:
        self.proposer, self.styles = proposer, [style]

    def prepare(self) -> None:
        pass

    def pipeline(self, options: RewriteOptions) -> Pipeline:
        reader = ChatReader(PASSAGE_WORDS)
        return Pipeline(Reranker([self.proposer], [], {}), options=options, reader=reader)

    def explain(self, text: str, style: str | None, target: str | None = None) -> ExplainedLine:
        raise InputError("a chat model gives no relevance of words; use a trained model")

    def requests_for(self, texts: Iterable[str]) -> int:
        return len(
            self.proposer.unanswered(self.pipeline(RewriteOptions()).passages_to_rewrite(texts))
        )
