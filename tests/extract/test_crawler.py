import asyncio
import sqlite3
import sys
import threading

import pytest

from tests.sites import Answer, branching, html
from webcrawler import Crawler, CrawlError, CrawlResult, DataBus, Extractor, ExtractorSet, UrlQueue


class Paragraph(Extractor):
    async def extract(self, response, bus, queue):
        await bus.push("text", response.css("p::text").get())


def queue_of(*urls):
    queue = UrlQueue()
    queue.feed(urls)
    return queue


def listening(topic="text"):
    bus, heard = DataBus(), []
    bus.listen(topic, heard.append)
    return bus, heard


def test_runs_twice_in_a_row_with_listeners_in_the_callers_thread(serve, tmp_path):
    site = serve({"/": html("/a", "/gone", text="home"), "/a": html(text="first")})
    db = sqlite3.connect(":memory:")  # which refuses any other thread
    db.execute("CREATE TABLE heard (url, text)")
    bus = DataBus()
    bus.listen(
        "text", lambda datagram: db.execute("INSERT INTO heard VALUES (?, ?)", (datagram.url, datagram.data))
    )
    crawler = Crawler(bus, ExtractorSet([Paragraph()]), output=tmp_path)
    for _ in range(2):
        assert crawler.run(queue_of(site.url())) == CrawlResult(tmp_path, pages=3, failures=1)
    assert (
        db.execute("SELECT * FROM heard").fetchall() == [(site.url(), "home"), (site.url("/a"), "first")] * 2
    )


def test_run_works_inside_a_running_event_loop(serve, tmp_path):
    site = serve(branching(5))

    async def notebook_cell():
        return Crawler(root_url=site.url(), output=tmp_path).run()

    assert asyncio.run(notebook_cell()).pages == 5


def test_several_crawls_run_at_once_in_the_callers_loop(serve, tmp_path):
    sites = [serve(branching(size, delay=0.01)) for size in (7, 12)]

    async def both():
        bus, inbox = DataBus(), asyncio.Queue()
        bus.listen("text", inbox.put)
        crawlers = [Crawler(bus, [Paragraph()], output=tmp_path / str(site.port)) for site in sites]
        runs = [
            crawler.run_async(queue_of(site.url())) for crawler, site in zip(crawlers, sites, strict=True)
        ]
        return [result.pages for result in await asyncio.gather(*runs)], inbox.qsize()

    assert asyncio.run(both()) == ([7, 12], 19)


def test_an_empty_queue_ends_at_once(tmp_path, monkeypatch):
    monkeypatch.setenv("ROOT_URL", "http://127.0.0.1:1/")
    assert Crawler(output=tmp_path / "out").run(UrlQueue()) == CrawlResult()
    assert not (tmp_path / "out").exists()


def test_bad_input_raises_an_error_that_names_it(dead_url, tmp_path):
    with pytest.raises(CrawlError, match="limit"):
        Crawler(limit="many")
    with pytest.raises(TypeError, match="instance"):
        ExtractorSet([Paragraph])
    with pytest.raises(CrawlError, match="start URL"):
        Crawler(output=tmp_path).run(queue_of("file:///etc/hostname"))
    with pytest.raises(CrawlError, match="refused"):
        Crawler(output=tmp_path, settings={"RETRY_TIMES": 0}).run(queue_of(dead_url))


def test_fed_urls_are_fetched_once_and_gain_no_scope(serve, tmp_path):
    other = serve({...: html()}, host="127.0.0.2")
    picture = bytes(range(256)) * 1000
    site = serve({"/": html("/a"), "/a": html(), "/big.png": Answer(picture, content_type="image/png")})

    class Feeder(Extractor):
        async def extract(self, response, bus, queue):
            queue.feed(["a", "/a#top", "big.png", other.url(), "mailto:tea@site.test"])
            await bus.push("body", response.body)

    bus, heard = listening("body")
    Crawler(bus, [Feeder()], output=tmp_path).run(queue_of(site.url()))
    assert sorted(site.requested) == ["/", "/a", "/big.png"]
    assert other.log == []
    assert picture in [datagram.data for datagram in heard]


def test_another_thread_can_feed_a_running_crawl(serve, tmp_path):
    site, queue = serve({...: html()}), UrlQueue()

    async def feed_from_a_thread(datagram):
        thread = threading.Thread(target=queue.feed, args=([site.url("/late")],))
        thread.start()
        thread.join()

    bus = DataBus()
    bus.listen("text", feed_from_a_thread)
    Crawler(bus, [Paragraph()], root_url=site.url(), output=tmp_path).run(queue)
    assert site.requested == ["/", "/late"]


def test_a_slow_listener_holds_the_downloads_back(serve, tmp_path):
    site = serve({"/": html(*(f"/{n}" for n in range(200))), ...: html()})
    bus, release, fetched_meanwhile = DataBus(), asyncio.Event(), []

    async def slow(datagram):
        if datagram.url == site.url("/0"):
            await asyncio.sleep(1)
            fetched_meanwhile.append(len(site.requested))
            release.set()
        elif datagram.url != site.url():
            await release.wait()

    bus.listen("text", slow)
    assert Crawler(bus, [Paragraph()], output=tmp_path).run(queue_of(site.url())).pages == 201
    assert fetched_meanwhile[0] < 50


def test_the_summary_names_extractors_that_did_not_simply_work(serve, tmp_path, capsys, caplog):
    class Failing(Extractor):
        async def extract(self, response, bus, queue):
            raise ValueError("no price \x1b[2J")

    class Undecided(Paragraph):
        def can_crawl(self, url):
            raise KeyError(url)

    class Idle(Paragraph):
        async def can_crawl(self, url):
            return False

    class Silent(Extractor):
        async def extract(self, response, bus, queue):
            pass

    site, (bus, heard) = serve(branching(3)), listening()
    extractors = [Failing(), Undecided(), Idle(), Silent(), Paragraph()]
    assert Crawler(bus, extractors, output=tmp_path).run(queue_of(site.url())).pages == len(heard) == 3
    summary = capsys.readouterr().err
    for note in (
        "Failing failed on 3",
        "Undecided failed on 3",
        "Idle matched no page",
        "Silent pushed nothing",
    ):
        assert note in summary
    assert "Paragraph" not in summary
    assert "no price" in caplog.text
    assert "\x1b" not in caplog.records[-1].getMessage()


def test_a_cancelled_crawl_resumes(serve, tmp_path):
    site = serve(branching(120, delay=0.02))

    async def cancel_midway():
        crawling = asyncio.create_task(Crawler(root_url=site.url(), output=tmp_path).run_async())
        while len(site.requested) < 50:
            await asyncio.sleep(0.005)
        crawling.cancel()
        with pytest.raises(asyncio.CancelledError):
            await crawling

    asyncio.run(cancel_midway())
    assert not (tmp_path / "result.json").exists()
    assert Crawler(root_url=site.url(), output=tmp_path).run().pages == 120
    assert len(site.requested) <= 130


def test_a_script_prints_only_its_own_output_and_leaves_cleanly(cli, serve):
    site = serve(branching(3))
    script = f"""
import asyncio
from webcrawler import Crawler
crawler = Crawler(root_url={site.url()!r}, output="out")
print(crawler.run().pages, asyncio.run(crawler.run_async()).pages, crawler.run().pages)
"""
    run = cli.spawn(sys.executable, "-W", "error::ResourceWarning", "-c", script).wait()
    assert run.stdout == "3 3 3\n"
    assert "Warning" not in run.stderr
    assert "Traceback" not in run.stderr
