"""All the crawls that a folder holds, and the one that is being written."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from webcrawler.store import database
from webcrawler.store.reader import StoredCrawl


class PageLabel(NamedTuple):
    title: str | None
    status: int | None
    error: str | None
    content_id: int
    has_body: bool


@contextmanager
def open_history(folder: Path) -> Iterator[list[StoredCrawl]]:
    """The folder's crawls that got past their start URL, oldest first. Raises CrawlError if it has none."""
    with closing(database.open_for_reading(folder)) as db, database.explained("read", folder):
        rows = db.execute("SELECT id FROM crawl WHERE json_extract(progress, '$.started') ORDER BY id")
        if not (crawls := [StoredCrawl(db, folder, crawl_id) for (crawl_id,) in rows.fetchall()]):
            raise database.no_crawl(folder)
        yield crawls


def page_labels(crawl: StoredCrawl) -> dict[str, PageLabel]:
    """What a list of pages says of each, by URL."""
    rows = crawl.db.execute(
        """SELECT url, title, status, error, content_id, body_id IS NOT NULL FROM visit
        JOIN url ON url.id = visit.url_id JOIN content ON content.id = content_id WHERE crawl_id = ?""",
        (crawl.id,),
    )
    return {url: PageLabel._make(label) for url, *label in rows}
