"""Reading a stage's log."""

import json
from typing import NamedTuple


class LogLine(NamedTuple):
    """One line of fairseq's log."""

    level: str
    logger: str
    message: str

    @classmethod
    def parse(cls, line: str) -> "LogLine | None":
        fields = line.rstrip().split(" | ", 3)
        return cls(*fields[1:]) if len(fields) == 4 else None

    @property
    def stats(self) -> dict[str, str]:
        return json.loads(self.message)
