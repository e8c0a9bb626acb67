"""Numbering URLs."""

import sqlite3
from collections.abc import Sequence

from preshed.maps import PreshMap  # type: ignore[import-untyped]
from xxhash import xxh3_64_intdigest


class UrlIds:
    """Finds a URL's id by its 64-bit hash, which takes some 40 bytes of memory whatever its length."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._ids: dict[int, int | None] = PreshMap()  # which answers None for a missing key
        self._unsaved: list[tuple[int, str]] = []
        self.highest = 0
        for self.highest, url in db.execute("SELECT id, CAST(url AS BLOB) FROM url ORDER BY id"):
            self._ids[xxh3_64_intdigest(url)] = self.highest

    def find(self, url: str) -> int | None:
        return self._ids[xxh3_64_intdigest(url.encode())]

    def number(self, url: str) -> int:
        """The URL's id, which it gets now if it has none."""
        key = xxh3_64_intdigest(url.encode())
        if (known := self._ids[key]) is not None:
            return known
        self._ids[key] = self.highest = self.highest + 1
        self._unsaved.append((self.highest, url))
        return self.highest

    def number_all(self, urls: Sequence[str]) -> list[int]:
        known = map(self._ids.__getitem__, map(xxh3_64_intdigest, map(str.encode, urls)))
        return [url_id or self.number(url) for url, url_id in zip(urls, known, strict=True)]

    def flush(self) -> None:
        unsaved, self._unsaved = self._unsaved, []
        self._db.executemany("INSERT INTO url VALUES (?, ?)", unsaved)
