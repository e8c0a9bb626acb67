"""All the crawls that a folder holds."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from webcrawler.errors import CrawlError
from webcrawler.store import database
from webcrawler.store.reader import StoredCrawl


@contextmanager
def open_history(folder: Path) -> Iterator[list[StoredCrawl]]:
    """The folder's crawls that got past their start URL, oldest first. Raises CrawlError if it has none."""
    with closing(database.open_for_reading(folder)) as db, database.explained("read", folder):
        rows = db.execute("SELECT id FROM crawl WHERE json_extract(progress, '$.started') ORDER BY id")
        damaged = CrawlError(f"{folder / database.FILE_NAME} is damaged: a crawl's own record is unreadable.")
        try:
            crawls = [StoredCrawl(db, folder, crawl_id) for (crawl_id,) in rows.fetchall()]
            if not all("start_url" in crawl.options for crawl in crawls):
                raise damaged
        except (ValueError, TypeError):
            raise damaged from None
        if not crawls:
            raise database.no_crawl(folder)
        yield crawls
