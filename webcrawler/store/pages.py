"""Writing a running crawl's pages, and looking up what earlier crawls stored for them."""

import re
import sqlite3
from collections.abc import Mapping
from operator import attrgetter
from typing import Any

import orjson

from webcrawler.items import CONTENT_FIELDS, Page
from webcrawler.store import bodies
from webcrawler.store.records import StoredVersion, Visit

# A page whose body and these columns are as they were shares its row with the earlier crawl.
_COMPARED = ", ".join([*CONTENT_FIELDS, "headers", "links"])
_UPDATED = "etag, last_modified, variant, head"
_DATE = re.compile(rb"\n(?:Date|Age|Expires): .*")
_content_of = attrgetter(*CONTENT_FIELDS)


def to_json(value: Any) -> str:
    return orjson.dumps(value, default=str, option=orjson.OPT_NON_STR_KEYS).decode()


def _insert(table: str, columns: str) -> str:
    return f"INSERT INTO {table} ({columns}) VALUES ({'?, ' * columns.count(',')}?)"


_BODY = _insert("body", "id, data")
_SHARED_BODY = _insert("shared_body", "digest, body_id")
_CONTENT = _insert("content", f"id, url_id, body_id, served_body_id, digest, {_UPDATED}, {_COMPARED}")
_UPDATE = f"UPDATE content SET ({_UPDATED}) = (?, ?, ?, ?) WHERE id = ?"
_VISIT = _insert(
    "visit",
    "crawl_id, url_id, content_id, status, error, error_code, depth, parent_id, fetched_at, seconds, data",
)
_HIT = _insert("hit", "crawl_id, url_id, counts")


class PageTables:
    """Rows wait in memory for the writer's next commit."""

    def __init__(self, db: sqlite3.Connection, crawl_id: int) -> None:
        self._db = db
        self._crawl_id = crawl_id
        self._last_body, self._last_content = db.execute(
            "SELECT (SELECT ifnull(max(id), 0) FROM body), (SELECT ifnull(max(id), 0) FROM content)"
        ).fetchone()
        self._rows: dict[str, list[tuple[Any, ...]]] = {
            statement: [] for statement in (_BODY, _CONTENT, _UPDATE, _VISIT, _HIT)
        }
        self.unsaved_bytes = 0
        self._shared_bodies: dict[bytes, int | None] = {}  # those that wait, by digest

    def add(self, page: Page, visit: Visit) -> None:
        ticket, data = visit.ticket, to_json(page.data) if page.data else None
        outcome = self._content_id(page, visit), page.status, page.error, visit.error_code
        way = ticket.depth, ticket.parent_id, page.fetched_at, visit.seconds
        self._rows[_VISIT].append((self._crawl_id, ticket.id, *outcome, *way, data))

    def add_hits(self, url_id: int, counts: Mapping[str, int]) -> None:
        self._rows[_HIT].append((self._crawl_id, url_id, to_json(counts)))

    def add_body(self, packed: bytes | None) -> int | None:
        if packed is None:
            return None
        self._last_body += 1
        self.unsaved_bytes += len(packed)
        self._rows[_BODY].append((self._last_body, packed))
        return int(self._last_body)

    def add_shared_body(self, packed: bytes | None) -> int | None:
        """The same, unless the folder has these bytes already."""
        if packed is None:
            return None
        digest = bodies.digest(packed)
        if row := self._db.execute("SELECT body_id FROM shared_body WHERE digest = ?", (digest,)).fetchone():
            return int(row[0])
        if digest not in self._shared_bodies:
            self._shared_bodies[digest] = self.add_body(packed)
        return self._shared_bodies[digest]

    def _content_id(self, page: Page, visit: Visit) -> int:
        capture, stored = visit.capture, visit.ticket.stored
        compared = *_content_of(page), to_json(capture.headers), orjson.dumps(visit.link_ids).decode()
        updated = capture.etag, capture.last_modified, capture.variant, capture.head
        if not stored or stored.digest != capture.digest:
            body_id = self.add_body(capture.packed_body)
        elif stored.compared != compared:
            body_id = stored.body_id
        else:
            is_same = updated[:3] == (stored.etag, stored.last_modified, stored.variant)
            if not is_same or _DATE.sub(b"", capture.head or b"") != _DATE.sub(b"", stored.head or b""):
                self._rows[_UPDATE].append((*updated, stored.content_id))
            return stored.content_id
        self._last_content += 1
        body = body_id, self.add_shared_body(capture.packed_served_body), capture.digest
        self._rows[_CONTENT].append((self._last_content, visit.ticket.id, *body, *updated, *compared))
        return int(self._last_content)

    def flush(self) -> None:
        for statement, rows in self._rows.items():
            self._db.executemany(statement, rows)
            rows.clear()
        self._db.executemany(_SHARED_BODY, self._shared_bodies.items())
        self._shared_bodies.clear()
        self.unsaved_bytes = 0

    def stored_version(self, url_id: int) -> StoredVersion | None:
        row = self._db.execute(
            f"""SELECT id, body_id, digest, rendered, headers, {_UPDATED}, served_body_id, {_COMPARED}
            FROM content WHERE url_id = ? AND body_id IS NOT NULL ORDER BY id DESC LIMIT 1""",
            (url_id,),
        ).fetchone()
        return StoredVersion._make((*row[:10], row[10:])) if row else None

    def body(self, body_id: int) -> bytes:
        return bodies.unpack(self._db.execute("SELECT data FROM body WHERE id = ?", (body_id,)).fetchone()[0])

    def has_bytes_of(self, url_id: int) -> bool:
        """Whether a committed page was stored whole, with nothing in it that loads more and went unread."""
        row = self._db.execute(
            """SELECT content_type LIKE '%css' OR content_type LIKE '%javascript' FROM visit
            JOIN content ON content.id = content_id WHERE crawl_id = ? AND visit.url_id = ?
            AND status < 300 AND ifnull(body_id, served_body_id) IS NOT NULL""",
            (self._crawl_id, url_id),
        ).fetchone()
        return bool(row) and not row[0]

    def with_dropped_bodies(self) -> list[tuple[str, int | None]]:
        """The URL and parent of each committed page that turned out to be a large file."""
        return self._db.execute(
            """SELECT url, parent_id FROM visit JOIN content ON content.id = content_id
            JOIN url ON url.id = visit.url_id WHERE crawl_id = ? AND status = 200 AND error IS NULL
            AND size IS NOT 0 AND ifnull(body_id, served_body_id) IS NULL""",
            (self._crawl_id,),
        ).fetchall()

    def served(self, origin: str, most: int) -> list[str]:
        """The latest committed pages of `origin` that answered 200 with a body, oldest first."""
        rows = self._db.execute(
            """SELECT url FROM visit JOIN url ON url.id = visit.url_id JOIN content ON content.id = content_id
            WHERE crawl_id = ? AND status = 200 AND body_id IS NOT NULL AND instr(url, ?) = 1
            ORDER BY fetched_at DESC LIMIT ?""",
            (self._crawl_id, f"{origin}/", most),
        )
        return [url for (url,) in rows][::-1]

    def origins(self) -> dict[str, str]:
        """Each origin with a committed page that answered 2xx, and one such page."""
        rows = self._db.execute(
            """SELECT substr(url, 1, instr(substr(url, 9), '/') + 7), min(url) FROM visit
            JOIN url ON url.id = url_id WHERE crawl_id = ? AND status BETWEEN 200 AND 299 GROUP BY 1""",
            (self._crawl_id,),
        )
        return dict(rows)
