"""A place on disk for what a running crawl could keep in memory, if there were less of it."""

import pickle
import sqlite3
import weakref
from collections.abc import Mapping
from contextlib import suppress
from typing import Any


class Shelf:
    """Values by key, in a temporary file that has no name and goes with this object."""

    def __init__(self) -> None:
        self._db: sqlite3.Connection | None = None

    def update(self, values: Mapping[str, object]) -> None:
        """On a full disk they are lost, so they must be such as can be found out again."""
        if not self._db:
            self._db = sqlite3.connect("", check_same_thread=False)
            weakref.finalize(self, self._db.close)
            self._db.execute("CREATE TABLE shelf (key TEXT PRIMARY KEY, value BLOB)")
        rows = ((key, pickle.dumps(value)) for key, value in values.items())
        with suppress(sqlite3.OperationalError), self._db:
            self._db.executemany("REPLACE INTO shelf VALUES (?, ?)", rows)

    def get(self, key: str) -> Any:
        row = self._db and self._db.execute("SELECT value FROM shelf WHERE key = ?", (key,)).fetchone()
        return pickle.loads(row[0]) if row else None
