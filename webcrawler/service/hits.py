"""Which stored pages have which keywords, in one crawl and over all of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from webcrawler.reports.graph import Graph
from webcrawler.service.cache import cached_by_state
from webcrawler.service.library import Library
from webcrawler.store.reader import StoredCrawl
from webcrawler.web.keywords import KeywordMatcher, fold


class Term(NamedTuple):
    """A keyword, and how its crawl matched it."""

    keyword: str
    whole_words: bool


def matchers_for(terms: Sequence[Term]) -> list[KeywordMatcher]:
    return [
        KeywordMatcher([term.keyword for term in terms if term.whole_words == whole], whole_words=whole)
        for whole in {term.whole_words for term in terms}
    ]


@dataclass(frozen=True, slots=True)
class HitPage:
    url: str
    counts: dict[str, int]
    folder: Path
    content_id: int
    crawled_at: str
    whole_words: bool


@dataclass(frozen=True)
class CrawlHits:
    started_at: str
    keywords: list[str]
    visited: frozenset[str]
    pages: list[HitPage]  # in id order


@cached_by_state(most=256)
def hits_of(crawl: StoredCrawl) -> CrawlHits:
    graph, whole_words = Graph(crawl), crawl.options["whole_words"]
    counted = {graph.page_ids[url_id]: counts for url_id, counts in crawl.keyword_counts()}
    pages = [
        HitPage(graph.url(page), counts, crawl.folder, graph.content_id(page), crawl.started_at, whole_words)
        for page, counts in sorted(counted.items())
    ]
    visited = frozenset(url for _, url in crawl.urls_in_order())
    return CrawlHits(crawl.started_at, crawl.options["keywords"], visited, pages)


class KeywordIndex:
    """All crawls as one. Of a page, the newest crawl that fetched it and looked for a keyword has the say."""

    def __init__(self, library: Library) -> None:
        crawls = [
            hits_of(each) for crawls in library.histories() for each in crawls if each.options["keywords"]
        ]
        #: By keyword, then by URL.
        self.pages: dict[str, dict[str, HitPage]] = {}
        for crawl in sorted(crawls, key=lambda each: each.started_at):
            for keyword in crawl.keywords:
                earlier = self.pages.get(keyword, {})
                self.pages[keyword] = {url: page for url, page in earlier.items() if url not in crawl.visited}
            for page in crawl.pages:
                for keyword in page.counts:
                    self.pages[keyword][page.url] = page

    def with_all(self, keywords: Sequence[str]) -> Iterable[tuple[HitPage, tuple[Term, ...]]]:
        """The newest stored version of each page that has all the keywords, and the terms to mark in it."""
        found = [self._spelled_like(keyword) for keyword in keywords]
        for url in found[0]:
            if all(url in pages for pages in found):
                versions = [pages[url] for pages in found]
                terms = (Term(word, page.whole_words) for word, page in zip(keywords, versions, strict=True))
                yield max(versions, key=lambda page: page.crawled_at), tuple(terms)

    def _spelled_like(self, keyword: str) -> dict[str, HitPage]:
        if keyword in self.pages:
            return self.pages[keyword]
        return next((pages for known, pages in self.pages.items() if fold(known) == fold(keyword)), {})
