"""What a comparison of two crawls asks of each."""

from typing import NamedTuple

from webcrawler.store.reader import StoredCrawl


class ComparedPage(NamedTuple):
    """A page as one crawl found it."""

    content_id: int
    status: int | None
    has_error: bool
    body_id: int | None


def versions(crawl: StoredCrawl) -> dict[int, ComparedPage]:
    """By url id."""
    rows = crawl.db.execute(
        """SELECT visit.url_id, content_id, status, error IS NOT NULL, body_id
        FROM visit JOIN content ON content.id = content_id WHERE crawl_id = ?""",
        (crawl.id,),
    )
    return {url_id: ComparedPage(*version) for url_id, *version in rows}


def unfetched_ids(crawl: StoredCrawl) -> set[int]:
    """The url ids that it skipped, or still has queued."""
    rows = crawl.db.execute("SELECT url_id FROM frontier WHERE crawl_id = ?", (crawl.id,))
    return {url_id for (url_id,) in rows}


def rendered_ids(crawl: StoredCrawl) -> set[int]:
    """The url ids of the pages that a browser built."""
    rows = crawl.db.execute(
        """SELECT visit.url_id FROM visit JOIN content ON content.id = content_id
        WHERE crawl_id = ? AND rendered""",
        (crawl.id,),
    )
    return {url_id for (url_id,) in rows}


def crawl_ids(crawl: StoredCrawl) -> list[int]:
    """Those of its folder's crawls that got past their start URL, oldest first."""
    rows = crawl.db.execute("SELECT id FROM crawl WHERE json_extract(progress, '$.started') ORDER BY id")
    return [crawl_id for (crawl_id,) in rows]


def pages_in_both(crawl: StoredCrawl, other: StoredCrawl) -> int:
    query = """SELECT count(*) FROM visit JOIN visit AS theirs USING (url_id)
        WHERE visit.crawl_id = ? AND theirs.crawl_id = ?"""
    return int(crawl.db.execute(query, (crawl.id, other.id)).fetchone()[0])


def skipped_a_page_of(crawl: StoredCrawl, other: StoredCrawl) -> bool:
    query = """SELECT EXISTS (SELECT 1 FROM frontier JOIN visit USING (url_id)
        WHERE frontier.crawl_id = ? AND visit.crawl_id = ?)"""
    return bool(crawl.db.execute(query, (crawl.id, other.id)).fetchone()[0])
