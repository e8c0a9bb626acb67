"""What the web interface asks of a crawl folder, beyond what the reports ask."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from webcrawler.store import database
from webcrawler.store.reader import StoredCrawl


def crawl_saved_since(folder: Path, moment: str) -> StoredCrawl | None:
    """A crawl that has saved its progress after the timestamp `moment`, closed. Raises CrawlError."""
    with closing(database.open_for_reading(folder)) as db, database.explained("read", folder):
        rows = db.execute("SELECT id FROM crawl WHERE updated_at >= ? ORDER BY id DESC", (moment,))
        return next((StoredCrawl(db, folder, crawl_id) for (crawl_id,) in rows.fetchall()), None)


def stored_shape(crawl: StoredCrawl) -> str:
    return str(crawl.db.execute("SELECT shape FROM crawl WHERE id = ?", (crawl.id,)).fetchone()[0])


class PageRow(NamedTuple):
    """What a list of pages says of each."""

    url_id: int
    url: str
    title: str | None
    status: int | None
    error: str | None
    depth: int | None
    content_type: str | None
    size: int | None
    seconds: float | None
    noindex: bool
    redirect: str | None
    content_id: int
    body_id: int | None

    @property
    def failed(self) -> bool:
        return self.error is not None or (self.status or 0) >= 400


_ROWS = """
    SELECT visit.url_id, url, title, status, error, depth, content_type, size, seconds, noindex, redirect,
        content_id, body_id
    FROM visit JOIN url ON url.id = visit.url_id JOIN content ON content.id = content_id WHERE crawl_id = ?
"""


def page_rows(crawl: StoredCrawl) -> Iterator[PageRow]:
    return map(PageRow._make, crawl.db.execute(_ROWS, (crawl.id,)))


def page_row(crawl: StoredCrawl, url_id: int) -> PageRow | None:
    rows = crawl.db.execute(f"{_ROWS} AND visit.url_id = ?", (crawl.id, url_id))
    return next(map(PageRow._make, rows), None)


def link_targets(crawl: StoredCrawl) -> Iterator[tuple[int, set[int]]]:
    """The url id of each page, and those of the other URLs that it links to."""
    rows = crawl.db.execute(
        "SELECT visit.url_id, links FROM visit JOIN content ON content.id = content_id WHERE crawl_id = ?",
        (crawl.id,),
    )
    return ((url_id, set(orjson.loads(links)) - {url_id}) for url_id, links in rows)


class Unfetched(NamedTuple):
    """A URL that is no page: why not, and how it answered if it was checked."""

    reason: str | None  # None while it is queued
    status: int | None
    error: str | None


def unfetched(crawl: StoredCrawl, url_id: int) -> Unfetched | None:
    rows = crawl.db.execute(
        """SELECT reason, status, error FROM frontier LEFT JOIN link_check USING (crawl_id, url_id)
        WHERE crawl_id = ? AND url_id = ?""",
        (crawl.id, url_id),
    )
    return next(map(Unfetched._make, rows), None)


def skipped_part(crawl: StoredCrawl, reason: str, start: int, count: int) -> list[tuple[str, str | None]]:
    """Some of the URLs that were skipped for `reason`, each with the page on which it was found."""
    return crawl.db.execute(
        """SELECT url.url, parent.url FROM frontier
        JOIN url ON url.id = url_id LEFT JOIN url AS parent ON parent.id = parent_id
        WHERE crawl_id = ? AND reason = ? ORDER BY url_id LIMIT ? OFFSET ?""",
        (crawl.id, reason, count, start),
    ).fetchall()


def served_head(crawl: StoredCrawl, content_id: int) -> bytes | None:
    """The status line and headers as they were served. Format 1 did not keep them."""
    head: bytes | None = crawl.db.execute("SELECT head FROM content WHERE id = ?", (content_id,)).fetchone()[
        0
    ]
    return head


def page_data(crawl: StoredCrawl, url_id: int) -> dict[str, list[Any]]:
    """What selectors and extractors found on a page."""
    [(data,)] = crawl.db.execute(
        "SELECT data FROM visit WHERE crawl_id = ? AND url_id = ?", (crawl.id, url_id)
    )
    return dict(orjson.loads(data or "{}"))
