"""What the audit asks of a stored crawl, beyond its link graph."""

from collections.abc import Iterator
from typing import NamedTuple

from webcrawler.store.reader import StoredCrawl


class Answer(NamedTuple):
    """How a page, or a checked link, answered."""

    status: int | None
    error: str | None
    redirect_id: int | None
    error_code: str | None


class Head(NamedTuple):
    """What a page with a body says about itself."""

    url_id: int
    url: str
    title: str | None
    canonical: str | None
    noindex: bool
    rendered: bool


def answers(crawl: StoredCrawl) -> Iterator[tuple[int, Answer]]:
    """The answer of each URL that was requested, by url id."""
    rows = crawl.db.execute(
        """SELECT visit.url_id, status, error, iif(redirect IS NULL, NULL, json_extract(links, '$[0]')),
            error_code
        FROM visit JOIN content ON content.id = content_id WHERE crawl_id = :crawl
        UNION ALL SELECT url_id, status, error, redirect_id, error_code FROM link_check
        WHERE crawl_id = :crawl AND origin IS NULL AND skipped IS NULL""",
        {"crawl": crawl.id},
    )
    return ((row[0], Answer._make(row[1:])) for row in rows)


def heads(crawl: StoredCrawl) -> Iterator[Head]:
    """The head of each page that has a body and is no redirect, by URL."""
    rows = crawl.db.execute(
        """SELECT visit.url_id, url, title, canonical, noindex, rendered
        FROM visit JOIN content ON content.id = content_id JOIN url ON url.id = visit.url_id
        WHERE crawl_id = ? AND body_id IS NOT NULL AND redirect IS NULL AND size > 0 ORDER BY url""",
        (crawl.id,),
    )
    return map(Head._make, rows)


def listed_ids(crawl: StoredCrawl) -> Iterator[int]:
    """The url ids that the sitemaps list."""
    rows = crawl.db.execute("SELECT url_id FROM listed WHERE crawl_id = ?", (crawl.id,))
    return (url_id for (url_id,) in rows)
