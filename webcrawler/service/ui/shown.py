"""A stored crawl as the screens show it."""

from collections.abc import Iterator
from typing import Annotated, Literal

from fastapi import Depends

from webcrawler.service.cache import cached_by_state
from webcrawler.service.library import Library
from webcrawler.service.repeats import can_repeat
from webcrawler.service.state import Service
from webcrawler.store.history import page_labels
from webcrawler.store.lock import is_being_crawled
from webcrawler.store.reader import StoredCrawl, open_crawl

State = Literal["running", "interrupted", "partial", "complete"]

labels_of = cached_by_state(most=4)(page_labels)


class ShownCrawl:
    """A folder's newest crawl. Only `stored` needs the folder to be open."""

    def __init__(self, library: Library, crawl: StoredCrawl) -> None:
        self.stored = crawl
        self.name = library.name_of(crawl.folder)
        self.url: str = crawl.options["start_url"]
        self.site = self.url.partition("//")[2].removesuffix("/")
        self.keywords: list[str] = crawl.options["keywords"]
        self.progress = crawl.progress
        self.can_repeat = can_repeat(crawl.options, crawl.folder)
        self.state = _state_of(crawl)


def _state_of(crawl: StoredCrawl) -> State:
    if crawl.finished_at:
        return "complete" if crawl.fin else "partial"
    return "running" if is_being_crawled(crawl.folder) else "interrupted"


def _open_named(crawl: str, service: Service) -> Iterator[ShownCrawl]:
    with open_crawl(service.library.folder_named(crawl)) as stored:
        yield ShownCrawl(service.library, stored)


#: The crawl that the query's `crawl` names.
Shown = Annotated[ShownCrawl, Depends(_open_named)]
