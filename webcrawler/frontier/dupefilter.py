"""Scrapy's dupefilter, on the crawl's own seen set."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter

from webcrawler.context import context_of
from webcrawler.frontier.seen import SeenUrls


class IdentityDupeFilter(BaseDupeFilter):
    """Two requests are the same if their pages have the same identity, which by now is their URL."""

    def __init__(self, seen: SeenUrls) -> None:
        self._seen = seen

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(context_of(crawler).gate.seen)

    def request_seen(self, request: Request) -> bool:
        return self._seen.is_taken(request.url)
