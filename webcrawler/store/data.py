"""Reading what a crawl's selectors and extractors found."""

from collections import Counter
from typing import Any

import orjson

from webcrawler.store.reader import StoredCrawl


def has_data(crawl: StoredCrawl) -> bool:
    query = "SELECT 1 FROM visit WHERE crawl_id = ? AND data IS NOT NULL"
    return crawl.db.execute(query, (crawl.id,)).fetchone() is not None


def count_pages_by_field(crawl: StoredCrawl) -> Counter[str]:
    """On how many pages each field has a value."""
    query = """SELECT field.key, count(*) FROM visit, json_each(visit.data) AS field
        WHERE crawl_id = ? AND field.value != '[]' GROUP BY 1"""
    return Counter(dict(crawl.db.execute(query, (crawl.id,))))


def page_data(crawl: StoredCrawl, url_id: int) -> dict[str, list[Any]]:
    query = "SELECT data FROM visit WHERE crawl_id = ? AND url_id = ?"
    [data] = crawl.db.execute(query, (crawl.id, url_id)).fetchone()
    return orjson.loads(data) if data else {}
