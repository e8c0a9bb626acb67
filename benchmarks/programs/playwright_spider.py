"""A CrawlSpider that sends every page through scrapy-playwright."""

import shutil
import sys
from collections.abc import AsyncIterator
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import Response
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

url, at_once = sys.argv[1:]
chromium = shutil.which("chromium-headless-shell") or shutil.which("chromium")  # as webcrawler chooses


def in_browser(request: Request, response: Response) -> Request:
    request.meta["playwright"] = True
    return request


class PlaywrightSpider(CrawlSpider):
    name = "playwright"
    allowed_domains = (urlsplit(url).hostname,)
    rules = (Rule(LinkExtractor(), process_request=in_browser),)

    async def start(self) -> AsyncIterator[Request]:
        yield Request(url, meta={"playwright": True})


process = AsyncCrawlerProcess(
    {
        "CONCURRENT_REQUESTS": at_once,
        "CONCURRENT_REQUESTS_PER_DOMAIN": at_once,
        "DOWNLOAD_HANDLERS": {"http": "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"},
        "PLAYWRIGHT_LAUNCH_OPTIONS": {"executable_path": chromium},
        "LOG_LEVEL": "WARNING",
    }
)
process.crawl(PlaywrightSpider)
process.start()
