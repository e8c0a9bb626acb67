"""Writing each page's keyword hits to the store."""

from collections import Counter
from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from webcrawler.context import context_of
from webcrawler.items import Page
from webcrawler.store.writer import Writer


class KeywordsPipeline:
    def __init__(self, store: Writer) -> None:
        self._store = store
        self._pages_with = store.progress.keyword_pages = Counter(store.progress.keyword_pages)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not context_of(crawler).options.keywords:
            raise NotConfigured
        return cls(context_of(crawler).store)

    def process_item(self, item: Any) -> Any:
        if isinstance(item, Page) and "visit" in vars(item) and item.keywords:
            self._store.pages.add_hits(vars(item)["visit"].ticket.id, item.keywords)
            self._pages_with.update(item.keywords.keys())
        return item
