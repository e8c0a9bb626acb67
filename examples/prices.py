"""Take each product's name and price with CSS selectors.

From Python:            python examples/prices.py URL
From the command line:  webcrawler crawl site -a root_url=URL -a extractors=examples/prices.py -O pages.jsonl
"""

import re
import sys

from scrapy.http import HtmlResponse

from webcrawler import Crawler, DataBus, Extractor, ExtractorSet, UrlQueue


class Prices(Extractor):
    def can_crawl(self, url: str) -> bool:
        return re.search(r"/products/[^/]+/$", url) is not None

    async def extract(self, response: HtmlResponse, bus: DataBus, queue: UrlQueue) -> None:
        name, price = response.css("h1::text").get(), response.css(".price::text").get()
        await bus.push("product", {"name": name, "price": price})


if __name__ == "__main__":
    bus, queue = DataBus(), UrlQueue()
    bus.listen("product", lambda datagram: print(datagram.data["name"], datagram.data["price"]))
    queue.feed(sys.argv[1:])
    Crawler(bus, ExtractorSet([Prices()]), output="crawls/prices").run(queue)
