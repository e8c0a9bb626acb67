"""A crawl's pages and links, held in memory so that any of them is found, sorted or counted at once."""

from array import array
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain

from webcrawler.service.cache import cached_by_state
from webcrawler.service.refusals import NotFound
from webcrawler.store.browsing import PageRow, link_targets, page_rows
from webcrawler.store.reader import StoredCrawl

_CRAWLS_HELD = 3


@cached_by_state(most=_CRAWLS_HELD)
def pages_of(crawl: StoredCrawl) -> Mapping[str, PageRow]:
    """By URL, and in that order."""
    return dict(sorted((row.url, row) for row in page_rows(crawl)))


def page_at(crawl: StoredCrawl, url: str) -> PageRow:
    if not (row := pages_of(crawl).get(url)):
        raise NotFound("This crawl has no such page.")
    return row


@cached_by_state(most=_CRAWLS_HELD)
def links_of(crawl: StoredCrawl) -> Mapping[int, Sequence[int]]:
    """By a page's url id, the url ids of the other URLs that it links to, each once."""
    return {url_id: array("I", targets) for url_id, targets in link_targets(crawl)}


@cached_by_state(most=_CRAWLS_HELD)
def inlinks_of(crawl: StoredCrawl) -> Counter[int]:
    """By url id, how many other pages link there."""
    return Counter(chain.from_iterable(links_of(crawl).values()))
