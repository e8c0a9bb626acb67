"""Reading stored bodies again, for what the crawl did not record: text, anchors, link labels, assets."""

import pickle
import socket
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import TypeVar

from webcrawler.child import Child
from webcrawler.errors import CrawlError
from webcrawler.garbage import collect_seldom
from webcrawler.store.contents import StoredPage, stored_page
from webcrawler.store.reader import StoredCrawl
from webcrawler.web import media
from webcrawler.web.document import Document

T = TypeVar("T")

_WORTH_A_SECOND_PROCESS = 1000  # pages
# Of each round. This process also reads the store and uses the answers, so it takes the smaller share.
_OUR_SHARE, _THEIR_SHARE = 24, 40


def reread(
    crawl: StoredCrawl, content_ids: Iterable[int], read: Callable[[StoredPage], T]
) -> Iterator[T | None]:
    """What `read` makes of each content's body, in order, or None where it has none.

    A second process shares the work on a large crawl, so `read` must pickle, and depend on its page alone.
    """
    rest = iter(content_ids)
    first = list(islice(rest, _WORTH_A_SECOND_PROCESS))
    pages = (stored_page(crawl.db, content_id) for content_id in chain(first, rest))
    return (_read_here if len(first) < _WORTH_A_SECOND_PROCESS else _read_side_by_side)(pages, read)


def _read_here(pages: Iterable[StoredPage | None], read: Callable[[StoredPage], T]) -> Iterator[T | None]:
    return (read(page) if page else None for page in pages)


def _read_side_by_side(
    pages: Iterator[StoredPage | None], read: Callable[[StoredPage], T]
) -> Iterator[T | None]:
    child = Child(__name__)
    try:
        with child.channel, child.channel.makefile("rb") as answers:
            child.channel.sendall(pickle.dumps(read))
            theirs: list[T | None] = []
            while ours := list(islice(pages, _OUR_SHARE)):
                child.channel.sendall(pickle.dumps(list(islice(pages, _THEIR_SHARE))))
                yield from chain(theirs, _read_here(ours, read))
                theirs = pickle.load(answers)
            yield from theirs
    except (EOFError, ConnectionError):
        raise CrawlError("The process that reads the stored pages has stopped.") from None
    finally:
        child.end()


def main() -> None:
    """The second process."""
    channel = socket.socket(fileno=sys.stdin.fileno())
    with channel, channel.makefile("rb") as batches, suppress(EOFError, ConnectionError):
        read = pickle.load(batches)
        collect_seldom()
        while True:
            channel.sendall(pickle.dumps(list(_read_here(pickle.load(batches), read))))


def document_of(page: StoredPage) -> Document | None:
    """The parsed page, or None for plain text."""
    is_html = media.media_type(page.content_type, page.body) in media.HTML_TYPES
    return Document(*page) if is_html else None
