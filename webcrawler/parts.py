"""How a Scrapy component gets the parts of the core that it uses. The spider builds each of them once."""

from typing import TypeVar, cast

from scrapy.crawler import Crawler

Part = TypeVar("Part")


def part(crawler: Crawler, kind: type[Part]) -> Part:
    """The crawl's one instance of `kind`, such as `Frontier` or `AddressGuard`."""
    return cast("Part", vars(crawler.spider)["_parts"][kind])


def provide(spider: object, *parts: object) -> None:
    vars(spider).setdefault("_parts", {}).update({type(each): each for each in parts})
