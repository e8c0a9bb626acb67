"""Finding one page of a crawl by its URL."""

from webcrawler.store.reader import StoredCrawl


def find_page(crawl: StoredCrawl, url: str) -> tuple[int, int] | None:
    """Its url id and content id."""
    row = crawl.db.execute(
        """SELECT url_id, content_id FROM url CROSS JOIN visit ON crawl_id = ? AND url_id = url.id
        WHERE url = ?""",
        (crawl.id, url),
    ).fetchone()
    return (row[0], row[1]) if row else None
