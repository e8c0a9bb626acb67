"""Not building the log records that nobody will see."""

from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.logformatter import LogFormatter
from scrapy.settings import BaseSettings
from twisted.python.failure import Failure


def logs_each_page(settings: BaseSettings) -> bool:
    return settings["LOG_LEVEL"] in ("DEBUG", 10)


class QuietLogFormatter(LogFormatter):
    """Scrapy makes two debug records for each page whatever LOG_LEVEL is, and filters them afterwards."""

    is_debugging = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        formatter = cls()
        formatter.is_debugging = logs_each_page(crawler.settings)
        return formatter

    def crawled(self, request: Request, response: Response, spider: Spider) -> Any:
        return super().crawled(request, response, spider) if self.is_debugging else None

    def scraped(self, item: object, response: Response | Failure | None, spider: Spider) -> Any:
        return super().scraped(item, response, spider) if self.is_debugging else None
