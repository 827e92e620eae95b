"""Answering with a line of JSON for each passage, as soon as it is done."""

import asyncio
import json
from collections.abc import AsyncIterator, Hashable, Sequence
from typing import Any

from fairseq_styletx.errors import InputError
from fairseq_styletx.pipeline.passages import Passage
from fairseq_styletx.server.batching import Batcher, Work


async def passage_lines(
    batcher: Batcher, kind: Hashable, work: Work, passages: Sequence[Sequence[Passage]]
) -> AsyncIterator[str]:
    """The last line has `done`, or else the `detail` of a failure, which no status can tell now."""
    arrived: asyncio.Queue[dict[str, Any] | None] = asyncio.Queue()
    job = batcher.submit(
        kind,
        work,
        passages,
        lambda number, result: arrived.put_nowait({"text": number, **result.as_dict()}),
    )
    job.add_done_callback(lambda _: arrived.put_nowait(None))
    try:
        while line := await arrived.get():
            yield f"{json.dumps(line)}\n"
    finally:
        job.cancel()
    error = job.exception()
    # Any other error's message may quote another user's text.
    detail = str(error) if isinstance(error, InputError) else "the server failed"
    yield f"{json.dumps({'detail': detail} if error else {'done': True})}\n"
