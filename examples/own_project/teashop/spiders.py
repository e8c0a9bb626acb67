from collections.abc import Iterator
from typing import Any

from scrapy.http import HtmlResponse
from scrapy.spiders import Rule

from webcrawler.spiders.links import NewLinkExtractor
from webcrawler.spiders.site import SiteSpider


class ShopSpider(SiteSpider):
    """Goes from the home page to the shelf, and from there to each product."""

    name = "shop"
    rules = (
        Rule(NewLinkExtractor(allow=r"/products/$")),
        Rule(NewLinkExtractor(allow="/products/", restrict_css=".cards"), callback="parse_product"),
    )

    def parse_product(self, response: HtmlResponse) -> Iterator[dict[str, Any]]:
        yield {"name": response.css("h1::text").get(), "price": response.css(".price::text").get()}
