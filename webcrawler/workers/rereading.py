"""Reading stored bodies again, for what the crawl did not record: text, anchors, link labels, assets."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import chain, islice
from typing import TypeVar

from webcrawler.store.contents import StoredPage, packed_page
from webcrawler.store.reader import StoredCrawl
from webcrawler.web import media
from webcrawler.web.document import Document
from webcrawler.workers.launch import worker_started_ahead

T = TypeVar("T")
Pages = Iterable[StoredPage | None]

_WORTH_MORE_PROCESSES = 300  # pages


def reread(
    crawl: StoredCrawl, content_ids: Iterable[int], read: Callable[[StoredPage], T]
) -> Iterator[T | None]:
    """What `read` makes of each content's body, in order, or None where it has none.

    Other processes share the work on a large crawl, so `read` must pickle, and depend on its page alone.
    """
    return reread_together(crawl, content_ids, partial(_one_by_one, read))


def reread_together(
    crawl: StoredCrawl,
    content_ids: Iterable[int],
    read_all: Callable[[Pages], Iterator[T]],
    *,
    is_read_late: bool = False,
) -> Iterator[T]:
    """The same for a function that takes several pages, and yields a result for each."""
    rest = iter(content_ids)
    first = list(islice(rest, _WORTH_MORE_PROCESSES))
    pages = (packed_page(crawl.db, content_id) for content_id in chain(first, rest))
    if len(first) < _WORTH_MORE_PROCESSES:
        return read_all(_unpacked(pages))
    from webcrawler.workers.blocking import map_on_every_core  # asyncio is slow to import

    return map_on_every_core(partial(_read_batch, read_all), pages, _size, is_read_late=is_read_late)


def worker_ready_for(crawl: StoredCrawl, module: str) -> AbstractContextManager[None]:
    """Where `reread` will want a worker, have that start up and import `module` meanwhile."""
    return worker_started_ahead(module) if crawl.progress.pages >= _WORTH_MORE_PROCESSES else nullcontext()


def _size(page: StoredPage | None) -> int:
    return len(page.body) if page else 0


def _unpacked(pages: Pages) -> Pages:
    return (page and page.unpacked() for page in pages)


def _read_batch(read_all: Callable[[Pages], Iterator[T]], pages: Pages) -> list[T]:
    return list(read_all(_unpacked(pages)))


def _one_by_one(read: Callable[[StoredPage], T], pages: Pages) -> Iterator[T | None]:
    return (read(page) if page else None for page in pages)


def document_of(page: StoredPage, *, positions: bool = False) -> Document | None:
    """The parsed page, or None for plain text."""
    is_html = media.media_type(page.content_type, page.body) in media.HTML_TYPES
    return Document(*page, positions=positions) if is_html else None
