"""Writing each page's keyword hits to the store."""

from collections import Counter
from typing import Any

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from webcrawler.items import Page
from webcrawler.options.arguments import Options
from webcrawler.parts import Component, part
from webcrawler.store.writer import Writer


class KeywordsPipeline(Component):
    def __init__(self, crawler: Crawler) -> None:
        if not part(crawler, Options).keywords:
            raise NotConfigured
        store = self._store = part(crawler, Writer)
        self._pages_with = store.progress.keyword_pages = Counter(store.progress.keyword_pages)

    def process_item(self, item: Any) -> Any:
        if isinstance(item, Page) and item.keywords and (visit := self._store.staged.get(item.url)):
            self._store.pages.add_hits(visit.ticket.id, item.keywords)
            self._pages_with.update(item.keywords.keys())
        return item
