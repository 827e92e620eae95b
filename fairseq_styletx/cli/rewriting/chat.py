"""Rewriting with a chat model: saying first what will be sent, and afterwards what was dropped."""

import sys
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from fairseq_styletx.cli import chat_options
from fairseq_styletx.errors import InputError
from fairseq_styletx.pipeline.options import DEFAULT_STRENGTH
from fairseq_styletx.pipeline.protocols import Request
from fairseq_styletx.rewriters.chat.cache import FILE_NAME
from fairseq_styletx.rewriters.chat.choice import ChatChoice, counted
from fairseq_styletx.rewriters.chat.rewriter import ChatProposer, ChatRewriter
from fairseq_styletx.storage.card import Card

if TYPE_CHECKING:
    from fairseq_styletx.api import StyleTransfer


class ChatSession:
    def __init__(self, choice: ChatChoice, cache: Path | None, variants: int) -> None:
        self._choice, self._cache, self._variants = choice, cache, variants

    @classmethod
    def of(cls, args: Namespace) -> "ChatSession | None":
        if not (choice := chat_options.chat(args)):
            if args.llm_cache:
                raise InputError("--llm-cache is for a chat model; name it with --llm")
            return None
        unfit = {
            "--model": args.model,
            "--teacher": args.teacher,
            "--backend": args.backend != "auto",
            "--from": args.source,
            "--strength": args.strength != DEFAULT_STRENGTH,
            "--no-rerank": args.no_rerank,
        }
        if flag := next(filter(unfit.get, unfit), None):
            raise InputError(f"{flag} does not go with --llm; leave one out")
        return cls(choice, args.llm_cache, args.variants)

    @property
    def settings(self) -> object:
        return self._choice.lasting_name, self._choice.url

    def open(self, progress: Path | None, is_checked: bool) -> "StyleTransfer":
        """Its replies are kept with the job's `progress`, unless the user has named a place."""
        from fairseq_styletx.api import StyleTransfer
        from fairseq_styletx.rewriters.opening import open_check

        cache = self._cache or (progress and progress / FILE_NAME)
        self._proposer, check = ChatProposer(self._choice.open(), cache), open_check()
        if is_checked:
            check.prepare()  # Before any reply is paid for.
        return StyleTransfer(ChatRewriter(self._proposer, check), Card(), check)

    def announce(self, requests: Iterable[Request] | None, is_checked: bool) -> None:
        """`requests` are all that will be made, unless their texts are yet to be typed."""
        count = "a request for every few sentences that you type"
        if requests is not None:
            count = counted(self._proposer.unanswered(requests))
        more = " A reply that fails the check is asked for once more." * is_checked
        more += f" Each variant takes another, up to {self._variants} a text." * (
            self._variants > 1
        )
        print(self._choice.notice(count) + more, file=sys.stderr, flush=True)

    def report(self) -> None:
        dropped = sorted(self._proposer.dropped.items())
        if dropped and not self._proposer.accepted:
            counts = ", ".join(f"{reason}: {count:,}" for reason, count in dropped)
            raise InputError(
                f"no reply of {self._choice.name} was a rewrite ({counts}); give --examples, or "
                "another model"
            )
        for reason, count in dropped:
            print(f"Dropped {reason}: {count:,}", file=sys.stderr)
