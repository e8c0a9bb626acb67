"""Scrapy's topic pages, one habit at a time, on a subclass that runs in this process."""

import asyncio
import gzip
import json
from datetime import date
from pathlib import Path

import pytest
from pytest_twisted import ensureDeferred
from scrapy import FormRequest, Request, signals
from scrapy.crawler import CrawlerRunner
from scrapy.downloadermiddlewares.redirect import RedirectMiddleware
from scrapy.downloadermiddlewares.retry import RetryMiddleware, get_retry_request
from scrapy.exceptions import CloseSpider
from scrapy.linkextractors import LinkExtractor
from scrapy.spidermiddlewares.httperror import HttpErrorMiddleware
from scrapy.spiders import Rule

from examples.demo import example_site
from tests.cli import SCRIPTS
from tests.sites import Answer, branching, html, moved, text, until
from webcrawler.spiders.links import NewLinkExtractor
from webcrawler.spiders.site import SiteSpider


def path(response):
    return "/" + response.url.split("/", 3)[3]


class Own(SiteSpider):
    name = "own"

    def got(self, response, **cb_kwargs):
        yield {"got": path(response), **cb_kwargs}

    def failed(self, failure):
        yield {"got": f"failed {path(failure.request)}"}


@pytest.fixture
def crawl(tmp_path):
    """Crawl `site` with a spider, and return its own items. Upper-case options are settings."""

    async def run(spider, site, *, logs_an_error=False, **options):
        settings = {name: options.pop(name) for name in list(options) if name.isupper()}
        runner, items = CrawlerRunner({"VISIT_LOG": "off", **settings}), []
        crawler = runner.create_crawler(spider)
        crawler.signals.connect(lambda item: items.append(item), signals.item_scraped, weak=False)
        starts = {"start_urls": [site.url()]} if site else {}
        await runner.crawl(crawler, **{"output": tmp_path, "render": "never"} | starts | options)
        run.stats, run.spider = crawler.stats.get_stats(), crawler.spider
        assert ("log_count/ERROR" in run.stats) == logs_an_error
        result = tmp_path / "result.json"
        run.result = json.loads(result.read_text()) if result.exists() else None
        return [item["got"] for item in items if isinstance(item, dict)]

    return run


def test_the_manuals_spider_prints_what_the_manual_shows(cli):
    manual = (Path(__file__).parents[2] / "docs/scrapy.md").read_text()
    (cli.folder / "shop.py").write_text(manual.split("```python\n")[1].split("```")[0])
    with example_site() as url:
        cli.spawn(SCRIPTS / "scrapy", "runspider", "shop.py", f"-aroot_url={url}", "-O", "items.jsonl").wait()
    teas = [line for line in (cli.folder / "items.jsonl").read_text().splitlines() if '"price"' in line]
    assert sorted(teas) == sorted(
        line.strip() for line in manual.splitlines() if line.startswith('    {"name"')
    )


# Spiders and settings.


@ensureDeferred
async def test_settings_from_add_ons_and_from_crawler_count(serve, crawl):
    class Addon:
        def update_settings(self, settings):
            settings.setdict({"USER_AGENT": "teabot", "ROBOTSTXT_OBEY": False}, "addon")

    class Late(Own):
        @classmethod
        def from_crawler(cls, crawler, **arguments):
            spider = super().from_crawler(crawler, **arguments)
            spider.settings.set("DEPTH_LIMIT", 1, "spider")
            spider.start_urls = [site.url()]
            return spider

    site = serve(branching(30) | {"/robots.txt": text("User-agent: *\nDisallow: /")})
    await crawl(Late, None, ADDONS={Addon: 1})
    assert len(site.requested) == 5
    assert {asked.headers["User-Agent"] for asked in site.log} == {"teabot"}


@ensureDeferred
async def test_start_urls_pass_through_a_subclass_and_middlewares(serve, crawl):
    class Marking:
        async def process_start(self, start):
            async for request in start:
                request.headers["X-Middleware"] = "1"
                if not request.url.endswith("/dropped"):
                    yield request

    class Wrapping(Own):
        async def start(self):
            async for request in super().start():
                yield request.replace(callback=self.got)

    site = serve({...: html()})
    assert await crawl(Wrapping, site) == ["/"]
    await crawl(Own, site, root_url=site.url("/dropped"), SPIDER_MIDDLEWARES={Marking: 100})
    assert site.requested == ["/", "/"]
    assert [asked.headers["X-Middleware"] for asked in site.log if asked.target == "/"] == [None, "1"]


@ensureDeferred
async def test_start_may_await_a_request_and_yield_only_items(serve, crawl):
    class Awaiting(Own):
        async def start(self):
            yield {"got": (await self.crawler.engine.download_async(Request(site.url()))).status}

    site = serve({"/": html()})
    assert await crawl(Awaiting, None, headers={"X-Key": "s3cret"}) == [200]
    assert not any(asked.headers["X-Key"] for asked in site.log)


@ensureDeferred
async def test_allowed_domains_may_grow_during_the_crawl(serve, crawl):
    class Growing(Own):
        def __init__(self, **arguments):
            super().__init__(**arguments)
            self.allowed_domains = ["127.0.0.1"]

        def parse_start_url(self, response):
            self.allowed_domains.append("127.0.0.2")
            yield Request(other.url("/own"), self.got)

    other = serve({...: html()}, "127.0.0.2")
    assert await crawl(Growing, serve({"/": html(other.url())})) == ["/own"]
    assert sorted(other.requested) == ["/", "/own"]


@ensureDeferred
@pytest.mark.parametrize("answer", [Answer(status=401), moved("/elsewhere")])
async def test_a_start_url_whose_status_the_spider_handles_is_no_failure(serve, crawl, answer):
    class Handling(Own):
        handle_httpstatus_list = (302, 401)
        parse_start_url = Own.got

    assert await crawl(Handling, serve({"/": answer})) == ["/"]
    assert crawl.result["count"] == 1


@ensureDeferred
async def test_a_start_that_raises_leaves_the_crawl_incomplete(serve, crawl):
    class Broken(Own):
        async def start(self):
            yield Request(site.url())
            raise ValueError

    site = serve({"/": html()})
    await crawl(Broken, None, logs_an_error=True)
    assert (crawl.stats["finish_reason_error"], crawl.result["fin"]) == (True, False)


@ensureDeferred
async def test_requests_from_spider_idle_come_before_the_later_phases(serve, crawl):
    class Batches(Own):
        async def start(self):
            self.batches = ["/1", "/2", "/3", "/4"]
            self.crawler.signals.connect(self.idle, signals.spider_idle)
            yield Request(site.url())

        def idle(self):
            if self.batches:
                self.crawler.engine.crawl(Request(site.url(self.batches.pop(0))))

    site = serve({"/4": Answer("<img src=/a.png>"), "/sitemap.xml": text("\n"), ...: html()})
    await crawl(Batches, None, check="assets")
    assert "/a.png" in site.requested
    assert "/sitemap.xml" in [asked.target for asked in site.log]


# Rules.


@ensureDeferred
async def test_sitemap_urls_go_through_the_rules(serve, crawl):
    class Ruled(Own):
        rules = (
            Rule(LinkExtractor(restrict_css="nav")),
            Rule(NewLinkExtractor(allow="/item/"), callback="got"),
        )

        def parse_start_url(self, response):
            yield {"got": "start"}

    site = serve(
        {"/sitemap.xml": lambda _: text(f"{site.url('/item/a')}\n{site.url('/about')}"), ...: html()}
    )
    assert await crawl(Ruled, site) == ["start", "/item/a"]
    assert site.requested == ["/", "/item/a"]


@ensureDeferred
async def test_a_rules_response_has_scrapys_meta(serve, crawl):
    class Ruled(Own):
        rules = (Rule(LinkExtractor(), callback="show"),)

        def show(self, response):
            keys = "link_text", "depth", "redirect_urls", "redirect_reasons", "redirect_times"
            yield {"got": [response.meta[key] for key in keys]}

        def parse_start_url(self, response):
            yield {"got": response.meta["is_start_request"]}

    site = serve({"/": Answer("<a href=/a></a>"), "/a": moved("/b", 301), "/b": moved("/c"), "/c": html()})
    assert await crawl(Ruled, site) == [True, ["", 1, [site.url("/a"), site.url("/b")], [301, 302], 2]]


# Requests.


@ensureDeferred
async def test_a_callback_may_retry_the_request_of_a_rule_or_a_start_url(serve, crawl):
    class Retrying(Own):
        rules = (Rule(NewLinkExtractor(), callback="parse_start_url"),)

        def parse_start_url(self, response):
            yield get_retry_request(response.request, spider=self) or {"got": path(response)}

    site = serve({"/": html("/a"), "/a": html()})
    assert sorted(await crawl(Retrying, site, RETRY_TIMES=1, RETRY_GIVE_UP_LOG_LEVEL="INFO")) == ["/", "/a"]
    assert sorted(site.requested) == ["/", "/", "/a", "/a"]


@ensureDeferred
async def test_requests_of_every_kind_end_in_a_callback_or_an_errback(serve, crawl):
    class Asking(Own):
        async def start(self):
            yield Request(site.url("/private/a"), self.got, meta={"dont_obey_robotstxt": True})
            yield Request(site.url("/to-private"), self.got, errback=self.failed)
            yield Request(site.url("/loop"), self.got, errback=self.failed)
            yield Request(site.url("/a?utm_source=me"), self.got)
            yield FormRequest(site.url("/form"), self.got, formdata={"a": "1"})
            yield Request(site.url(), self.again)

        def again(self, response):
            for target in "/home1", "/home2":
                yield response.follow(target, self.got, dont_filter=True)

    routes = {
        "/robots.txt": text("User-agent: *\nDisallow: /private"),
        "/to-private": moved("/private/b"),
        "/loop": moved("/pool"),
        "/pool": moved("/loop"),
        "/form": html(head='<meta http-equiv=refresh content="3; url=/thanks">'),
        **dict.fromkeys(["/home1", "/home2"], moved("/")),
    }
    site = serve(routes | {...: html()})
    assert sorted(await crawl(Asking, None)) == [
        *("/", "/", "/a?utm_source=me", "/private/a", "/thanks"),
        *("failed /pool", "failed /private/b"),
    ]


@ensureDeferred
async def test_under_a_depth_limit_no_link_displaces_a_request_and_depth_may_be_reset(serve, crawl):
    class Deep(Own):
        def parse_start_url(self, response):
            yield response.follow("/linked", self.deeper)

        def deeper(self, response):
            yield response.follow("/reset", self.got, meta={"depth_reset": True})
            yield response.follow("/too-deep", self.got)

    site = serve({"/": html("/linked", "/no", "http://127.0.0.2:1/"), ...: html()})
    site.routes["/robots.txt"] = text("User-agent: *\nDisallow: /no")
    assert await crawl(Deep, site, DEPTH_LIMIT=1, DEPTH_STATS_VERBOSE=True) == ["/reset"]
    names = "request_depth_max", "request_depth_count/0", "depth/request_ignored_count"
    assert [crawl.stats[name] for name in (*names, "offsite/filtered", "robotstxt/forbidden")] == [
        1,
        2,
        1,
        1,
        1,
    ]


@ensureDeferred
async def test_a_request_to_a_host_that_joins_the_crawl_later_is_answered_once(serve, crawl):
    class Late(Own):
        async def start(self):
            yield Request(site.url(), self.leave)
            await asyncio.to_thread(until, lambda: other.requested)
            yield Request(other.url("/start"))

        def leave(self, response):
            yield Request(other.url(), self.got)

    site, other = serve({...: html()}), serve({...: html()}, "127.0.0.2")
    assert await crawl(Late, None) == ["/"]


# Middlewares.


@ensureDeferred
async def test_a_spider_middleware_that_rejects_robots_txt_does_not_end_the_crawl(serve, crawl):
    class Errors(HttpErrorMiddleware):
        async def process_spider_output(self, response, result):
            async for output in result:
                yield {"got": output.meta["depth"]} if isinstance(output, Request) else output

    assert await crawl(Own, serve({"/": html("/a")}), SPIDER_MIDDLEWARES={Errors: 50}) == [1]


@ensureDeferred
async def test_a_downloader_middleware_may_delay_a_page_or_put_a_request_before_it(serve, crawl):
    class Token:
        def process_request(self, request):
            if request.url.endswith("/a") and "/token" not in site.requested:
                return Request(site.url("/token"), Token.resume, "POST", cb_kwargs={"held": request})
            request.meta["delay"] = 0.2 * request.url.endswith("/")
            return None

        def resume(self, held):
            yield held

    site = serve({"/": html("/a"), "/a": html(), "/token": html()})
    await crawl(Own, site, DOWNLOADER_MIDDLEWARES={Token: 500})
    assert (site.requested, crawl.result["count"]) == (["/", "/token", "/a"], 2)
    assert site.log[1].at - site.log[0].at > 0.15


@ensureDeferred
async def test_a_subclass_of_a_middleware_that_is_replaced_is_named(serve, crawl, caplog):
    class Retries(RetryMiddleware):
        pass

    await crawl(Own, serve({"/": html()}), DOWNLOADER_MIDDLEWARES={Retries: 551}, REDIRECT_MAX_TIMES=2)
    assert "Retries runs beside" in caplog.text
    assert "REDIRECT_MAX_TIMES has no effect" in caplog.text


@ensureDeferred
async def test_a_subclass_of_the_redirect_middleware_decides_and_redirects_stay_pages(serve, crawl, caplog):
    class Redirects(RedirectMiddleware):
        def _redirect(self, redirected, request, reason):
            if "/mobile" in redirected.url:
                redirected = redirected.replace(url=redirected.url.replace("/mobile", "/desktop"))
            return super()._redirect(redirected, request, reason)

        def process_response(self, request, response):
            if response.headers.get("Location") == b"/consent":
                return response if "/refused" in request.url else request.replace(dont_filter=True)
            return super().process_response(request, response)

    class Posting(Own):
        def parse_start_url(self, response):
            yield Request(site.url("/form"), self.got, "POST")

    tries = iter([moved("/consent"), html()])
    moves = {"/old": "/new", "/phone": "/mobile", "/refused": "/consent", "/sly": "/private"}
    routes = {
        "/": html(*moves, "/twice"),
        "/twice": lambda asked: next(tries),
        "/form": moved("/mobile/done"),
    }
    routes |= {"/robots.txt": moved("/rules"), "/rules": text("User-agent: *\nDisallow: /private")}
    site = serve(routes | {source: moved(target) for source, target in moves.items()} | {...: html()})
    middlewares = {Redirects: 600, "scrapy.downloadermiddlewares.redirect.RedirectMiddleware": None}
    assert await crawl(Posting, site, DOWNLOADER_MIDDLEWARES=middlewares) == ["/desktop/done"]
    assert {*site.requested} == {*routes, *moves, "/new", "/desktop", "/desktop/done"} - {"/robots.txt"}
    assert crawl.result["count"] == 9
    assert [each.message for each in caplog.records if each.levelname == "WARNING"] == []


@ensureDeferred
async def test_signals_that_differ_are_named_and_retries_are_counted(serve, crawl, caplog):
    class Listening(Own):
        @classmethod
        def from_crawler(cls, crawler, **arguments):
            crawler.signals.connect(lambda: None, signals.robots_parsed, weak=False)
            return super().from_crawler(crawler, **arguments)

    await crawl(Listening, serve({"/": html("/a"), "/a": Answer(status=500)}), RETRY_TIMES=1)
    assert [record.message.split()[0] for record in caplog.records if record.levelname == "WARNING"] == [
        "robots_parsed"
    ]
    assert (crawl.stats["retry/count"], crawl.stats["retry/max_reached"]) == (1, 1)


@ensureDeferred
async def test_the_http_cache_holds_whole_answers_and_replays_them_without_delay(serve, crawl, tmp_path):
    class Asking(Own):
        async def parse_start_url(self, response):
            for target in "/big", "/a.png", "/tagged":
                yield {"got": len((await response.follow(target)).body)}

    def tagged(asked):
        return Answer(status=304) if asked.headers["If-None-Match"] else Answer("tea", headers={"ETag": "1"})

    big = Answer(bytes(range(256)) * 1024, content_type="application/zip")
    home = Answer("<a href=/big>.</a><a href=/tagged>.</a><img src=/a.png>")
    site = serve({"/": home, "/big": big, "/a.png": big, "/tagged": tagged})
    cache = {"HTTPCACHE_ENABLED": True, "HTTPCACHE_DIR": str(tmp_path / "cache")}
    await crawl(Own, site)
    await crawl(Own, site, check="assets", **cache)
    assert await crawl(Asking, site, **cache) == [len(big.body), len(big.body), 3]
    site.log.clear()
    await crawl(Own, site, DOWNLOAD_DELAY=200, **cache)
    assert (site.log, crawl.result["count"]) == ([], 3)


# Pausing.

KILLED = """
from scrapy.spiders import Rule
from webcrawler.spiders import site

class Own(site.SiteSpider):
    rules = [Rule(callback="got", follow=True)]

    def got(self, response):
        yield {"got": f"item of {response.url}"}
"""


class Paging(Own):
    """Pages through a form, and is interrupted on the way."""

    stop_at = None

    async def start(self):
        yield FormRequest(self.form, self.shelf, formdata={"page": "0"}, cb_kwargs={"number": 0})

    def shelf(self, response, number, day=None):
        yield {"got": number, "day": date(2020, 1, number + 1)}
        if number < 5:
            more = {"number": number + 1, "day": date(2020, 1, 1)}
            yield response.follow("/", self.shelf, "POST", body=f"page={number + 1}", cb_kwargs=more)
        if number == self.stop_at:
            self.crawler.engine.pause()
            raise CloseSpider(self.reason)


@ensureDeferred
@pytest.mark.parametrize("reason", ["shutdown", "enough"])
async def test_a_resume_has_the_waiting_posts_and_the_earlier_items(serve, crawl, tmp_path, caplog, reason):
    site, feed = serve({"/": html()}), tmp_path / "items.json"
    options = {"form": site.url(), "FEEDS": {str(feed): {"format": "json", "mode": "overwrite"}}}
    options |= {"JOBDIR": str(tmp_path / "job")} if reason == "enough" else {}
    await crawl(type("Stopping", (Paging,), {"stop_at": 2, "reason": reason}), None, **options)
    assert crawl.result is None
    await crawl(Paging, None, **options)
    assert sorted(asked.body for asked in site.log if asked.body) == [b"page=%d" % n for n in range(6)]
    assert [(item["got"], item["day"]) for item in json.loads(feed.read_text())] == [
        (number, f"2020-01-0{number + 1}") for number in range(6)
    ]
    assert "without its day" in caplog.text


@ensureDeferred
@pytest.mark.parametrize("secret", ["Bearer hunter2", b"Bearer hunter2"])
async def test_a_resume_has_the_proxy_headers_and_crawl_db_does_not(serve, crawl, tmp_path, secret):
    class Proxied(Own):
        async def start(self):
            yield Request(site.url(), self.first)

        def first(self, response):
            self.crawler.engine.pause()
            yield response.follow("/next", self.second, meta={"proxy_headers": {"X-Proxy-Key": secret}})
            raise CloseSpider("shutdown")

        def second(self, response):
            yield {"got": response.meta["proxy_headers"]["X-Proxy-Key"]}

    site = serve({"/": html(), "/next": html()})
    assert await crawl(Proxied, None) == []
    stored = b"".join(file.read_bytes() for file in tmp_path.rglob("crawl.db*"))
    assert b"/next" in stored
    assert b"hunter2" not in stored
    assert await crawl(Proxied, None) == ["Bearer hunter2"]


@ensureDeferred
async def test_a_resume_passes_over_what_start_has_done_but_signs_in_again(serve, crawl):
    class Busy(Own):
        is_interrupted = False

        async def start(self):
            yield {"got": "first"}
            yield FormRequest(site.url("/login"), lambda response: None, formdata={"password": "x"})
            yield FormRequest(site.url("/find"), self.got, formdata={"q": "tea"}, dont_filter=True)
            yield Request(site.url("/page"), self.got, dont_filter=True)
            while self.is_interrupted and self.crawler.stats.get_value("item_scraped_count", 0) < 5:
                await asyncio.sleep(0.01)
            if self.is_interrupted:
                await self.crawler.engine.close_spider_async(reason="shutdown")
            yield Request(site.url("/page"), self.got, dont_filter=True)
            yield {"got": "first"}

    site = serve({"/login": html(), "/find": moved("/found", 303), "/found": html(), "/page": html()})
    assert sorted(await crawl(type("Stopping", (Busy,), {"is_interrupted": True}), None)) == [
        *("/found", "/page", "first")
    ]
    site.log.clear()
    assert sorted(await crawl(Busy, None)) == ["/page", "first"]
    assert sorted(site.requested) == ["/login", "/page"]


@ensureDeferred
async def test_a_resume_knows_its_start_hosts_before_a_slow_start_names_them(serve, crawl):
    class Slow(Own):
        async def start(self):
            await asyncio.sleep(0.2)
            yield Request(site.url())

        def parse_start_url(self, response):
            self.crawler.engine.pause()
            raise CloseSpider("shutdown")

    site = serve(branching(5))
    for _ in range(2):
        await crawl(Slow, None, headers={"X-Key": "s3cret"})
    assert crawl.result["count"] == 5
    assert all(asked.headers["X-Key"] for asked in site.log)


def test_after_kills_each_feed_has_each_page_and_item_once(cli, serve):
    site, older = serve(branching(40, delay=0.1)), b'{"url": "older"}\n'
    (cli.folder / "packed.gz").write_bytes(gzip.compress(older))
    feeds = {
        "packed.gz": {"format": "jl", "postprocessing": ["scrapy.extensions.postprocessing.GzipPlugin"]},
        "whole.jl": {"format": "jl", "mode": "overwrite"},
    }
    (cli.folder / "own.py").write_text(KILLED)
    command = (
        SCRIPTS / "scrapy",
        "runspider",
        "own.py",
        f"-aroot_url={site.url()}",
        f"-sFEEDS={json.dumps(feeds)}",
    )
    first = cli.spawn(*command, "-sCONCURRENT_REQUESTS=2")
    until(lambda: len(site.requested) > 25)
    first.kill()
    assert "Resuming" in cli.spawn(*command).wait().stderr
    unpacked = gzip.decompress((cli.folder / "packed.gz").read_bytes())
    assert unpacked.startswith(older)
    for feed in unpacked.removeprefix(older), (cli.folder / "whole.jl").read_bytes():
        names = [item.get("got") or item["url"] for item in map(json.loads, feed.splitlines())]
        assert len(names) == len(set(names)) == 40 + 39


@ensureDeferred
async def test_other_arguments_of_the_spiders_own_start_another_crawl(serve, crawl):
    class Shelf(Own):
        async def parse_start_url(self, response):
            yield {"got": self.shelf}
            asyncio.get_running_loop().create_task(self.crawler.stop_async())

    site = serve(branching(30, delay=0.05))
    assert await crawl(Shelf, site, shelf="tea") == ["tea"]
    assert await crawl(Shelf, site, shelf="coffee") == ["coffee"]
    assert await crawl(Shelf, site, shelf="coffee") == []
