"""How a Scrapy component gets the parts of the core that it uses. The spider builds each of them once."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self, TypeVar, cast

from scrapy.crawler import Crawler

Part = TypeVar("Part")


class Component:
    """One that Scrapy builds from the crawler."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)


def part(crawler: Crawler, kind: type[Part]) -> Part:
    """The crawl's one instance of `kind`, such as `Frontier` or `AddressGuard`."""
    return cast("Part", vars(crawler.spider)["_parts"][kind])


def has_parts(crawler: Crawler) -> bool:
    return hasattr(crawler.spider, "_parts")


def has_users_spider(crawler: Crawler) -> bool:
    return crawler.spidercls.__module__ != "webcrawler.spiders.site"


def provide(spider: object, *parts: object) -> None:
    """A part also stands in for its base classes."""
    vars(spider).setdefault("_parts", {}).update(
        {kind: each for each in parts for kind in type(each).__mro__}
    )


@contextmanager
def extra_download_slot(crawler: Crawler) -> Iterator[None]:
    """For a middleware that waits for other requests, which would else wait for its request's place."""
    downloader = crawler.engine.downloader
    is_limited = bool(downloader.total_concurrency)
    downloader.total_concurrency += is_limited
    try:
        yield
    finally:
        downloader.total_concurrency -= is_limited
