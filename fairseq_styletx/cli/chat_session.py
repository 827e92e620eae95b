"""Rewriting with a chat model: saying first what will be sent, and afterwards what was dropped."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from fairseq_styletx.rewriters.chat.choice import ChatChoice, counted
from fairseq_styletx.rewriters.chat.rewriter import ChatProposer, ChatRewriter
from fairseq_styletx.storage.card import Card

if TYPE_CHECKING:
    from fairseq_styletx.api import StyleTransfer


class ChatSession:
    def __init__(self, choice: ChatChoice, cache: Path | None) -> None:
        self._choice, self._cache, self._described = choice, cache, choice.described()

    def open(self, texts: Sequence[str] | None) -> "StyleTransfer":
        """`texts` are all that will be rewritten, unless they are yet to be typed."""
        from fairseq_styletx.api import StyleTransfer

        self._proposer = ChatProposer(self._choice.open(), self._described, self._cache)
        rewriter = ChatRewriter(self._proposer, self._choice.description)
        requests = "a request for every few sentences that you type"
        if texts is not None:
            requests = counted(rewriter.requests_for(texts))
        print(self._choice.notice(requests), file=sys.stderr, flush=True)
        return StyleTransfer(rewriter, Card())

    def report(self) -> None:
        for reason, count in sorted(self._proposer.dropped.items()):
            print(f"Dropped {reason}: {count:,}", file=sys.stderr)
