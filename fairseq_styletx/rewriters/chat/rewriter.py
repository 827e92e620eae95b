"""A chat model, put together as a pipeline. It has the one style that it was told of."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from fairseq_styletx.errors import InputError
from fairseq_styletx.pipeline.constraints import allowed
from fairseq_styletx.pipeline.explanation import ExplainedLine
from fairseq_styletx.pipeline.options import RewriteOptions
from fairseq_styletx.pipeline.pipeline import Pipeline
from fairseq_styletx.pipeline.protocols import Candidate, Check, Request
from fairseq_styletx.pipeline.reading import Reader
from fairseq_styletx.pipeline.reranking import Reranker
from fairseq_styletx.rewriters.chat.cache import ReplyCache
from fairseq_styletx.rewriters.chat.prompts import (
    OBJECTION,
    TRUNCATED,
    ChatModel,
    Messages,
    Reply,
    StyleDescription,
    rewrite_in,
)
from fairseq_styletx.storage.style import Style, described_style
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
        self.accepted = 0

    def _question(self, request: Request) -> Messages:
        return self._style.question(request.text, request.context[-1][0] if request.context else "")

    def _unanswered(self, questions: Iterable[Messages]) -> list[Messages]:
        return list({repr(q): q for q in questions if not self._cache.get(q)}.values())

    def unanswered(self, requests: Iterable[Request]) -> int:
        return len(self._unanswered(map(self._question, requests)))

    def __call__(self, requests: Sequence[Request]) -> list[list[str]]:
        return self._answers({request: self._question(request) for request in requests})

    def revise(
        self, requests: Sequence[Request], rankings: Sequence[Sequence[Candidate]]
    ) -> list[list[str]]:
        """It is told what the check found. A reply that passed is not worth another request."""
        questions = {}
        for request, ranking in zip(requests, rankings, strict=True):
            if ranking and ranking[0].assessment and (found := ranking[0].assessment.problems):
                objection = OBJECTION.format(problems=" and ".join(map(str, found)))
                questions[request] = [
                    *self._question(request),
                    {"role": "assistant", "content": ranking[0].text},
                    {"role": "user", "content": objection},
                ]
        answers = dict(zip(questions, self._answers(questions), strict=True))
        return [answers.get(request, []) for request in requests]

    def _answers(self, questions: Mapping[Request, Messages]) -> list[list[str]]:
        new, cut_short = self._unanswered(questions.values()), {}
        for number, reply in self._model.replies(new):
            # Another run may give it room to finish.
            if reply.fault == TRUNCATED:
                cut_short[repr(new[number])] = reply
            else:
                self._cache.put(new[number], reply)
        return [
            self._offers(request, self._cache.get(question) or cut_short[repr(question)])
            for request, question in questions.items()
        ]

    def _offers(self, request: Request, reply: Reply) -> list[str]:
        text, fault = rewrite_in(reply, request.text, request.goal.may)
        if not fault and allowed(request, Candidate(text)):
            self.accepted += 1
            return [text]
        self.dropped[fault or DAMAGING] += 1
        return []


class ChatReader(Reader):
    def unreadable(self, text: str) -> list[Span]:
        """A chat model reads any script."""
        return []


class ChatRewriter:
    is_slow = True

    def __init__(self, proposer: ChatProposer, style: str, check: Check | None = None) -> None:
        self.proposer, self.styles, self._check = proposer, [style], check

    def goal(self, style: str) -> Style:
        return described_style(style)

    def prepare(self) -> None:
        pass

    def pipeline(self, options: RewriteOptions) -> Pipeline:
        reader = ChatReader(PASSAGE_WORDS)
        pipeline = Pipeline(Reranker([self.proposer], [], {}), options=options, reader=reader)
        if options.check and self._check:
            return pipeline.checked(self._check, [self.proposer.revise])
        return pipeline

    def explain(self, text: str, style: str | None, target: str | None = None) -> ExplainedLine:
        raise InputError("a chat model gives no relevance of words; use a trained model")
