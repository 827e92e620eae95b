"""A chat model's replies, kept so that none is paid for twice."""

import hashlib
import json
import sqlite3
import threading
from pathlib import Path

from fairseq_styletx.errors import InputError, refuse_newer
from fairseq_styletx.rewriters.chat.prompts import TRUNCATED, ChatModel, Messages, Reply

FORMAT_VERSION = 1
FILE_NAME = "replies.sqlite"
MOST_IN_MEMORY = 50_000
SCHEMA = f"""
    BEGIN;
    CREATE TABLE replies (question BLOB PRIMARY KEY, text TEXT, fault TEXT);
    PRAGMA user_version = {FORMAT_VERSION};
    COMMIT;
"""


FORGETTING = f"DELETE FROM replies WHERE rowid <= last_insert_rowid() - {MOST_IN_MEMORY}"


class ReplyCache:
    """Each is saved as it comes. Without a `path`, the latest are kept until the program ends."""

    def __init__(self, model: ChatModel, path: Path | None = None) -> None:
        self._model, self._path, self._lock = model, path, threading.Lock()
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
        try:
            if path and not path.exists():
                path.touch(0o600)  # It holds the user's texts, rewritten.
            self._database = sqlite3.connect(
                path or ":memory:", isolation_level=None, check_same_thread=False
            )
            [version] = self._database.execute("PRAGMA user_version").fetchone()
            refuse_newer(path, version, FORMAT_VERSION)
            if not self._database.execute("SELECT * FROM sqlite_master").fetchone():
                self._database.executescript(SCHEMA)
        except sqlite3.DatabaseError as error:
            raise self._unusable(error) from None
        self.get([])

    def _unusable(self, error: Exception) -> InputError:
        return InputError(
            f"{self._path} cannot keep replies ({error}); free some space, or move it if it is "
            "damaged or holds something else"
        )

    def _execute(self, statement: str, question: Messages, *values: str) -> tuple[str, str] | None:
        asked = json.dumps([self._model.name, self._model.place, question])
        try:
            key = hashlib.sha256(asked.encode()).digest()
            with self._lock:
                return self._database.execute(statement, [key, *values]).fetchone()
        except sqlite3.DatabaseError as error:
            raise self._unusable(error) from None

    def get(self, question: Messages) -> Reply | None:
        found = self._execute("SELECT text, fault FROM replies WHERE question = ?", question)
        return Reply(*found) if found and found[1] != TRUNCATED else None

    def put(self, question: Messages, reply: Reply) -> None:
        self._execute("REPLACE INTO replies VALUES (?, ?, ?)", question, *reply)
        if not self._path:
            with self._lock:
                self._database.execute(FORGETTING)
