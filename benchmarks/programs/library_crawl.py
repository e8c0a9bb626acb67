"""A crawl through `Crawler`, with an extractor that takes each page's heading."""

import sys

from scrapy.http import Response

from webcrawler import Crawler, DataBus, Extractor, ExtractorSet, UrlQueue


class Heading(Extractor):
    def can_crawl(self, url: str) -> bool:
        return url.endswith(".html")

    async def extract(self, response: Response, bus: DataBus, queue: UrlQueue) -> None:
        await bus.push("heading", response.css("h1::text").get())


if __name__ == "__main__":
    url, render = sys.argv[1:]
    bus, queue = DataBus(), UrlQueue()
    bus.listen("heading", lambda datagram: print(datagram.url, datagram.data))
    queue.feed([url])
    Crawler(bus, ExtractorSet([Heading()]), output="crawl", render=render).run(queue)
