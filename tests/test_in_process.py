"""The spider under Scrapy's own runner, as another project would run it."""

import pytest
from pytest_twisted import ensureDeferred
from scrapy import signals
from scrapy.crawler import CrawlerRunner
from scrapy.exceptions import DropItem

from tests.sites import branching, html
from webcrawler.errors import CrawlError
from webcrawler.spiders.site import SiteSpider


class DropAll:
    def process_item(self, item):
        raise DropItem


async def crawl(settings=None, **arguments):
    runner = CrawlerRunner({"VISIT_LOG": "off", **(settings or {})})
    crawler, pages = runner.create_crawler(SiteSpider), []
    crawler.signals.connect(lambda item: pages.append(item), signals.item_scraped, weak=False)
    await runner.crawl(crawler, **arguments)
    return pages, crawler.stats


@ensureDeferred
async def test_each_page_is_one_item_and_the_spider_closes_when_idle(serve, tmp_path):
    site = serve({"/": html("/a", "/a#x", "/a?utm_id=1"), "/a": html("/", text="Tea")})
    pages, stats = await crawl(root_url=site.url(), keywords=["tea"], output=tmp_path)
    assert [(page.url, page.keywords) for page in pages] == [(site.url(), {}), (site.url("/a"), {"tea": 1})]
    assert site.requested == ["/", "/a"]
    assert stats.get_value("finish_reason") == "finished"


@ensureDeferred
async def test_a_page_that_a_users_pipeline_drops_is_still_in_the_results(serve, cli):
    settings = {"ITEM_PIPELINES": {DropAll: 300}}
    pages, _ = await crawl(settings, root_url=serve(branching(5)).url(), output=cli.folder)
    assert (pages, cli.json("result.json")["count"]) == ([], 5)


@ensureDeferred
async def test_a_bad_argument_is_raised_before_any_request(serve, tmp_path):
    site = serve({})
    with pytest.raises(CrawlError, match="Bad limit"):
        await crawl(root_url=site.url(), limit=0, output=tmp_path)
    assert site.log == []


@ensureDeferred
async def test_the_short_way_past_idle_middlewares_asks_and_counts_the_same(serve, tmp_path):
    site, seen = serve(branching(9)), []
    for settings in {}, {"RESPONSE_MAX_ACTIVE_SIZE": 5_000_000}:
        _, stats = await crawl(settings, root_url=site.url(), output=tmp_path / str(len(seen)))
        counts = {name: n for name, n in stats.get_stats().items() if name.startswith("downloader/re")}
        seen.append((counts, {asked.target: asked.headers.items() for asked in site.log}))
        site.log.clear()
    assert seen[0] == seen[1]
    assert seen[0][0]["downloader/request_count"] == 11
