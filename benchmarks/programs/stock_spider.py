"""A CrawlSpider as Scrapy's manual would have it, with its defaults but for concurrency and logging."""

import sys
from urllib.parse import urlsplit

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import Response
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

url, at_once = sys.argv[1:]


class StockSpider(CrawlSpider):
    name = "stock"
    start_urls = (url,)
    allowed_domains = (urlsplit(url).hostname,)
    rules = (Rule(LinkExtractor(), callback="parse_page", follow=True),)

    def parse_page(self, response: Response) -> dict[str, object]:
        return {"url": response.url, "status": response.status}


process = AsyncCrawlerProcess(
    {
        "CONCURRENT_REQUESTS": at_once,
        "CONCURRENT_REQUESTS_PER_DOMAIN": at_once,
        "FEEDS": {"pages.jsonl": {"format": "jsonlines"}},
        "LOG_LEVEL": "WARNING",
    }
)
process.crawl(StockSpider)
process.start()
