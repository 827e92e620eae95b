"""The server's queue, with work that only records its batches."""

import asyncio

from fairseq_styletx.server.app import SLOW_BATCH
from fairseq_styletx.server.batching import Batcher, BatchSize


def outcome(*jobs, size=3):
    """The batches run and each job's answers, for jobs of a kind and texts that come at once."""
    batches = []

    def work(texts):
        batches.append(" ".join(texts))
        return [text.upper() if text != "!" else 1 / 0 for text in texts]

    async def main():
        batcher = Batcher(BatchSize(size, 2), 100, lambda size: None)
        waits = [
            batcher.submit(kind, work, [t.split("+") for t in texts.split()])
            for kind, texts in jobs
        ]
        return await asyncio.gather(*waits, return_exceptions=True)

    return batches, asyncio.run(main())


def test_requests_take_turns_and_only_like_ones_share_a_batch():
    batches, answers = outcome(("x", "a1 a2 a3 a4"), ("y", "b1"), ("x", "c1"))
    assert batches == ["a1 c1 a2", "b1", "a3 a4"]
    assert answers == [[["A1"], ["A2"], ["A3"], ["A4"]], [["B1"]], [["C1"]]]


def test_a_long_text_takes_turns_by_passage():
    batches, answers = outcome(("x", "a1+a2+a3+a4+a5"), ("y", "b1"))
    assert batches == ["a1 a2", "b1", "a3 a4", "a5"]
    assert answers[0] == [["A1", "A2", "A3", "A4", "A5"]]


def test_one_requests_fault_spares_the_others():
    _, (first, failed, last) = outcome(("x", "a1"), ("x", "!"), ("x", "c1 c2"))
    assert (first, type(failed), last) == ([["A1"]], ZeroDivisionError, [["C1"], ["C2"]])


def test_beside_a_long_text_a_short_one_waits_for_two_passages_at_most():
    order = []

    async def main():
        batcher, loop = Batcher(SLOW_BATCH, 100, lambda size: None), asyncio.get_running_loop()

        def work(passages):
            if passages == [5]:
                loop.call_soon_threadsafe(batcher.submit, "y", work, [["short"]])
            order.extend(passages)
            return passages

        await batcher.submit("x", work, [range(20)])

    asyncio.run(main())
    assert order.index("short") - order.index(5) <= 2
