"""A subclass as a Scrapy user writes one: a rule with a callback, a pipeline and both kinds of middleware."""

from collections.abc import AsyncIterator, Iterator
from typing import Any, ClassVar

from scrapy import Request
from scrapy.http import Response
from scrapy.spiders import Rule

from webcrawler.spiders.links import NewLinkExtractor
from webcrawler.spiders.site import SiteSpider


class Bystander:
    def process_request(self, request: Request) -> None:
        request.headers["X-Team"] = "docs"

    async def process_spider_output(self, response: Response, result: Any) -> AsyncIterator[Any]:
        async for output in result:
            yield output

    def process_item(self, item: Any) -> Any:
        return item


class Sizes(SiteSpider):
    name = "sizes"
    rules = (Rule(NewLinkExtractor(), "size", follow=True),)
    custom_settings: ClassVar[Any] = {  # type: ignore[misc]
        name: {Bystander: 500} for name in ("DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "ITEM_PIPELINES")
    }

    def size(self, response: Response) -> Iterator[dict[str, Any]]:
        yield {"url": response.url, "bytes": len(response.body)}
