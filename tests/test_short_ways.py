"""A crawl with none of the user's code takes shortcuts through Scrapy. They must change nothing."""

import gzip
import json
import re
from collections import Counter

from scrapy import Request, signals

from tests.sites import Answer, Raw, html, moved, text
from webcrawler import Crawler
from webcrawler.middlewares.short_chain import ShortChain
from webcrawler.spiders.callbacks import Callbacks

TIMES = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+(Z|\+00:00)")
UNSTEADY_STATS = ("elapsed", "finish_time", "start_time", "memusage", "request_backout", "_per_minute")


class Idle:
    """As a downloader middleware, a spider middleware and a receiver, it does nothing but be there."""

    @classmethod
    def from_crawler(cls, crawler):
        self = cls()
        for name in "request_reached_downloader", "response_received", "item_scraped":
            crawler.signals.connect(self.hear, getattr(signals, name))
        return self

    def hear(self):
        pass

    def process_request(self, request):
        pass

    async def process_spider_output(self, response, result):
        async for output in result:
            yield output


LONG_WAY = {name: {Idle: 500} for name in ("DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES")}


def varied_routes(asked_before, other):
    def flaky(asked):
        asked_before[asked.target] += 1
        return html("/late") if asked_before[asked.target] > 1 else Answer(status=500)

    def tagged(asked):
        is_same = asked.headers["If-None-Match"] == '"1"'
        return Answer(status=304) if is_same else html("/deep/1", text="tea", headers={"ETag": '"1"'})

    links = """/tagged /moved /loop /refresh /gzip /flaky /missing /torn /cookie /secret /plain.txt /a.png
        /caf%C3%A9?q=a%20b&utm_source=x#top /policy /empty /binary"""
    return {
        "/robots.txt": moved("/rules.txt"),
        "/rules.txt": text("User-agent: *\nDisallow: /secret"),
        "/sitemap.xml": lambda asked: Answer(
            f"<urlset><url><loc>http://{asked.headers['Host']}/orphan</loc></url></urlset>",
            content_type="application/xml",
        ),
        "/": html(*links.split(), other.url("/out"), text="<a rel=nofollow href=/shy>tea</a>"),
        "/tagged": tagged,
        "/moved": moved("/target", 301),
        "/loop": moved("/loop"),
        "/refresh": html(head='<meta http-equiv=refresh content="0; url=/refreshed">'),
        "/gzip": Answer(gzip.compress(b"<a href=/zipped>tea</a>"), headers={"Content-Encoding": "gzip"}),
        "/flaky": flaky,
        "/missing": Answer(status=404),
        "/torn": Raw(b"HTTP/1.1 200 OK\r\nContent-Length: 50\r\n\r\n<p>"),
        "/cookie": html("/with-cookie", headers={"Set-Cookie": "a=1; Path=/with-cookie"}),
        "/plain.txt": text("tea"),
        "/policy": html("/unreferred", headers={"Referrer-Policy": "no-referrer"}),
        "/empty": Answer(status=204),
        "/binary": Answer(b"\0" * 100, content_type="application/octet-stream"),
        ...: lambda asked: html("/", text=asked.target),
    }


def crawl(site, folder, settings, **arguments):
    """All that can be seen of a crawl from outside, without times and order."""
    seen = {}

    class Stats:
        @classmethod
        def from_crawler(cls, crawler):
            seen["stats"] = crawler.stats.get_stats()
            return cls()

    site.log.clear()
    feed = folder / "pages.jsonl"
    ours = {"FEEDS": {feed: {"format": "jsonl", "mode": "overwrite"}}}
    ours["EXTENSIONS"] = {Stats: 0} | settings.get("EXTENSIONS", {})
    Crawler(root_url=site.url(), output=folder, settings=settings | ours, **arguments).run()
    files = {path.name: TIMES.sub("", path.read_text()) for path in folder.glob("*.json*")}
    return {
        "wire": sorted((asked.method, asked.target, asked.headers.items()) for asked in site.log),
        "feed": sorted(files.pop(feed.name).splitlines()),
        "files": {name: json.loads(content) for name, content in files.items()},
        "stats": {k: v for k, v in seen["stats"].items() if not any(word in k for word in UNSTEADY_STATS)},
    }


def counting(method, calls):
    return lambda *given: calls.update([method.__name__]) or method(*given)


def test_the_short_way_and_the_long_way_give_the_same_crawl_and_recrawl(serve, tmp_path, monkeypatch):
    asked_before, calls = Counter(), Counter()
    for kind, name in (ShortChain, "download_async"), (Callbacks, "_outputs_of_page"):
        monkeypatch.setattr(kind, name, counting(getattr(kind, name), calls))
    site = serve(varied_routes(asked_before, serve({"/out": html()}, host="127.0.0.2")))
    common = {"DEFAULT_REQUEST_HEADERS": {"x-shop": "tea", "accept-encoding": "gzip"}, "RETRY_TIMES": 1}
    seen, counts = {}, {}
    for way, settings in {"short": {}, "long": LONG_WAY}.items():
        asked_before.clear()
        calls.clear()
        seen[way] = [
            crawl(site, tmp_path / way, common | settings, keywords="tea", check="external") for _ in range(2)
        ]
        counts[way] = calls.copy()
    assert counts["short"]["download_async"] > 50 and not counts["long"]["download_async"]
    assert counts["short"]["_outputs_of_page"] * 2 < counts["long"]["_outputs_of_page"]
    for short, long in zip(seen["short"], seen["long"], strict=True):
        assert len(short["feed"]) > 20 and short["files"]
        for aspect in short:
            assert short[aspect] == long[aspect], aspect


def test_an_extensions_request_for_a_page_ends_in_its_callback(serve, tmp_path):
    site = serve({"/": html(), "/bare": html(), "/linking": html("/other")})

    class Asking:
        @classmethod
        def from_crawler(cls, crawler):
            self = cls()
            self.crawler = crawler
            crawler.signals.connect(self.ask, signals.engine_started)
            return self

        def ask(self):
            for url in site.urls("/bare", "/linking"):
                self.crawler.engine.crawl(Request(url, lambda response: {"answered": response.url}))

    feed = crawl(site, tmp_path, {"EXTENSIONS": {Asking: 0}})["feed"]
    assert [line for line in feed if "answered" in line] == [
        json.dumps({"answered": url}) for url in site.urls("/bare", "/linking")
    ]


def test_a_spider_middleware_that_only_a_setting_turns_on_costs_no_link(serve, tmp_path):
    site = serve({"/": html("/a"), "/a": html()})
    assert len(crawl(site, tmp_path, {"STICKY_META_KEYS": ["shop"]})["feed"]) == 2


def test_an_extension_that_times_downloads_finds_their_slots(serve, tmp_path):
    site, slots = serve({"/": html("/a"), "/a": html()}), []

    class Throttle:
        @classmethod
        def from_crawler(cls, crawler):
            self = cls()
            self.crawler = crawler
            crawler.signals.connect(self.downloaded, signals.response_downloaded)
            return self

        def downloaded(self, request):
            slots.append(self.crawler.engine.downloader.slots[request.meta["download_slot"]])

    crawl(site, tmp_path, {"EXTENSIONS": {Throttle: 0}})
    assert len(slots) == len(site.log) >= 3
