"""What a resume needs and `crawl.db` must not hold, since that gets passed around: cookies and headers."""

import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import orjson

from webcrawler.errors import CrawlError


class SessionFile:
    """JSON values by kind and key. Only its owner can read the file, which is made for the first value."""

    def __init__(self, folder: Path, started_at: str) -> None:
        self.path = folder / _name(started_at)
        self._changed: dict[tuple[str, str], bytes] = {}
        self._db: sqlite3.Connection | None = None
        try:
            if self.path.exists():
                self._open()
        except (sqlite3.Error, OSError) as error:
            self.close()
            raise CrawlError(f"Cannot read {self.path} ({error}). Delete it to resume without.") from None

    def put(self, kind: str, key: str, value: Any) -> None:
        """It waits in memory for the next `flush`."""
        self._changed[kind, key] = orjson.dumps(value, default=str)

    def get(self, kind: str, key: str) -> Any:
        query = "SELECT value FROM entry WHERE kind = ? AND key = ?"
        row = self._open().execute(query, (kind, key)).fetchone() if self.path.exists() else None
        return orjson.loads(row[0]) if row else None

    def items(self, kind: str) -> Iterator[tuple[str, Any]]:
        if self.path.exists():
            query = "SELECT key, value FROM entry WHERE kind = ? ORDER BY key"
            for key, value in self._open().execute(query, (kind,)):
                yield key, orjson.loads(value)

    def flush(self) -> None:
        if self._changed:
            with self._open() as db:
                rows = [(*key, value) for key, value in self._changed.items()]
                db.executemany("REPLACE INTO entry VALUES (?, ?, ?)", rows)
            self._changed.clear()

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db = None

    def _open(self) -> sqlite3.Connection:
        if not self._db:
            self.path.touch(0o600)  # SQLite gives its journal the same mode
            self._db = sqlite3.connect(self.path)
            self._db.executescript(
                """PRAGMA synchronous = OFF; PRAGMA secure_delete = ON;
                CREATE TABLE IF NOT EXISTS entry (kind, key, value, PRIMARY KEY (kind, key))"""
            )
        return self._db


def remove_session_files(folder: Path, but_for: Iterable[str]) -> None:
    """`but_for` are the start times of the crawls that may yet be resumed."""
    needed = tuple(map(_name, but_for))
    for path in folder.glob(".session-*.db*"):
        if not path.name.startswith(needed):
            path.unlink(missing_ok=True)


def _name(started_at: str) -> str:
    """A crawl's id may change when it is resumed."""
    return f".session-{''.join(filter(str.isdecimal, started_at))}.db"
