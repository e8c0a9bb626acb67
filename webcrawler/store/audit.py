"""What the audit asks of a stored crawl, beyond its link graph."""

from collections.abc import Iterator
from typing import NamedTuple

import orjson

from webcrawler.store import bodies
from webcrawler.store.contents import StoredPage
from webcrawler.store.reader import StoredCrawl
from webcrawler.web import media
from webcrawler.web.alternates import Alternate, alternates_in_link_header
from webcrawler.web.heads import Fields, content_type, header_texts, split_head

_VISITS = """visit JOIN content ON content.id = content_id JOIN url ON url.id = visit.url_id
    WHERE crawl_id = :crawl"""
_CHECKS = "link_check JOIN url ON url.id = url_id WHERE crawl_id = :crawl"


class StoredAnswer(NamedTuple):
    """How a page, or a checked link, answered."""

    status: int | None
    error: str | None
    redirect_id: int | None
    error_code: str | None


class PageSummary(NamedTuple):
    """What the crawl recorded of a page with a body."""

    url_id: int
    content_id: int
    url: str
    title: str | None
    description: str | None
    canonical: str | None
    noindex: bool
    rendered: bool
    content_type: str  # as served: a document's body is the HTML that was made from it
    size: int
    digest: bytes  # of the body
    seconds: float | None  # until the answer began; unknown in a crawl from before format 2


def answers(crawl: StoredCrawl) -> Iterator[tuple[int, StoredAnswer]]:
    """The answer of each URL that was requested, by url id."""
    rows = crawl.db.execute(
        """SELECT visit.url_id, status, error, iif(redirect IS NULL, NULL, json_extract(links, '$[0]')),
            error_code
        FROM visit JOIN content ON content.id = content_id WHERE crawl_id = :crawl
        UNION ALL SELECT url_id, status, error, redirect_id, error_code FROM link_check
        WHERE crawl_id = :crawl AND origin IS NULL AND skipped IS NULL""",
        {"crawl": crawl.id},
    )
    return ((row[0], StoredAnswer._make(row[1:])) for row in rows)


def page_summaries(crawl: StoredCrawl) -> Iterator[PageSummary]:
    """Each page that has a body and is no redirect, in no set order."""
    rows = crawl.db.execute(
        f"""SELECT visit.url_id, content_id, url, title, description, canonical, noindex, rendered,
            content_type, size, digest, seconds
        FROM {_VISITS} AND body_id IS NOT NULL AND redirect IS NULL AND (size > 0 OR status IN (200, 304))""",
        {"crawl": crawl.id},
    )
    return map(PageSummary._make, rows)


def listed_ids(crawl: StoredCrawl) -> set[int]:
    """The url ids that the sitemaps list."""
    rows = crawl.db.execute("SELECT url_id FROM listed WHERE crawl_id = ?", (crawl.id,))
    return {url_id for (url_id,) in rows}


def listed_translations(crawl: StoredCrawl) -> Iterator[tuple[int, list[Alternate]]]:
    """By url id: the translations that the sitemaps name."""
    query = "SELECT url_id, translations FROM listed WHERE crawl_id = ? AND translations IS NOT NULL"
    for url_id, pairs in crawl.db.execute(query, (crawl.id,)):
        yield url_id, [Alternate(href, language) for language, href in orjson.loads(pairs)]


def skip_reasons(crawl: StoredCrawl) -> dict[int, str]:
    """By url id: why it is no page, or else why its check was not made."""
    rows = crawl.db.execute(
        """SELECT url_id, ifnull(skipped, 'stopped') FROM link_check
        WHERE crawl_id = :crawl AND ifnull(skipped, origin) IS NOT NULL
        UNION ALL SELECT url_id, ifnull(reason, 'stopped') FROM frontier WHERE crawl_id = :crawl""",
        {"crawl": crawl.id},
    )
    return dict(rows)


def has_unread_pages(crawl: StoredCrawl) -> bool:
    """Whether any page with a body has an error, as one has that a browser should have read."""
    query = f"SELECT 1 FROM {_VISITS} AND error IS NOT NULL AND body_id IS NOT NULL"
    return crawl.db.execute(query, {"crawl": crawl.id}).fetchone() is not None


def served_heads(crawl: StoredCrawl) -> Iterator[tuple[int, bytes]]:
    """By url id: the head of each page and checked link that answered 200, where it was kept."""
    rows = crawl.db.execute(
        f"""SELECT url.id, head FROM {_VISITS} AND status IN (200, 304) AND head IS NOT NULL
        UNION ALL SELECT url.id, head FROM {_CHECKS} AND status = 200 AND head IS NOT NULL""",
        {"crawl": crawl.id},
    )
    return iter(rows)


def header_alternates(crawl: StoredCrawl) -> Iterator[tuple[int, list[Alternate]]]:
    """By url id: the canonical URLs and translations that `Link` headers name."""
    rows = crawl.db.execute(
        f"SELECT url.id, json_extract(headers, '$.link') AS link FROM {_VISITS} AND link IS NOT NULL",
        {"crawl": crawl.id},
    )
    return ((url_id, list(alternates_in_link_header(orjson.loads(values)))) for url_id, values in rows)


def redirect_answer(crawl: StoredCrawl, url_id: int) -> tuple[dict[str, list[str]], int | None]:
    """A redirect's `location` and `refresh` headers, and its content id where it is a page."""
    values = {"crawl": crawl.id, "url": url_id}
    query = f"SELECT head, headers, content_id FROM {_VISITS} AND visit.url_id = :url"
    query += f" UNION ALL SELECT head, '{{}}', NULL FROM {_CHECKS} AND url_id = :url"
    head, headers, content_id = crawl.db.execute(query, values).fetchone()
    served = {"location": header_texts(_fields(head), b"Location")} if head else {}
    return orjson.loads(headers) | served, content_id


def checked_pages(crawl: StoredCrawl) -> Iterator[tuple[int, StoredPage]]:
    """By url id: each checked link whose body was kept."""
    rows = crawl.db.execute(
        f"SELECT url.id, url, head, body FROM {_CHECKS} AND body IS NOT NULL", {"crawl": crawl.id}
    )
    for url_id, url, head, body in rows:
        yield url_id, StoredPage(url, bodies.unpack(body), content_type(_fields(head)))


def unread_checked_pages(crawl: StoredCrawl) -> Iterator[int]:
    """The url ids of the checked links that are HTML pages, or may be, and whose body was not kept."""
    rows = crawl.db.execute(f"SELECT url.id, head FROM {_CHECKS} AND body IS NULL", {"crawl": crawl.id})
    for url_id, head in rows:
        if not head or media.parse_content_type(content_type(_fields(head)))[0] in media.HTML_TYPES:
            yield url_id


def checked_urls(crawl: StoredCrawl, containing: str = "") -> Iterator[tuple[int, str]]:
    """The url id and URL of each link that a check requested."""
    return crawl.db.execute(
        f"SELECT url.id, url FROM {_CHECKS} AND ifnull(skipped, origin) IS NULL AND instr(url, :part)",
        {"crawl": crawl.id, "part": containing},
    )


def _fields(head: bytes) -> Fields:
    split = split_head(head)
    return split[0].fields if split else {}


def nested_assets(crawl: StoredCrawl) -> dict[int, list[int]]:
    """By url id: what each style sheet or script was the first to load, at the end of its redirects.

    A rendered page has what it was the first to fetch.
    """
    rows = crawl.db.execute(
        """SELECT source.url_id, loaded.url_id FROM link_check AS loaded JOIN link_check AS source
            ON (source.crawl_id, source.url_id) = (loaded.crawl_id, loaded.source_id)
        WHERE loaded.crawl_id = :crawl
        UNION ALL SELECT url_id, redirect_id FROM link_check WHERE crawl_id = :crawl
            AND redirect_id IN (SELECT source_id FROM link_check WHERE crawl_id = :crawl)
        UNION ALL SELECT source_id, loaded.url_id FROM link_check AS loaded
            JOIN visit ON (visit.crawl_id, visit.url_id) = (:crawl, source_id)
            JOIN content ON content.id = content_id JOIN url ON url.id = loaded.url_id
        WHERE loaded.crawl_id = :crawl AND rendered AND url IS NOT canonical
            AND loaded.url_id NOT IN (SELECT value FROM json_each(links))""",
        {"crawl": crawl.id},
    )
    nested: dict[int, list[int]] = {}
    for source, url_id in rows:
        nested.setdefault(source, []).append(url_id)
    return nested
