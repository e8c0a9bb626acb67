"""A stored crawl as the screens show it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Annotated, Any, Literal

from fastapi import Depends

from webcrawler.service.folder_settings import read_settings
from webcrawler.service.library import Library
from webcrawler.service.plans import scope_of
from webcrawler.service.refusals import NotFound
from webcrawler.service.repeats import can_repeat, options_of
from webcrawler.service.state import Service
from webcrawler.service.ui.rendering import readable
from webcrawler.store.database import explained
from webcrawler.store.history import open_history
from webcrawler.store.lock import is_being_crawled
from webcrawler.store.reader import StoredCrawl

State = Literal["running", "paused", "abandoned", "partial", "complete"]

_START_TIME = re.compile(r"@\d{17}\Z")


def crawl_key(folder_name: str, started_at: str) -> str:
    """Names one crawl for good, which its id would not: ids are used again after a deletion."""
    return f"{folder_name}@{''.join(filter(str.isdigit, started_at))}"


class ShownCrawl:
    """One of the crawls in `history`. Only `stored` needs the folder to be open."""

    def __init__(self, library: Library, crawl: StoredCrawl, history: list[StoredCrawl]) -> None:
        self._library, self._history = library, history
        self.stored = crawl
        self.name = library.name_of(crawl.folder)
        self.key = crawl_key(self.name, crawl.started_at)
        self.url: str = crawl.options["start_url"]
        self.site = readable(self.url.partition("//")[2].removesuffix("/"))
        self.settings = read_settings(crawl.folder)
        self.title = self.settings.title or self.site
        self.keywords: list[str] = crawl.options["keywords"]
        self.progress = crawl.progress
        self.is_newest = crawl is history[-1]
        self.state = self._state()

    @cached_property
    def options(self) -> dict[str, Any]:
        """All that it takes to repeat it."""
        return options_of(self.stored)

    @cached_property
    def can_repeat(self) -> bool:
        return can_repeat(self.stored.options, self.stored.folder)

    @cached_property
    def history(self) -> list["ShownCrawl"]:
        """All of the folder's crawls, newest first."""
        return [ShownCrawl(self._library, each, self._history) for each in reversed(self._history)]

    def other(self, key: str) -> "ShownCrawl":
        """The crawl of the same folder that `key` names."""
        return ShownCrawl(self._library, _find(self.name, self._history, key), self._history)

    def _state(self) -> State:
        if self.stored.finished_at:
            return "complete" if self.stored.fin else "partial"
        later = (crawl for crawl in self._history if crawl.id > self.stored.id)
        if any(scope_of(crawl.options) == scope_of(self.stored.options) for crawl in later):
            return "abandoned"  # only the last crawl of its kind is resumed
        with explained("read", self.stored.folder):
            return "running" if self.is_newest and is_being_crawled(self.stored.folder) else "paused"


def _find(name: str, history: list[StoredCrawl], key: str) -> StoredCrawl:
    for crawl in reversed(history):
        if key in (name, crawl_key(name, crawl.started_at)):
            return crawl
    raise NotFound("That crawl is no longer stored. It was deleted, or made way for newer ones.")


@contextmanager
def open_named(library: Library, key: str) -> Iterator[ShownCrawl]:
    """The crawl with that key. A folder's name stands for the newest there. Raises NotFound or CrawlError."""
    name = _START_TIME.sub("", key)
    with open_history(library.folder_named(name)) as history:
        yield ShownCrawl(library, _find(name, history, key), history)


def _asked_for(crawl: str, service: Service) -> Iterator[ShownCrawl]:
    with open_named(service.library, crawl) as shown:
        yield shown


#: The crawl that the query's `crawl` names.
Shown = Annotated[ShownCrawl, Depends(_asked_for)]
