from typing import Any

from scrapy.exceptions import DropItem

from webcrawler.items import Page


class ProductsOnly:
    """Keeps pages out of the feed. They are in the crawl folder all the same."""

    def process_item(self, item: Any) -> Any:
        if isinstance(item, Page):
            raise DropItem("not a product", log_level="DEBUG")
        return item
