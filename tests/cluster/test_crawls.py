"""A crawl on two workers, against the same crawl on one machine."""

import os
import threading
from dataclasses import dataclass

import orjson
import psutil
import pytest

from tests.cluster.dasks import crawl
from tests.sites import HOUSEKEEPING, Answer, branching, html, moved, until
from webcrawler import CrawlError, DataBus, Extractor

SHOP = """
import os
import currency
from webcrawler import Extractor

class Where(Extractor):
    async def extract(self, response, bus, queue):
        await bus.push("where", [os.environ.get("WORKER_NAME"), currency.sign(), response.meta["depth"]])
"""


def feed(path):
    return {item["url"]: item for item in map(orjson.loads, path.read_bytes().splitlines())}


def test_the_results_are_those_of_one_machine_and_no_log_has_a_credential(dask, serve, cli):
    routes = branching(80, delay=0.02)
    routes["/n/70"] = html("/old", "/missing", "/latin", text="green tea")
    routes["/old"] = moved("/n/3")
    routes["/latin"] = Answer("<p>thé tea".encode("latin-1"), content_type="text/html; charset=latin-1")
    site = serve(routes)
    (cli.folder / "currency.py").write_text("def sign():\n    return '€'\n")
    (cli.folder / "shop.py").write_text(SHOP)
    options = {"keywords": "tea,thé", "CONCURRENT_REQUESTS": 4, "headers": '{"X-Token": "s3cret-token"}'}
    alone = crawl(cli.folder / "alone", site.url(), **options)
    site.log.clear()
    site.most_in_flight = 0

    run = cli.crawl(site.url(), CLUSTER=dask.address, extractors="shop.py", LOG_LEVEL="INFO", **options)

    assert cli.result_files() == alone
    # A signed-in crawl may ask for a control page too, past any cache.
    requested = [asked.target for asked in site.log if "Cache-Control" not in asked.headers]
    assert (len(requested), site.most_in_flight <= 4) == (83 + len(HOUSEKEEPING), True)
    assert {asked.headers["X-Token"] for asked in site.log} == {"s3cret-token"}
    places = [page["data"]["where"][0] for page in run.pages.values() if page["status"] == 200]
    assert {(name, sign) for name, sign, _ in places} == {("a", "€"), ("b", "€")}
    assert max(depth for *_, depth in places) == 4
    assert run.stderr.count("downloads (") == 2
    for process in dask.scheduler, *dask.workers:
        assert "s3cret" not in process.stderr
        until(lambda process=process: not psutil.Process(process.popen.pid).children())
    assert "actor_execute" in dask.workers[0].stderr


class Rewrite:
    def process_response(self, request, response):
        if request.url.endswith("/header"):
            response.headers.appendlist("X-Robots-Tag", "noindex")
            return response
        return response.replace(body=response.body.replace(b"/wrong", b"/header"))


class Links(Extractor):
    async def extract(self, response, bus, queue):
        await bus.push("links", response.css("a::attr(href)").getall())


def test_a_middlewares_changes_reach_the_parser_and_the_extractors(dask, serve, tmp_path):
    site = serve({"/": html("/wrong"), "/header": html(headers={"X-Robots-Tag": "nosnippet"})})
    settings = {"DOWNLOADER_MIDDLEWARES": {Rewrite: 500}, "FEEDS": {tmp_path / "feed.jl": {"format": "jl"}}}
    crawl(tmp_path / "out", site.url(), extractors=[Links()], CLUSTER=dask.address, **settings)
    pages = feed(tmp_path / "feed.jl")
    assert site.requested == ["/", "/header"]
    assert pages[site.url()]["data"] == {"links": [["/header"]]}
    assert pages[site.url("/header")]["noindex"]


@dataclass
class Tea:
    name: str
    worker: str


class Teas(Extractor):
    def __init__(self, name):
        self.name = name

    async def extract(self, response, bus, queue):
        queue.feed("unlinked")
        await bus.push("tea", Tea(self.name, os.environ["WORKER_NAME"]))


def test_listeners_and_the_queue_stay_on_the_coordinator(dask, serve, tmp_path, caplog):
    site, bus, heard = serve({...: html()}), DataBus(), []

    def listen(datagram):
        heard.append(datagram.data)
        if datagram.url.endswith("unlinked"):
            raise ValueError("no room")

    bus.listen("tea", listen)
    crawl(tmp_path, site.url(), bus=bus, extractors=[Teas("sencha")], CLUSTER=dask.address)
    assert site.requested == ["/", "/unlinked"]
    assert [(type(tea), tea.name) for tea in heard] == [(Tea, "sencha")] * 2
    assert f"Teas failed on {site.url('/unlinked')}: ValueError: no room" in caplog.text


class Counting(Extractor):
    def __init__(self):
        self.lock, self.pages = threading.Lock(), 0

    async def extract(self, response, bus, queue):
        self.pages += 1


def test_an_extractor_that_cannot_travel_runs_on_the_coordinator(dask, serve, tmp_path, caplog):
    crawl(tmp_path, serve(branching(3)).url(), extractors=[counting := Counting()], CLUSTER=dask.address)
    assert counting.pages == 3
    assert "The extractors run on this machine" in caplog.text


def test_a_second_crawl_revalidates(dask, serve, tmp_path):
    def page(asked):
        return Answer(status=304) if asked.headers["If-None-Match"] else html("/a", headers={"ETag": '"1"'})

    site = serve({...: page})
    first = crawl(tmp_path, site.url(), CLUSTER=dask.address)
    assert crawl(tmp_path, site.url(), CLUSTER=dask.address) == first
    assert [asked.status for asked in site.log if asked.target == "/a"] == [200, 304]


def test_the_guard_holds_on_the_workers(dask, serve, tmp_path):
    """A start host that does not resolve counts as public, so only the other start may be private."""
    other = serve({...: html()}, host="127.0.0.2")
    site = serve({"/": html(other.url())})
    (starts := tmp_path / "urls.txt").write_text("http://public.invalid/")
    options = {"urls": starts, "hosts": "127.0.0.1,127.0.0.2", "RETRY_ENABLED": False}
    crawl(tmp_path / "mixed", site.url(), CLUSTER=dask.address, **options)
    assert (site.requested, other.log) == (["/"], [])

    site.log.clear()
    with pytest.raises(CrawlError, match="private"):
        crawl(tmp_path / "public", site.url(), CLUSTER=dask.address, PUBLIC_ADDRESSES_ONLY=True)
    assert site.log == []


def test_local_listens_on_loopback_alone_and_leaves_nothing(serve, cli):
    listening, family = set(), []

    def look(asked):
        family.extend([coordinator := psutil.Process(run.popen.pid), *coordinator.children(recursive=True)])
        sockets = [each for process in family for each in process.net_connections()]
        listening.update(each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN)
        return html()

    run = cli.start_crawl(serve({"/": look}).url(), CLUSTER="local", WORKERS=1)
    assert len(run.wait().pages) == 1
    assert listening == {"127.0.0.1"}
    assert run.stderr.startswith("Crawled 1 page") and "tls://127.0.0.1:" in run.stderr
    until(lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in family))
