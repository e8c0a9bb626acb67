"""Scrapy's engine sends no scheduled request while it opens or closes, so nothing may wait for one then."""

import asyncio
import threading

import pytest
from scrapy import Request, signals
from scrapy.exceptions import IgnoreRequest

from tests.sites import Answer, Raw, html, moved, spelled, text, until
from webcrawler import Crawler


def crawl(site, folder, settings, **arguments):
    crawler, results = Crawler(root_url=site.url(), output=folder, settings=settings, **arguments), []
    threading.Thread(target=lambda: results.append(crawler.run()), daemon=True).start()
    return until(lambda: results, seconds=20)[0]


def closing_on(target, mode):
    """An extension that closes the spider as soon as a download of `target` has ended."""

    class Closing:
        @classmethod
        def from_crawler(cls, crawler):
            self = cls()
            self.crawler = crawler
            crawler.signals.connect(self.left, signals.request_left_downloader)
            return self

        def left(self, request):
            if request.url.endswith(target):
                self.task = asyncio.create_task(self.crawler.engine.close_spider_async(mode=mode))

    return {"EXTENSIONS": {Closing: 0}, "RETRY_ENABLED": False}


@pytest.mark.parametrize(
    ("answer", "arguments", "mode"),
    [
        (Answer(status=503), {}, "graceful"),
        (Raw(b""), {}, "graceful"),
        (moved("/login"), {"headers": {"Cookie": "id=1"}}, "graceful"),
        (Answer(status=503), {}, "fast"),
    ],
)
def test_a_page_that_waits_for_a_control_does_not_hold_up_closing(serve, tmp_path, answer, arguments, mode):
    site = serve({"/": html("/doubtful"), "/doubtful": answer})
    assert crawl(site, tmp_path, closing_on("/doubtful", mode), **arguments).pages == 1


@pytest.mark.parametrize("moment", ["opening", "closing"])
def test_a_pipelines_download_keeps_to_robots_txt_while_the_engine_does_not_run(serve, tmp_path, moment):
    site, outcomes = serve({"/": html()}), []
    other = serve({"/robots.txt": text("User-agent: *\nDisallow: /no"), "/yes": text("yes")}, "127.0.0.2")

    class Downloading:
        @classmethod
        def from_crawler(cls, crawler):
            self = cls()
            self.crawler = crawler
            return self

        async def open_spider(self):
            if moment == "opening":
                await self.download()

        async def process_item(self, item):
            if moment == "closing":
                self.task = asyncio.create_task(self.crawler.engine.close_spider_async())
                await self.download()
            return item

        async def download(self):
            for url in other.urls("/yes", "/no"):
                try:
                    outcomes.append((await self.crawler.engine.download_async(Request(url))).text)
                except IgnoreRequest as error:
                    outcomes.append(str(error))

    assert crawl(site, tmp_path, {"ITEM_PIPELINES": {Downloading: 1}}).pages == 1
    assert outcomes == ["yes", "robots.txt forbids it"]
    assert other.requested == ["/yes"]


def test_pages_that_wait_for_the_parser_do_not_run_far_past_an_item_count(serve, tmp_path):
    targets = [f"/{spelled(number)}" for number in range(300)]
    site = serve({"/": html(*targets), ...: lambda asked: html("/", text=f"<b>{asked.target}</b>" * 2000)})
    settings = {"CLOSESPIDER_ITEMCOUNT": 40, "CONCURRENT_REQUESTS": 4, "WORKERS": 1}
    assert 40 <= crawl(site, tmp_path, settings, keywords="tea").pages <= 60
