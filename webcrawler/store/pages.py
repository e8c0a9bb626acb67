"""Writing a running crawl's pages, and looking up what earlier crawls stored for them."""

import sqlite3
from collections.abc import Mapping
from typing import Any

import orjson

from webcrawler.items import Page
from webcrawler.store import bodies
from webcrawler.store.records import Content, StoredVersion, Visit

Rows = list[tuple[Any, ...]]


def to_json(value: Any) -> str:
    return orjson.dumps(value, default=str, option=orjson.OPT_NON_STR_KEYS).decode()


class PageTables:
    """Rows wait in memory for the writer's next commit."""

    def __init__(self, db: sqlite3.Connection, crawl_id: int) -> None:
        self._db = db
        self._crawl_id = crawl_id
        self._last_body, self._last_content = db.execute(
            "SELECT (SELECT ifnull(max(id), 0) FROM body), (SELECT ifnull(max(id), 0) FROM content)"
        ).fetchone()
        self._bodies: Rows = []
        self._contents: Rows = []
        self._validators: Rows = []
        self._visits: Rows = []
        self._hits: Rows = []

    def add(self, page: Page, visit: Visit) -> None:
        ticket = visit.ticket
        self._visits.append(
            (
                *(self._crawl_id, ticket.id, self._content_id(page, visit), page.status, page.error),
                *(ticket.depth, ticket.parent_id, page.fetched_at, to_json(page.data) if page.data else None),
            )
        )

    def add_hits(self, url_id: int, counts: Mapping[str, int]) -> None:
        self._hits.append((self._crawl_id, url_id, to_json(counts)))

    def _content_id(self, page: Page, visit: Visit) -> int:
        content = Content(
            *(page.content_type, page.size, page.title, page.description, page.canonical, page.noindex),
            *(page.redirect, page.rendered, to_json(visit.headers), orjson.dumps(visit.link_ids).decode()),
        )
        validators = visit.etag, visit.last_modified
        stored, body_id = visit.ticket.stored, None
        if stored and stored.digest == visit.digest:
            body_id = stored.body_id
            if stored.content == content:
                if validators != (stored.etag, stored.last_modified):
                    self._validators.append((*validators, stored.content_id))
                return stored.content_id
        elif visit.packed_body is not None:
            self._last_body = body_id = self._last_body + 1
            self._bodies.append((body_id, visit.packed_body))
        self._last_content += 1
        self._contents.append(
            (self._last_content, visit.ticket.id, body_id, visit.digest, *validators, *content)
        )
        return int(self._last_content)

    def flush(self) -> None:
        for statement, rows in (
            ("INSERT INTO body VALUES (?, ?)", self._bodies),
            ("INSERT INTO content VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", self._contents),
            ("UPDATE content SET etag = ?, last_modified = ? WHERE id = ?", self._validators),
            ("INSERT INTO visit VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", self._visits),
            ("INSERT INTO hit VALUES (?, ?, ?)", self._hits),
        ):
            self._db.executemany(statement, rows)
            rows.clear()

    def stored_version(self, url_id: int) -> StoredVersion | None:
        row = self._db.execute(
            """SELECT id, body_id, digest, etag, last_modified,
                content_type, size, title, description, canonical, noindex, redirect, rendered, headers, links
            FROM content WHERE url_id = ? AND body_id IS NOT NULL ORDER BY id DESC LIMIT 1""",
            (url_id,),
        ).fetchone()
        return StoredVersion._make((*row[:5], Content._make(row[5:]))) if row else None

    def body(self, body_id: int) -> bytes:
        return bodies.unpack(self._db.execute("SELECT data FROM body WHERE id = ?", (body_id,)).fetchone()[0])

    def origins(self) -> list[str]:
        """Where the committed pages that answered 2xx are."""
        rows = self._db.execute(
            """SELECT DISTINCT substr(url, 1, instr(substr(url, 9), '/') + 7)
            FROM visit JOIN url ON url.id = url_id WHERE crawl_id = ? AND status BETWEEN 200 AND 299""",
            (self._crawl_id,),
        )
        return [origin for (origin,) in rows]
