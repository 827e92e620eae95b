"""The best rewrite found so far for each sentence (Li et al., Eq. 10 and 11)."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from fairseq_styletx.errors import InputError, refuse_newer

FORMAT_VERSION = 1
FILE_NAME = "pool.sqlite"
SCHEMA = f"""
    BEGIN;
    CREATE TABLE winners (round INTEGER, sentence INTEGER, style INTEGER, tokens BLOB, score REAL);
    CREATE INDEX by_sentence ON winners (sentence, style);
    CREATE INDEX by_round ON winners (round);
    PRAGMA user_version = {FORMAT_VERSION};
    COMMIT;
"""
SELECT = "SELECT sentence, style, tokens, score FROM winners"


class Entry(NamedTuple):
    """A rewrite of training sentence number `sentence` into `style`, as its model encodes it."""

    sentence: int
    style: int
    rewrite: bytes
    score: float


class Pool:
    """Every round's winners, in a memory-mapped database. A round is saved whole or not at all."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME

    def refine(self, candidates: Iterable[Entry]) -> list[Entry]:
        """The best, saved or offered, for each sentence and style. Ties go to the earliest."""
        winners: dict[tuple[int, int], Entry] = {}
        query = f"{SELECT} WHERE sentence = ? AND style = ? ORDER BY score DESC, round LIMIT 1"
        with self._transaction() as database:
            for candidate in candidates:
                key = candidate.sentence, candidate.style
                if key not in winners:
                    saved = database.execute(query, key).fetchone()
                    winners[key] = Entry(*saved) if saved else candidate
                if candidate.score > winners[key].score:
                    winners[key] = candidate
        return list(winners.values())

    def discard_rounds(self, first: int) -> None:
        with self._transaction() as database:
            database.execute("DELETE FROM winners WHERE round >= ?", [first])

    def save_round(self, number: int, winners: Iterable[Entry]) -> None:
        rows = ((number, *winner) for winner in winners)
        with self._transaction() as database:
            database.executemany("INSERT INTO winners VALUES (?, ?, ?, ?, ?)", rows)

    def load_round(self, number: int) -> list[Entry]:
        with self._transaction() as database:
            rows = database.execute(f"{SELECT} WHERE round = ? ORDER BY rowid", [number])
            return [Entry(*row) for row in rows]

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.path)) as database, database:
                database.execute(f"PRAGMA mmap_size = {1 << 31}")
                [version] = database.execute("PRAGMA user_version").fetchone()
                refuse_newer(self.path, version, FORMAT_VERSION)
                if version == 0:
                    database.executescript(SCHEMA)
                yield database
        except sqlite3.DatabaseError as error:
            raise InputError(
                f"{self.path}: {error}; free some space, or delete the file if it is damaged"
            ) from None
