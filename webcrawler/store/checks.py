"""A running crawl's link checks: those that wait, and what the others found."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from webcrawler.store.records import StoredVersion, Ticket
from webcrawler.web.heads import header_texts, referrer_policy, split_head
from webcrawler.web.not_found import PROBE_PREFIX

_BATCH = 200


class LinkResult(NamedTuple):
    """What came of one URL: a status, an error, or the reason why it was not requested."""

    status: int | None = None
    error: str | None = None
    redirect_id: int | None = None
    skipped: str | None = None
    error_code: str | None = None
    head: bytes | None = None  # the status line and headers
    body: bytes | None = None  # packed, and only where the audit has to read it
    # Of a file that is kept.
    fetched_at: str | None = None
    body_id: int | None = None
    variant: str | None = None


class CheckCounts(NamedTuple):
    tested: int
    failed: int
    waiting: int


def count_checks(db: sqlite3.Connection, crawl_id: int) -> CheckCounts:
    query = """SELECT count(ifnull(status, error)), count(*) FILTER (WHERE status >= 400 OR error NOT NULL),
        count(origin) FROM link_check JOIN url ON url.id = url_id
        WHERE crawl_id = ? AND (origin NOT NULL OR NOT instr(url, ?))"""  # a probe is meant to fail
    return CheckCounts._make(db.execute(query, (crawl_id, PROBE_PREFIX)).fetchone())


class CheckTable:
    """Changes wait in memory for the writer's next commit. The queue shows only what is committed."""

    def __init__(self, db: sqlite3.Connection, crawl_id: int) -> None:
        self._db = db
        self._crawl_id = crawl_id
        self._wanted: dict[int, tuple[str, int | None]] = {}
        self._done: dict[int, LinkResult] = {}
        self._forgotten: set[int] = set()

    def want(self, url_id: int, origin: str, source_id: int | None) -> None:
        """Queue a URL, unless it is queued or done."""
        self._wanted.setdefault(url_id, (origin, source_id))

    def record(self, url_id: int, check: LinkResult) -> None:
        self._done[url_id] = check

    def forget(self, url_id: int) -> None:
        """Take a URL out of the queue, as it has become a page."""
        self._forgotten.add(url_id)

    def stored_version(self, url_id: int) -> StoredVersion | None:
        """The newest file that an earlier crawl kept for a URL."""
        row = self._db.execute(
            """SELECT body_id, variant, head FROM crawl CROSS JOIN link_check ON crawl_id = crawl.id
            WHERE url_id = ? AND status = 200 AND body_id IS NOT NULL ORDER BY crawl.id DESC""",
            (url_id,),
        ).fetchone()
        if not row or not (parts := split_head(row[2])):
            return None
        body_id, variant, head = row
        etag, modified = (
            next(iter(header_texts(parts[0].fields, name)), None) for name in (b"Etag", b"Last-Modified")
        )
        return StoredVersion(0, body_id, b"", False, "{}", etag, modified, variant, head, None, ())

    def queue_unanswered(self) -> None:
        """For a resume: what a dead host kept from being asked, and the files that it never sent."""
        self._db.execute(
            """UPDATE link_check SET (skipped, error, error_code, fetched_at) = (NULL, NULL, NULL, NULL),
                origin = (SELECT substr(url, 1, instr(substr(url, 9), '/') + 7) FROM url WHERE id = url_id)
            WHERE crawl_id = ? AND (skipped = 'unreachable' OR fetched_at NOT NULL AND status IS NULL
                AND NOT (SELECT json_extract(progress, '$.files_kept') FROM crawl WHERE id = crawl_id))""",
            (self._crawl_id,),
        )

    def is_done(self, url_id: int) -> bool:
        query = "SELECT 1 FROM link_check WHERE crawl_id = ? AND url_id = ? AND origin IS NULL"
        return url_id in self._done or bool(self._db.execute(query, (self._crawl_id, url_id)).fetchone())

    def flush(self) -> None:
        columns, marks = ", ".join(LinkResult._fields), ", ?" * len(LinkResult._fields)
        news = ", ".join(f"excluded.{name}" for name in LinkResult._fields)
        self._db.executemany(
            "INSERT OR IGNORE INTO link_check (crawl_id, url_id, origin, source_id) VALUES (?, ?, ?, ?)",
            [(self._crawl_id, url_id, *wanted) for url_id, wanted in self._wanted.items()],
        )
        self._db.executemany(
            f"""INSERT INTO link_check (crawl_id, url_id, {columns}) VALUES (?, ?{marks})
            ON CONFLICT DO UPDATE SET (origin, {columns}) = (NULL, {news})""",
            [(self._crawl_id, url_id, *check) for url_id, check in self._done.items()],
        )
        self._db.executemany(
            "DELETE FROM link_check WHERE crawl_id = ? AND url_id = ? AND origin IS NOT NULL",
            [(self._crawl_id, url_id) for url_id in self._forgotten],
        )
        self._wanted, self._done, self._forgotten = {}, {}, set()

    def count_waiting(self) -> int:
        return count_checks(self._db, self._crawl_id).waiting

    def waiting_origins(self) -> Iterator[str]:
        query = """SELECT origin FROM link_check INDEXED BY check_queue
            WHERE crawl_id = ? AND origin > ? ORDER BY origin LIMIT 1"""
        origin = ""
        while row := self._db.execute(query, (self._crawl_id, origin)).fetchone():
            [origin] = row
            yield origin

    def waiting(self, origin: str) -> Iterator[Ticket]:
        """An origin's queued URLs. No query stays open between them, so commits meanwhile do no harm."""
        query = """SELECT link_check.url_id, url.url, source_id, source.url, content.head
            FROM link_check INDEXED BY check_queue JOIN url ON url.id = link_check.url_id
            LEFT JOIN url AS source ON source.id = source_id
            LEFT JOIN visit ON visit.crawl_id = link_check.crawl_id AND visit.url_id = source_id
            LEFT JOIN content ON content.id = content_id
            WHERE link_check.crawl_id = ? AND origin = ? AND link_check.url_id > ? ORDER BY 1 LIMIT ?"""
        url_id = 0
        while rows := self._db.execute(query, (self._crawl_id, origin, url_id, _BATCH)).fetchall():
            for url_id, url, source_id, source, head in rows:
                policy = referrer_policy(parts[0].fields) if head and (parts := split_head(head)) else None
                yield Ticket(url, url_id, parent=source, parent_id=source_id, referrer_policy=policy)
