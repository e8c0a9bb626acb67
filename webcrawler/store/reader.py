"""Reading a stored crawl. It may be one that is still being written: a reader sees one moment of it."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, cast

import orjson

from webcrawler.errors import CrawlError
from webcrawler.items import CONTENT_FIELDS, Page
from webcrawler.store import database
from webcrawler.store.records import Progress, Reason

_FIELDS = "url", "status", "error", "depth", "parent", "fetched_at", *CONTENT_FIELDS
_PAGES = f"""
    SELECT url.url, status, error, depth, parent.url, fetched_at, {", ".join(CONTENT_FIELDS)} {{more}}
    FROM visit {{index}} JOIN url ON url.id = visit.url_id JOIN content ON content.id = content_id
    LEFT JOIN url AS parent ON parent.id = parent_id
"""
_ONE_PAGE = _PAGES.format(more="", index="") + "WHERE crawl_id = ? AND visit.url_id = ?"
_SOME_PAGES = f"""{_PAGES.format(more=", links, counts, data, visit.id", index="NOT INDEXED")}
    LEFT JOIN hit ON hit.crawl_id = visit.crawl_id AND hit.url_id = visit.url_id
    WHERE visit.crawl_id = ? AND visit.id > ? AND visit.id <= ? ORDER BY visit.id LIMIT 500
"""


@contextmanager
def open_crawl(folder: Path) -> Iterator["StoredCrawl"]:
    """The folder's newest crawl. Raises CrawlError where it has none."""
    with closing(database.open_for_reading(folder)) as db:
        try:
            latest = db.execute("SELECT id FROM latest_crawl").fetchone()
            if not latest:
                raise database.no_crawl(folder)
            yield StoredCrawl(db, folder, latest[0])
        except sqlite3.DatabaseError as error:
            raise CrawlError(f"Cannot read {folder / database.FILE_NAME}: {error}.") from error


def _page(row: Sequence[Any]) -> Page:
    page = Page(**dict(zip(_FIELDS, row, strict=False)))
    page.noindex, page.rendered = bool(page.noindex), bool(page.rendered)
    return page


class StoredCrawl:
    """One crawl. URLs are numbered by `url_id`s, which are the same in all crawls of a folder."""

    def __init__(self, db: sqlite3.Connection, folder: Path, crawl_id: int) -> None:
        self.db = db
        self.folder = folder
        self.id = crawl_id
        [row] = self._rows(
            "SELECT started_at, finished_at, fin, options, progress FROM crawl WHERE id = :crawl"
        )
        self.started_at: str = row[0]
        self.finished_at: str | None = row[1]
        self.fin = bool(row[2])
        self.options: dict[str, Any] = orjson.loads(row[3])
        self.progress = Progress(**orjson.loads(row[4]))
        if not self.options.get("start_url") and self.progress.adopted:  # a spider's own `start` gave it
            self.options["start_url"] = f"{self.progress.adopted[0]}/"

    def _rows(self, query: str, **values: Any) -> sqlite3.Cursor:
        return self.db.execute(query, {"crawl": self.id, **values})

    @contextmanager
    def at_one_moment(self) -> Iterator[None]:
        """For the writer's connection, which would otherwise lock the file anew for each query."""
        with self.db:
            self.db.execute("BEGIN")
            yield

    @property
    def highest_url_id(self) -> int:
        return int(self.db.execute("SELECT ifnull(max(id), 0) FROM url").fetchone()[0])

    def url(self, url_id: int) -> str:
        return str(self.db.execute("SELECT url FROM url WHERE id = ?", (url_id,)).fetchone()[0])

    def start_ids(self) -> Iterator[int]:
        rows = self._rows("SELECT url_id FROM start WHERE crawl_id = :crawl ORDER BY position")
        return (url_id for (url_id,) in rows)

    def visits(self) -> Iterator[tuple[int, int, int | None]]:
        """The url id, content id and status of each page."""
        return self._rows("SELECT url_id, content_id, status FROM visit WHERE crawl_id = :crawl")

    def facts(self, url_id: int) -> Page:
        """The page, without its links, keywords and data."""
        return _page(self.db.execute(_ONE_PAGE, (self.id, url_id)).fetchone())

    def redirect_ids(self) -> Iterator[int]:
        """The url ids of the pages that redirect."""
        rows = self._rows(
            """SELECT visit.url_id FROM visit JOIN content ON content.id = content_id
            WHERE crawl_id = :crawl AND redirect IS NOT NULL"""
        )
        return (url_id for (url_id,) in rows)

    def link_ids(self, content_id: int) -> list[int]:
        """The url ids that a page links to, in page order, with repeats."""
        [links] = self.db.execute("SELECT links FROM content WHERE id = ?", (content_id,)).fetchone()
        return cast("list[int]", orjson.loads(links))

    def urls_in_order(self) -> Iterator[tuple[int, str]]:
        """The url id and URL of each page, by URL."""
        return self._rows(
            "SELECT url_id, url FROM visit JOIN url ON url.id = url_id WHERE crawl_id = :crawl ORDER BY url"
        )

    def urls_by_path(self) -> Iterator[str]:
        """Each page's URL, ordered so that what lies below a URL comes straight after it."""
        rows = self._rows(
            """SELECT url FROM visit JOIN url ON url.id = url_id WHERE crawl_id = :crawl
            ORDER BY replace(replace(replace(url, '#', char(1)), '?', char(2)), '/', char(3))"""
        )
        return (url for (url,) in rows)

    def keyword_counts(self) -> Iterator[tuple[int, dict[str, int]]]:
        """The url id of each page with a hit, and how often it has each keyword."""
        rows = self._rows("SELECT url_id, counts FROM hit WHERE crawl_id = :crawl")
        return ((url_id, orjson.loads(counts)) for url_id, counts in rows)

    def skipped(self, reason: Reason | None = None) -> Iterator[tuple[str, str]]:
        """The URL and reason of each skip. What an unfinished crawl has queued counts as `stopped`."""
        return self._rows(
            """SELECT url, ifnull(reason, 'stopped') AS why FROM frontier JOIN url ON url.id = url_id
            WHERE crawl_id = :crawl AND why = ifnull(:reason, why)""",
            reason=reason,
        )

    def skip_counts(self) -> list[tuple[str, int]]:
        """How many URLs were skipped for each reason, most first."""
        return self._rows(
            """SELECT reason, count(*) FROM frontier WHERE crawl_id = :crawl AND reason IS NOT NULL
            GROUP BY reason ORDER BY 2 DESC, 1"""
        ).fetchall()

    def depth_counts(self) -> list[tuple[int, int]]:
        """How many pages there are at each depth."""
        query = "SELECT depth, count(*) FROM visit WHERE crawl_id = :crawl AND depth IS NOT NULL GROUP BY 1"
        return self._rows(query).fetchall()

    def dead_hosts(self) -> list[tuple[str, str]]:
        """The origin of each host that was given up, and why."""
        return self._rows("SELECT origin, cause FROM dead_host WHERE crawl_id = :crawl").fetchall()

    def failure_counts(self) -> list[tuple[str | int, int]]:
        """How many pages failed with each error, or else each status, most first."""
        return self._rows(
            """SELECT ifnull(error, status), count(*) FROM visit
            WHERE crawl_id = :crawl AND (error IS NOT NULL OR status >= 400) GROUP BY 1 ORDER BY 2 DESC, 1"""
        ).fetchall()

    def pages(self) -> Iterator[Page]:
        """The feed's items for the pages stored by now, in the order they were fetched.

        No query stays open between them, so the writer's own connection can serve this.
        """
        first, last = self._rows("SELECT min(id), max(id) FROM visit WHERE crawl_id = :crawl").fetchone()
        return self._pages_between(first or 1, last or 0)

    def _pages_between(self, first: int, last: int) -> Iterator[Page]:
        after = first - 1
        while rows := self.db.execute(_SOME_PAGES, (self.id, after, last)).fetchall():
            for *columns, links, counts, data, after in rows:  # noqa: B007 - the next query starts there
                page = _page(columns)
                page.links = self._distinct_urls(links)
                page.keywords, page.data = orjson.loads(counts or "{}"), orjson.loads(data or "{}")
                yield page

    def _distinct_urls(self, links: str) -> list[str]:
        rows = self.db.execute("SELECT url.url FROM json_each(?) CROSS JOIN url ON url.id = value", (links,))
        return list(dict.fromkeys([url for (url,) in rows]))
