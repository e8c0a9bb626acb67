"""Reading stored bodies again, for what the crawl did not record: text, anchors, link labels, assets."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from webcrawler.store.contents import StoredPage, stored_page
from webcrawler.store.reader import StoredCrawl
from webcrawler.web import media
from webcrawler.web.document import Document

T = TypeVar("T")


def reread(
    crawl: StoredCrawl, content_ids: Iterable[int], read: Callable[[StoredPage], T]
) -> Iterator[T | None]:
    """What `read` makes of each content's body, in order, or None where it has none.

    `read` is to depend on its page alone and leave the store be, so that pages can be read side by side.
    """
    for content_id in content_ids:
        page = stored_page(crawl.db, content_id)
        yield read(page) if page else None


def document_of(page: StoredPage) -> Document | None:
    """The parsed page, or None for plain text."""
    is_html = media.media_type(page.content_type, page.body) in media.HTML_TYPES
    return Document(*page) if is_html else None
