"""What the web interface asks of a crawl folder, beyond what the reports ask."""

from contextlib import closing
from pathlib import Path

from webcrawler.store import database
from webcrawler.store.reader import StoredCrawl


def crawl_saved_since(folder: Path, moment: str) -> StoredCrawl | None:
    """A crawl that has saved its progress after the timestamp `moment`, closed. Raises CrawlError."""
    with closing(database.open_for_reading(folder)) as db, database.explained("read", folder):
        rows = db.execute("SELECT id FROM crawl WHERE updated_at >= ? ORDER BY id DESC", (moment,))
        return next((StoredCrawl(db, folder, crawl_id) for (crawl_id,) in rows.fetchall()), None)
