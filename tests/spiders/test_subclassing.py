"""A user's own spider, with Scrapy's own rules, requests and middlewares."""

import csv
import io
import json

import pytest

from tests.cli import SCRIPTS
from tests.sites import Answer, html, until

SPIDERS = """
from scrapy import FormRequest, Request
from scrapy.exceptions import IgnoreRequest
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import Rule
from webcrawler.spiders.site import SiteSpider

class Ruled(SiteSpider):
    name = "ruled"
    colour = "none"
    rules = (Rule(LinkExtractor(allow="/item/"), callback="parse_item", errback="item_failed"),)

    def parse_item(self, response):
        if response.url.endswith("/bad"):
            raise ValueError("cannot read this")
        yield {"own": response.meta["link_text"], "colour": self.colour}

    def item_failed(self, failure):
        yield {"own": "failed"}

class Chained(SiteSpider):
    name = "chained"
    rules = ()

    def parse_start_url(self, response):
        yield Request(response.urljoin("/form"), method="POST", body="a=1", callback=self.parse_posted)
        for number in range(40):
            url = response.urljoin(f"/{number}")
            yield Request(url, self.parse_part, cb_kwargs={"number": number}, headers={"X-Key": "s3cret"})

    def parse_posted(self, response):
        yield {"own": "posted"}

    def parse_part(self, response, number):
        yield {"own": number}

class DropRequests:
    def process_request(self, request):
        if request.url.endswith("/dropped"):
            raise IgnoreRequest

class DropLinks:
    async def process_spider_output(self, response, result):
        async for output in result:
            if not (isinstance(output, Request) and output.url.endswith("/unlinked")):
                yield output
"""


@pytest.fixture
def start(cli):
    (cli.folder / "scrapy.cfg").write_text("[settings]\ndefault = own_settings")
    (cli.folder / "own_settings.py").write_text(
        "SPIDER_MODULES = ['own']\nCOMMANDS_MODULE = 'webcrawler.commands'"
    )
    (cli.folder / "own.py").write_text(SPIDERS)

    def start(spider, site, *more):
        arguments = ["-a", f"root_url={site.url()}", "-a", "output=out", "-o", "items.jsonl", *more]
        return cli.spawn(SCRIPTS / "scrapy", "crawl", spider, *arguments)

    return start


def own_items(cli):
    items = map(json.loads, (cli.folder / "items.jsonl").read_text().splitlines())
    return [item for item in items if "own" in item]


def test_scrapys_own_rules_choose_links_and_get_their_callbacks(cli, serve, start):
    home = """<a href="/item/a#x">Assam</a> <a href=/item/bad>.</a> <a href=/item/cut>.</a>
        <a href=/about>.</a> <a rel=nofollow href=/item/unwanted>.</a>
        <a href=/item/dropped>.</a> <a href=/item/unlinked>.</a>"""
    site = serve(
        {"/": Answer(home), "/item/cut": html(headers={"Content-Encoding": "gzip"}), ...: html("/item/z")}
    )
    settings = ['DOWNLOADER_MIDDLEWARES={"own.DropRequests": 1}', 'SPIDER_MIDDLEWARES={"own.DropLinks": 1}']
    run = start(
        "ruled", site, "-a", "colour=green", *(f"-s{each}" for each in [*settings, "RETRY_TIMES=0"])
    ).wait()
    assert sorted(site.requested) == ["/", "/item/a", "/item/bad", "/item/cut"]
    assert sorted(own_items(cli), key=str) == [{"own": "Assam", "colour": "green"}, *[{"own": "failed"}] * 2]
    assert "cannot read this" in run.stderr
    assert cli.json("out/result.json")["count"] == 4
    skipped = csv.DictReader(io.StringIO(cli.run("export", "out", "skipped").stdout.removeprefix("\ufeff")))
    assert {row["url"].removeprefix(site.origin): row["reason"] for row in skipped} == {
        **dict.fromkeys(["/about", "/item/z", "/item/dropped", "/item/unlinked"], "denied"),
        "/item/unwanted": "nofollow",
    }


def test_own_requests_keep_their_callbacks_across_a_kill_and_their_headers_out_of_the_store(
    cli, serve, start
):
    site = serve({...: html(delay=0.1)})
    first = start("chained", site, "-s", "CONCURRENT_REQUESTS=1")
    until(lambda: len(site.requested) > 15)
    first.kill()
    assert site.log[-1].headers["X-Key"] == "s3cret"
    holders = [file for file in (cli.folder / "out").iterdir() if b"s3cret" in file.read_bytes()]
    assert {(file.name[:8], file.stat().st_mode & 0o777) for file in holders} == {(".session", 0o600)}
    assert "Resuming" in start("chained", site).wait().stderr
    assert {asked.headers["X-Key"] for asked in site.log if asked.target in site.requested[-20:]} == {
        "s3cret"
    }
    assert not list((cli.folder / "out").glob(".session*"))
    assert {item["own"] for item in own_items(cli)} == {"posted", *range(40)}
    assert cli.json("out/result.json")["count"] == 41
