"""One queue before the model. Like passages are rewritten together, and requests take turns."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from fairseq_styletx.server.schemas import Refusal

# Gives an answer for each of some passages.
Work = Callable[[Sequence[Any]], Iterable[Any]]
# Takes the number of a text, and the answer for its next passage.
OnAnswer = Callable[[int, Any], None]
# Clients that ask again at once get this share of a batch's time to join the next, and fill it.
PAUSE_SHARE, LONGEST_PAUSE = 0.02, 0.05


class BatchSize(NamedTuple):
    """In passages. Few `of_a_text` keep a long text from holding up the short ones."""

    whole: int
    of_a_text: int


@dataclass(eq=False)
class _Text:
    """`left` are the passages not yet begun."""

    left: deque[Any]
    answers: list[Any]
    number: int


@dataclass(eq=False)
class _Job:
    """Jobs of the same `kind` have the same `work`. `left` are the texts with passages to begin."""

    kind: Hashable
    work: Work
    texts: list[_Text]
    left: deque[_Text]
    done: asyncio.Future[list[list[Any]]]
    on_answer: OnAnswer | None


class _Entry(NamedTuple):
    job: _Job
    text: _Text
    passage: Any


class Batcher:
    """Belongs to one event loop. The work itself runs in a thread, a batch at a time."""

    def __init__(self, size: BatchSize, most_waiting: int, on_batch: Callable[[int], None]) -> None:
        self._size, self._most_waiting, self._on_batch = size, most_waiting, on_batch
        self._jobs: list[_Job] = []
        self._worker: asyncio.Task[None] | None = None
        self._last_batch_seconds = 1.0

    @property
    def waiting(self) -> int:
        return sum(len(job.left) for job in self._jobs if not job.done.done())

    def require_room(self, texts: int) -> None:
        if (waiting := self.waiting) and waiting + texts > self._most_waiting:
            seconds = str(math.ceil(self._last_batch_seconds))
            raise Refusal(429, f"{waiting} texts are waiting; try again soon", retry_after=seconds)

    def submit(
        self,
        kind: Hashable,
        work: Work,
        passages: Sequence[Sequence[Any]],
        on_answer: OnAnswer | None = None,
    ) -> asyncio.Future[list[list[Any]]]:
        """An answer for each passage of each text. Cancelling it drops what is left to do."""
        if not on_answer:  # A stream's room is checked before its status is sent.
            self.require_room(len(passages))
        texts = [_Text(deque(own), [], number) for number, own in enumerate(passages)]
        left = deque(text for text in texts if text.left)
        job = _Job(kind, work, texts, left, asyncio.get_running_loop().create_future(), on_answer)
        _finish(job)
        # A newcomer goes behind those that wait, as does a job that has had its turn.
        self._jobs.append(job)
        if not self._worker or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return job.done

    def _next_batch(self) -> list[_Entry]:
        self._jobs = [job for job in self._jobs if not job.done.done()]
        turns = deque(job for job in self._jobs if job.kind == self._jobs[0].kind)
        batch: list[_Entry] = []
        while turns and len(batch) < self._size.whole:
            job = turns.popleft()
            text = job.left.popleft()
            count = min(len(text.left), self._size.of_a_text)
            batch += [_Entry(job, text, text.left.popleft()) for _ in range(count)]
            turns.extend([job] if job.left else [])
        for job, text in dict.fromkeys(entry[:2] for entry in reversed(batch)):
            job.left.extendleft([text] if text.left else [])
        return batch

    async def _work(self) -> None:
        while batch := self._next_batch():
            started = time.monotonic()
            self._on_batch(len({entry.text for entry in batch}))
            await self._run(batch)
            self._last_batch_seconds = time.monotonic() - started
            served = {entry.job for entry in batch}
            self._jobs.sort(key=lambda job: job in served)
            for job in served:
                _finish(job)
            if 0 < self.waiting < self._size.whole:
                await asyncio.sleep(min(PAUSE_SHARE * self._last_batch_seconds, LONGEST_PAUSE))

    async def _run(self, batch: Sequence[_Entry]) -> None:
        jobs = list(dict.fromkeys(entry.job for entry in batch))
        passages = [entry.passage for entry in batch]
        try:
            answers = await asyncio.to_thread(lambda: list(jobs[0].work(passages)))
        except Exception as error:
            if len(jobs) > 1:  # One request's fault must not fail the others.
                for job in jobs:
                    await self._run([entry for entry in batch if entry.job is job])
            elif not jobs[0].done.done():
                jobs[0].done.set_exception(error)
            return
        for entry, answer in zip(batch, answers, strict=True):
            entry.text.answers.append(answer)
            if entry.job.on_answer:
                entry.job.on_answer(entry.text.number, answer)


def _finish(job: _Job) -> None:
    if not (job.left or job.done.done()):
        job.done.set_result([text.answers for text in job.texts])
