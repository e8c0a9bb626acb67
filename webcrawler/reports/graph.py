"""A crawl's link graph, with the page ids that every report uses."""

from array import array
from collections.abc import Iterable, Iterator
from functools import lru_cache

from webcrawler.store.reader import StoredCrawl

_URLS_KEPT = 20_000


class Graph:
    """Page ids count from 1: breadth first from the start URLs in page order, then the rest by URL.

    They depend on the site alone, not on how the crawl was timed. Memory holds a few numbers a URL;
    links are read from the store when they are asked for.
    """

    def __init__(self, crawl: StoredCrawl) -> None:
        self.crawl = crawl
        self._url = lru_cache(maxsize=_URLS_KEPT)(crawl.url)
        zeros = bytes(4 * (crawl.highest_url_id + 1))
        self._content_ids, self._statuses = array("I", zeros), array("I", zeros)
        #: By url id: the page id, or 0 for a URL that is no page.
        self.page_ids = array("I", zeros)
        #: By page id: the url id, and the page that the breadth-first walk reached it from, or 0.
        self.url_ids, self.reached_from = array("I", [0]), array("I", [0])
        is_waiting = bytearray(len(self.page_ids))  # by url id: whether it is a page with no id yet
        count = 0
        for url_id, content_id, status in crawl.visits():
            self._content_ids[url_id], self._statuses[url_id] = content_id, status or 0
            is_waiting[url_id] = True
            count += 1

        def number(url_ids: Iterable[int], source: int) -> None:
            for url_id in filter(is_waiting.__getitem__, url_ids):
                is_waiting[url_id], self.page_ids[url_id] = False, len(self.url_ids)
                self.url_ids.append(url_id)
                self.reached_from.append(source)

        number(crawl.start_ids(), 0)
        page_id = 1
        while page_id <= len(self) < count:
            number(self.link_url_ids(page_id), page_id)
            page_id += 1
        #: The pages up to this id can be reached by links from a start URL.
        self.reachable = len(self)
        if len(self) < count:
            number((url_id for url_id, _ in crawl.urls_in_order()), 0)

    def __len__(self) -> int:
        return len(self.url_ids) - 1

    def __iter__(self) -> Iterator[int]:
        return iter(range(1, len(self.url_ids)))

    @property
    def most_steps(self) -> int:
        """How many links lead from a start URL to the farthest page that they reach."""
        steps, page_id = 0, self.reachable
        while page_id := self.reached_from[page_id]:
            steps += 1
        return steps

    def url(self, page_id: int) -> str:
        return self._url(self.url_ids[page_id])

    def status(self, page_id: int) -> int | None:
        return self._statuses[self.url_ids[page_id]] or None

    def content_id(self, page_id: int) -> int:
        return self._content_ids[self.url_ids[page_id]]

    def link_url_ids(self, page_id: int) -> list[int]:
        """The url ids of all that a page links to, in page order, with repeats."""
        return self.crawl.link_ids(self.content_id(page_id))

    def links(self, page_id: int) -> list[int]:
        """The ids of the pages that a page links to, in page order, with repeats."""
        return self.pages_among(self.link_url_ids(page_id))

    def pages_among(self, url_ids: Iterable[int]) -> list[int]:
        """The page ids of those that are pages."""
        return list(filter(None, map(self.page_ids.__getitem__, url_ids)))

    def neighbours(self, page_id: int) -> set[int]:
        """The ids of the other pages that a page links to."""
        return set(map(self.page_ids.__getitem__, self.link_url_ids(page_id))) - {0, page_id}
