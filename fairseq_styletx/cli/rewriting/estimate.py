"""Telling a user once how long a long file will take."""

import sys
import time

from tqdm import tqdm

# A job with less than this left gets no estimate.
LONG_SECONDS = 60


class Estimate:
    """`total` is in any unit, or None if it is not known. `hint` names a faster way."""

    def __init__(self, total: int | None, hint: str) -> None:
        self.total, self.hint, self.started = total, hint, time.monotonic()
        self.done = 0

    def skip(self, amount: int) -> None:
        """Work that was done in an earlier run says nothing of the speed."""
        self.total = self.total and self.total - amount

    def advance(self, amount: int) -> None:
        self.done += amount
        if not (self.total and self.done):
            return
        left = (time.monotonic() - self.started) * (self.total - self.done) / self.done
        if left > LONG_SECONDS:
            message = f"About {tqdm.format_interval(left)} to go. {self.hint}"
            tqdm.write(message.strip(), file=sys.stderr)
            self.total = None
