"""What every extension here starts from."""

from typing import Self

from scrapy.crawler import Crawler

from webcrawler.context import context_of


class CrawlExtension:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.context = context_of(crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)
