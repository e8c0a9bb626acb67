import asyncio
import json

from scrapy import Request

from tests.sites import html
from webcrawler import Crawler
from webcrawler.items import Page


def test_what_a_pipeline_asks_for_during_a_refeed_is_no_refeed_itself(serve, tmp_path):
    site = serve({"/": html("/slow"), "/slow": html(delay=0.5), "/extra": html()})

    class Asking:
        is_first_run = True

        @classmethod
        def from_crawler(cls, crawler):
            self = cls()
            self.crawler = crawler
            return self

        async def process_item(self, item):
            if isinstance(item, Page) and item.url == site.url():
                if self.is_first_run:
                    self.task = asyncio.create_task(self.crawler.stop_async(mode="fast"))
                else:
                    await asyncio.sleep(0.1)  # until the engine has nothing else to start
                    self.crawler.engine.crawl(Request(site.url("/extra")))
            return item

    feeds = {tmp_path / mode: {"format": "jsonl", "mode": mode} for mode in ("append", "overwrite")}
    settings = {"FEEDS": feeds, "ITEM_PIPELINES": {Asking: 1}}
    for Asking.is_first_run in True, False:
        Crawler(root_url=site.url(), output=tmp_path / "out", settings=settings).run()
    for feed in feeds:
        fed = sorted(json.loads(line)["url"] for line in feed.read_text().splitlines())
        assert fed == site.urls("/", "/extra", "/slow"), feed.name
