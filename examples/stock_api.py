"""Read a paged JSON API, feeding each next page to the queue.

webcrawler crawl site -a root_url=URL/api/teas/1.json -a extractors=examples/stock_api.py -O pages.jsonl
"""

from scrapy.http import JsonResponse

from webcrawler import DataBus, Extractor, UrlQueue


class Stock(Extractor):
    def can_crawl(self, url: str) -> bool:
        return "/api/teas/" in url

    async def extract(self, response: JsonResponse, bus: DataBus, queue: UrlQueue) -> None:
        answer = response.json()
        for tea in answer["teas"]:
            await bus.push("tea", tea)
        if answer["next"]:
            queue.feed([answer["next"]])
