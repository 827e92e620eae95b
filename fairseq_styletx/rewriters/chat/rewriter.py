"""A chat model, put together as a pipeline. It takes any style."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

from fairseq_styletx.errors import InputError
from fairseq_styletx.pipeline.constraints import allowed
from fairseq_styletx.pipeline.explanation import ExplainedLine
from fairseq_styletx.pipeline.goals import described_style
from fairseq_styletx.pipeline.options import DEFAULT_STRENGTH, RewriteOptions
from fairseq_styletx.pipeline.pipeline import Pipeline
from fairseq_styletx.pipeline.protocols import Candidate, Check, Request
from fairseq_styletx.pipeline.reading import Reader
from fairseq_styletx.pipeline.reranking import Reranker
from fairseq_styletx.rewriters.chat.cache import ReplyCache
from fairseq_styletx.rewriters.chat.prompts import (
    ANOTHER,
    OBJECTION,
    TRUNCATED,
    ChatModel,
    Messages,
    Reply,
    question,
    rewrite_in,
)
from fairseq_styletx.storage.style import Style, ready_styles
from fairseq_styletx.text.edits import Span
from fairseq_styletx.text.passages import PASSAGE_WORDS

DAMAGING = "replies that lost or changed a protected part"


class ChatProposer:
    """`dropped` counts the replies that were no rewrite, by their fault."""

    def __init__(self, model: ChatModel, cache: Path | None = None) -> None:
        self._model, self._cache = model, ReplyCache(model, cache)
        self.dropped: Counter[str] = Counter()
        self.accepted = 0

    def _question(self, request: Request) -> Messages:
        return question(
            request.goal, request.text, request.context[-1][0] if request.context else ""
        )

    def unanswered(self, requests: Iterable[Request]) -> int:
        return len({repr(q) for q in map(self._question, requests) if not self._cache.get(q)})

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

    def vary(
        self, turns: int, requests: Sequence[Request], rankings: Sequence[Sequence[Candidate]]
    ) -> list[list[str]]:
        """The chat goes on after its first so many replies, near-copies too."""
        questions = {request: self._question(request) for request in requests}
        for request, ranking in zip(requests, rankings, strict=True):
            for _ in range(turns if ranking else 0):
                if reply := self._cache.get(questions[request]):
                    questions[request] += [
                        {"role": "assistant", "content": reply.text},
                        {"role": "user", "content": ANOTHER},
                    ]
        return self._answers(questions)

    def _answers(self, questions: Mapping[Request, Messages]) -> list[list[str]]:
        replies = {repr(own): self._cache.get(own) for own in questions.values()}
        new = list(
            {repr(own): own for own in questions.values() if not replies[repr(own)]}.values()
        )
        for number, reply in self._model.replies(new):
            replies[repr(new[number])] = reply
            if reply.fault != TRUNCATED:  # Another run may give it room to finish.
                self._cache.put(new[number], reply)
        return [
            self._offers(request, replies[repr(own)] or Reply(""))
            for request, own in questions.items()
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
    is_slow = takes_any_style = True

    def __init__(self, proposer: ChatProposer, check: Check | None = None) -> None:
        self.proposer, self.styles, self._check = proposer, list(ready_styles()), check

    def goal(self, style: str) -> Style:
        return described_style(style)

    def prepare(self) -> None:
        pass

    def pipeline(self, options: RewriteOptions) -> Pipeline:
        if options.strength not in (0, DEFAULT_STRENGTH):
            raise InputError("a chat model has no strength; say how much in the description")
        reader = ChatReader(PASSAGE_WORDS)
        pipeline = Pipeline(Reranker([self.proposer], [], {}), options=options, reader=reader)
        if options.check and self._check:
            others = [
                partial(self.proposer.vary, n) for n in range(1, options.nbest) if options.varies
            ]
            return pipeline.checked(self._check, [self.proposer.revise, *others])
        return pipeline

    def explain(self, text: str, style: str | None, target: str | None = None) -> ExplainedLine:
        raise InputError("a chat model gives no relevance of words; use a trained model")
