"""One queue before the model. Like texts are rewritten together, and requests take turns."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

from fairseq_styletx.server.schemas import Refusal

# Takes texts, and a function to call now and then, which raises if nobody waits for them any more.
Work = Callable[[Sequence[str], Callable[[], None]], Sequence[Any]]

# So that a long text does not hold up the short ones of its batch.
CHARACTERS_PER_TEXT = 300
# Clients that ask again at once get this share of a batch's time to join the next, and fill it.
PAUSE_SHARE, LONGEST_PAUSE = 0.02, 0.05


class _Abandoned(Exception):
    pass


@dataclass(eq=False)
class _Job:
    """Jobs of the same `kind` have the same `work`. `left` are the texts not yet begun."""

    kind: Hashable
    work: Work
    left: deque[str]
    done: asyncio.Future[list[Any]]
    answers: list[Any] = field(default_factory=list)


class Batcher:
    """Belongs to one event loop. The work itself runs in a thread, a batch at a time."""

    def __init__(self, batch_size: int, most_waiting: int, on_batch: Callable[[int], None]) -> None:
        self._batch_size, self._most_waiting, self._on_batch = batch_size, most_waiting, on_batch
        self._jobs: list[_Job] = []
        self._worker: asyncio.Task[None] | None = None
        self._last_batch_seconds = 1.0

    @property
    def waiting(self) -> int:
        return sum(len(job.left) for job in self._jobs if not job.done.done())

    def submit(self, kind: Hashable, work: Work, texts: Sequence[str]) -> asyncio.Future[list[Any]]:
        """An answer for each text. Cancelling it drops what is left to do."""
        if (waiting := self.waiting) and waiting + len(texts) > self._most_waiting:
            seconds = str(math.ceil(self._last_batch_seconds))
            raise Refusal(429, f"{waiting} texts are waiting; try again soon", retry_after=seconds)
        job = _Job(kind, work, deque(texts), asyncio.get_running_loop().create_future())
        if not texts:
            job.done.set_result([])
        # A newcomer goes behind those that wait, as does a job that has had its turn.
        self._jobs.append(job)
        if not self._worker or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return job.done

    def _next_batch(self) -> list[tuple[_Job, str]]:
        self._jobs = [job for job in self._jobs if not job.done.done()]
        turns = deque(job for job in self._jobs if job.kind == self._jobs[0].kind)
        batch: list[tuple[_Job, str]] = []
        room = self._batch_size * CHARACTERS_PER_TEXT
        while turns and len(batch) < self._batch_size:
            job = turns.popleft()
            if not batch or len(job.left[0]) <= room:
                room -= len(job.left[0])
                batch.append((job, job.left.popleft()))
                turns.extend([job] if job.left else [])
        return batch

    async def _work(self) -> None:
        while batch := self._next_batch():
            started = time.monotonic()
            self._on_batch(len(batch))
            await self._run(batch)
            self._last_batch_seconds = time.monotonic() - started
            served = {job for job, _ in batch}
            self._jobs.sort(key=lambda job: job in served)
            for job in served:
                if not (job.left or job.done.done()):
                    job.done.set_result(job.answers)
            if 0 < self.waiting < self._batch_size:
                await asyncio.sleep(min(PAUSE_SHARE * self._last_batch_seconds, LONGEST_PAUSE))

    async def _run(self, batch: Sequence[tuple[_Job, str]]) -> None:
        jobs = list(dict.fromkeys(job for job, _ in batch))

        def check() -> None:
            if all(job.done.done() for job in jobs):
                raise _Abandoned

        try:
            answers = await asyncio.to_thread(jobs[0].work, [text for _, text in batch], check)
        except _Abandoned:
            return
        except Exception as error:
            if len(jobs) > 1:  # One request's fault must not fail the others.
                for job in jobs:
                    await self._run([entry for entry in batch if entry[0] is job])
            elif not jobs[0].done.done():
                jobs[0].done.set_exception(error)
            return
        for (job, _), answer in zip(batch, answers, strict=True):
            job.answers.append(answer)
