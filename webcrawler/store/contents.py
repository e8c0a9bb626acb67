"""The bodies that a folder's crawls stored, with what it takes to read them again."""

import sqlite3
from typing import NamedTuple

import orjson

from webcrawler.store import bodies


class StoredPage(NamedTuple):
    url: str
    body: bytes
    content_type: str  # the header as it was sent, charset and all

    def unpacked(self) -> "StoredPage":
        return StoredPage(self.url, bodies.unpack(self.body), self.content_type)


def stored_page(db: sqlite3.Connection, content_id: int) -> StoredPage | None:
    """None where no body was kept: a redirect, a failure, or a file that is neither HTML nor plain text."""
    page = packed_page(db, content_id)
    return page and page.unpacked()


def packed_page(db: sqlite3.Connection, content_id: int) -> StoredPage | None:
    """The same with its body still compressed, which is quicker to send to a worker."""
    row = db.execute(
        """SELECT url, data, headers FROM content
        JOIN url ON url.id = url_id JOIN body ON body.id = body_id WHERE content.id = ?""",
        (content_id,),
    ).fetchone()
    if not row:
        return None
    url, packed, headers = row
    return StoredPage(url, packed, ", ".join(orjson.loads(headers).get("content-type", ())))
