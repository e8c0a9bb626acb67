"""A stored crawl's pages and files as the responses that they were, for copies, archives and the viewer."""

from collections.abc import Iterator
from typing import NamedTuple

import orjson

from webcrawler.store import bodies
from webcrawler.store.reader import StoredCrawl
from webcrawler.store.records import Reason
from webcrawler.web import urls
from webcrawler.web.formats import DOCUMENT_TYPES, format_by_extension
from webcrawler.web.heads import Fields, content_type, split_head
from webcrawler.web.redirects import end_of_redirects

_PAGES = """
    SELECT url, status, error, redirect, fetched_at, head, headers, body_id, served_body_id, content.id,
        title, rendered, content_type
    FROM visit JOIN url ON url.id = visit.url_id JOIN content ON content.id = content_id
    WHERE crawl_id = :crawl AND NOT EXISTS (  -- it was fetched again, whole, as a file
        SELECT 1 FROM link_check AS file
        WHERE (file.crawl_id, file.url_id) = (:crawl, visit.url_id) AND file.body_id IS NOT NULL
            AND content.body_id IS NULL
    ) ORDER BY visit.id
"""
_FILES = """
    SELECT url.url, status, error, target.url, fetched_at, head, '{}', NULL, body_id, NULL, NULL, 0, NULL
    FROM link_check JOIN url ON url.id = url_id LEFT JOIN url AS target ON target.id = redirect_id
    WHERE crawl_id = :crawl AND fetched_at IS NOT NULL ORDER BY url.url
"""


class StoredResponse(NamedTuple):
    url: str
    status: int | None
    error: str | None
    redirect: str | None
    fetched_at: str
    head: bytes | None  # None without an answer, and in a crawl from before heads were kept
    page_headers: str  # JSON: those that say how to read the page's body
    page_body_id: int | None  # the body that reports read: as rendered, or a document's as HTML
    served_body_id: int | None  # where that is another, or there is no page's body
    content_id: int | None  # None for a file
    title: str | None
    rendered: bool
    media_type: str | None  # of a page, as the parser found it

    @property
    def fields(self) -> Fields:
        """The headers as served, as far as they are known."""
        if self.head and (split := split_head(self.head)):
            return split[0].fields
        known = orjson.loads(self.page_headers)
        if self.redirect and 300 <= (self.status or 0) < 400:
            known["location"] = [self.redirect]
        return {name.title().encode(): [each.encode() for each in values] for name, values in known.items()}

    @property
    def content_type(self) -> str:
        return content_type(self.fields)

    @property
    def body_id(self) -> int | None:
        """Of the body as served."""
        return self.served_body_id or (None if self.rendered else self.page_body_id)

    @property
    def is_ok(self) -> bool:
        return 200 <= (self.status or 0) < 300


def responses(crawl: StoredCrawl) -> Iterator[StoredResponse]:
    """The pages in the order that they were fetched, then the files that `files` asked for."""
    for query in _PAGES, _FILES:
        yield from map(StoredResponse._make, crawl.db.execute(query, {"crawl": crawl.id}))


def read_body(crawl: StoredCrawl, body_id: int) -> bytes:
    return bodies.unpack(crawl.db.execute("SELECT data FROM body WHERE id = ?", (body_id,)).fetchone()[0])


def has_assets(crawl: StoredCrawl) -> bool:
    return not {"assets", "all"}.isdisjoint(crawl.options.get("files") or ())


def count_files(crawl: StoredCrawl) -> tuple[int, int, int]:
    """How many files were kept, how many failed, and how many were never asked for."""
    kept, failed, left = crawl.db.execute(
        """SELECT count(body_id), count(fetched_at) FILTER (WHERE status >= 400 OR error NOT NULL),
            count(ifnull(skipped, origin))
        FROM link_check WHERE crawl_id = ?""",
        (crawl.id,),
    ).fetchone()
    return kept, failed, left


def count_unread_documents(crawl: StoredCrawl) -> int:
    """Those that `files=documents` would make pages with text."""
    if not {"documents", "all"}.isdisjoint(crawl.options.get("files") or ()):
        return 0
    [answered] = crawl.db.execute(
        """SELECT count(*) FROM visit JOIN content ON content.id = content_id
        WHERE crawl_id = ? AND status = 200 AND content_type IN (SELECT value FROM json_each(?))""",
        (crawl.id, orjson.dumps(list(DOCUMENT_TYPES.values())).decode()),
    ).fetchone()
    return int(answered) + sum(bool(format_by_extension(url)) for url, _ in crawl.skipped(Reason.STATIC))


class StoredFile(NamedTuple):
    url: str  # after redirects
    content_type: str
    body_id: int


class StoredFiles:
    """Finds what a crawl stored for a URL. It holds no connection, so it can be kept between requests."""

    def __init__(self, crawl: StoredCrawl) -> None:
        self._ignore_params = crawl.options.get("ignore_params") or ()
        self._files: dict[str, StoredFile] = {}
        self._redirects: dict[str, str] = {}
        for response in responses(crawl):
            if response.redirect:
                self._redirects[response.url] = response.redirect
            elif response.is_ok and response.body_id:
                self._files[response.url] = StoredFile(response.url, response.content_type, response.body_id)

    def find(self, url: str) -> StoredFile | None:
        """The file that an absolute http(s) URL leads to. `read_body` has its bytes."""
        url = urls.identity(url, self._ignore_params)
        return self._files.get(end_of_redirects(url, self._redirects, self._files))
