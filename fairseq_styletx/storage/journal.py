"""What a long job has done so far, so that the same command can go on from there."""

import hashlib
import json
import shutil
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from fairseq_styletx.errors import InputError, refuse_newer

FORMAT_VERSION = 1
FILE_NAME = "journal.sqlite"
SCHEMA = f"""
    BEGIN;
    CREATE TABLE done (settings BLOB, question BLOB, answer TEXT, PRIMARY KEY (settings, question));
    PRAGMA user_version = {FORMAT_VERSION};
    COMMIT;
"""


def _digest(value: object) -> bytes:
    return hashlib.sha256(ascii(value).encode()).digest()[:16]


class Journal:
    """Answers are found by their questions and the job's `settings`, never by their place.

    So an answer cannot land on another row, or outlive a change of the input or of an option.
    """

    def __init__(self, database: sqlite3.Connection, folder: Path, settings: object) -> None:
        self._database, self.folder, self._settings = database, folder, _digest(settings)

    def counts(self) -> tuple[int, int]:
        """The answers for these settings, and for others."""
        query = "SELECT total(settings = ?1), total(settings != ?1) FROM done"
        own, other = self._database.execute(query, [self._settings]).fetchone()
        return int(own), int(other)

    def get(self, question: object) -> Any:
        query = "SELECT answer FROM done WHERE settings = ? AND question = ?"
        found = self._database.execute(query, [self._settings, _digest(question)]).fetchone()
        return found and json.loads(found[0])

    def put(self, answers: Iterable[tuple[object, Mapping[str, Any]]]) -> None:
        """All of them or none."""
        rows = [(self._settings, _digest(question), json.dumps(a)) for question, a in answers]
        with self._database:
            self._database.executemany("REPLACE INTO done VALUES (?, ?, ?)", rows)


@contextmanager
def keeping_journal(folder: Path, settings: object) -> Iterator[Journal]:
    """The folder goes once the job is done, or if there is nothing in it worth keeping."""
    if folder.exists() and not (
        folder.is_dir() and ((folder / FILE_NAME).exists() or not any(folder.iterdir()))
    ):
        raise InputError(f"{folder} is in the way of this job's progress; move it")
    folder.parent.mkdir(parents=True, exist_ok=True)
    folder.mkdir(0o700, exist_ok=True)
    (path := folder / FILE_NAME).touch(0o600)
    is_needless = False
    try:
        with FileLock(folder / "lock", timeout=0), closing(sqlite3.connect(path)) as database:
            [version] = database.execute("PRAGMA user_version").fetchone()
            refuse_newer(path, version, FORMAT_VERSION)
            if not version:
                database.executescript(SCHEMA)
            journal = Journal(database, folder, settings)
            try:
                yield journal
                is_needless = True
            finally:
                has_replies = any(other != path for other in folder.glob("*.sqlite"))
                is_needless = is_needless or not (has_replies or any(journal.counts()))
    except Timeout:
        raise InputError(f"the same job is running already, in {folder}; wait for it") from None
    except sqlite3.DatabaseError as error:
        raise InputError(
            f"{path} cannot keep the job's progress ({error}); free some space, or delete it"
        ) from None
    finally:
        if is_needless:
            shutil.rmtree(folder, ignore_errors=True)
