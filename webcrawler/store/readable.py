"""The pages of a crawl that have text to read."""

from typing import NamedTuple

from webcrawler.store.reader import StoredCrawl


class ReadablePage(NamedTuple):
    url_id: int
    content_id: int
    url: str
    status: int
    title: str | None
    description: str | None
    canonical: str | None
    noindex: bool
    digest: bytes  # of the body
    #: A start URL of a crawl that follows no links. In any other crawl, that is only a way in.
    is_asked_for: bool = False

    @property
    def is_error(self) -> bool:
        return self.status >= 400


def readable_pages(crawl: StoredCrawl) -> list[ReadablePage]:
    """Those with a stored body that do not redirect, in no order."""
    rows = crawl.db.execute(
        """SELECT visit.url_id, content_id, url, ifnull(status, 0), title, description, canonical,
            noindex, digest,
            NOT :follow AND EXISTS (SELECT 1 FROM start WHERE crawl_id = :crawl AND url_id = visit.url_id)
        FROM visit JOIN url ON url.id = visit.url_id JOIN content ON content.id = content_id
        WHERE crawl_id = :crawl AND body_id IS NOT NULL AND redirect IS NULL""",
        {"crawl": crawl.id, "follow": crawl.options["follow"]},
    )
    return list(map(ReadablePage._make, rows))


def redirect_targets(crawl: StoredCrawl) -> dict[str, str]:
    """Where each URL that redirects leads."""
    rows = crawl.db.execute(
        """SELECT url, redirect FROM visit JOIN url ON url.id = visit.url_id
        JOIN content ON content.id = content_id WHERE crawl_id = ? AND redirect IS NOT NULL""",
        (crawl.id,),
    )
    return dict(rows)
