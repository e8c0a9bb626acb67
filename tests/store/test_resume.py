import csv
import json
import os
import random
import resource
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, suppress

import psutil
import pytest

from tests.sites import Answer, branching, html, moved, spelled, until


def query(cli, sql, output="out"):
    with closing(sqlite3.connect(cli.folder / output / "crawl.db")) as db:
        return db.execute(sql).fetchall()


def kill_midway(cli, site, requests=40, **options):
    """Kill a crawl once it has saved some pages."""
    before = len(site.requested)
    crawl = cli.start_crawl(site.url(), **options)
    until(lambda: len(site.requested) > before + requests)
    until(lambda: query(cli, "SELECT 1 FROM latest_crawl WHERE finished_at IS NULL"))
    crawl.kill()


def tangled_site(size, chance):
    """Pages with random links, some redirects, some errors, keywords, and a sitemap with orphans."""
    routes = branching(size)
    for number, answer in enumerate(routes.values()):
        extra = [f"/{chance.choice(['n', 'n', 'old', 'gone'])}/{chance.randrange(1, size)}" for _ in range(2)]
        answer.body += html(*extra, "/logo.png", text="tea " * (number % 3)).body
        answer.delay = chance.random() * 0.06
    routes |= {f"/old/{n}": moved(f"/n/{n}", chance.choice([301, 302])) for n in range(size)}
    return routes | {f"/orphan/{n}": html(f"/orphan/{n // 2}", text=spelled(size + n)) for n in range(20)}


def comparable(pages):
    """Depth and parent are those of the way that a page was first found, which timing decides."""
    return {url: page | dict.fromkeys(["depth", "parent", "fetched_at"]) for url, page in pages.items()}


def test_kills_at_random_moments_end_in_an_unbroken_crawls_results(cli, serve):
    """KILLS=200 makes it the long form."""
    chance = random.Random(4)
    site = serve(tangled_site(250, chance))
    site.routes["/sitemap.xml"] = Answer("\n".join(site.url(f"/orphan/{n}") for n in range(20)))
    began = time.monotonic()
    whole = comparable(cli.crawl(site.url(), output="whole", keywords="tea").pages)
    longest = time.monotonic() - began
    kills = rounds = 0
    while kills < int(os.environ.get("KILLS", 4)):
        rounds += 1
        output, patience = f"round{rounds}", longest * 0.7
        while True:
            crawl = cli.start_crawl(site.url(), output=output, keywords="tea")
            with suppress(subprocess.TimeoutExpired):
                crawl.popen.wait(chance.uniform(0, patience))
            if crawl.code is not None:
                break
            crawl.kill()
            kills += 1
            patience *= 1.05
        assert comparable(crawl.wait().pages) == whole
        assert cli.result_files(output) == cli.result_files("whole")
    print(f"{kills} kills in {rounds} crawls")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_interrupts_at_once_and_loses_no_page(cli, serve, stop):
    site = serve(branching(150, delay=0.03))
    site.routes["/n/1"].delay = 25
    crawl = cli.start_crawl(site.url())
    until(lambda: len(site.requested) > 30)
    crawl.popen.send_signal(stop)
    assert "The same command resumes" in crawl.wait(130, timeout=20).stderr
    assert cli.result_files() == {}
    site.routes["/n/1"].delay = 0
    resumed = cli.crawl(site.url())
    assert "Resuming" in resumed.stderr
    assert len(resumed.pages) == 150
    assert len(site.requested) <= 160


def test_a_signal_does_not_wait_for_a_parser_that_was_suspended(cli, serve):
    site = serve(branching(60, delay=0.1))
    crawl = cli.start_crawl(site.url())
    until(lambda: len(site.requested) > 10)
    for worker in psutil.Process(crawl.popen.pid).children():
        worker.suspend()
    crawl.popen.terminate()
    assert "Traceback" not in crawl.wait(130, timeout=20).stderr
    assert [page["error"] for page in cli.crawl(site.url()).pages.values()] == [None] * 60


@pytest.mark.parametrize(("full", "feed"), [("crawl.db", "-:jsonl"), ("pages.jsonl", "pages.jsonl")])
def test_a_full_disk_is_one_line_and_the_crawl_resumes(cli, serve, full, feed):
    chance = random.Random(1)
    routes = branching(200, delay=0.04)
    for answer in routes.values():
        answer.body += chance.randbytes(8000).hex() if full == "crawl.db" else f"<title>{'tea ' * 5}</title>"
        answer.body += f"<a href=http://127.0.0.2/{'x' * 7000}>" * (full != "crawl.db")
    site = serve(routes)
    options = {"VISIT_LOG": "off", "feed": feed}

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_100_000, 1_100_000))

    line = cli.start_crawl(site.url(), preexec_fn=limit_file_size, **options).failure()
    assert line.startswith("Cannot write")
    assert full in line
    assert cli.result_files() == {}
    assert len(cli.crawl(site.url(), VISIT_LOG="off").pages) == 200


def test_results_that_cannot_be_written_are_written_by_the_next_run_without_fetching(cli, serve):
    site = serve(branching(20))
    (cli.folder / "out/site-map.json/in-the-way").mkdir(parents=True)
    assert "site-map.json" in cli.start_crawl(site.url()).failure()
    (cli.folder / "out/site-map.json").rename(cli.folder / "elsewhere")
    site.log.clear()
    assert len(cli.crawl(site.url()).pages) == 20
    assert site.log == []
    assert cli.json("out/result.json")["fin"]


@pytest.mark.parametrize(
    ("options", "pages"), [({"limit": 130}, 130), ({"DEPTH_LIMIT": 3}, 1 + 5 + 25 + 125)]
)
def test_limits_carry_over(cli, serve, options, pages):
    site = serve(branching(400, fan=5, delay=0.1))
    kill_midway(cli, site, **options)
    resumed = cli.crawl(site.url(), **options)
    assert "Resuming" in resumed.stderr
    assert len(resumed.pages) == pages
    assert not cli.json("out/result.json")["fin"]


def test_a_waiting_retry_carries_over(cli, serve):
    def busy(asked):
        first = next(each for each in site.log if each.target == "/busy")
        return html() if asked is not first else Answer(status=429, headers={"Retry-After": "5"})

    site = serve({"/": html("/busy"), "/busy": busy})
    crawl = cli.start_crawl(site.url())
    until(lambda: "/busy" in site.requested and query(cli, "SELECT 1 FROM frontier WHERE not_before"))
    crawl.kill()
    assert cli.crawl(site.url()).pages[site.url("/busy")]["status"] == 200
    first, second = (asked.at for asked in site.log if asked.target == "/busy")
    assert second - first > 4.9


@pytest.mark.parametrize(
    ("changed", "why"),
    [
        ({"keywords": "tea"}, "other arguments"),
        ({"DEPTH_LIMIT": 9}, "other arguments"),
        ({"resume_hours": 1e-9}, "older than resume_hours"),
        ({"fresh": True}, "fresh"),
    ],
)
def test_a_new_crawl_starts_where_resuming_would_be_wrong(cli, serve, changed, why):
    site = serve(branching(120, delay=0.1))
    kill_midway(cli, site, requests=10)
    site.log.clear()
    assert why in cli.crawl(site.url(), CONCURRENT_REQUESTS=40, **changed).stderr
    assert len(site.requested) == 120


def test_a_resume_while_the_site_is_down_fails_and_gives_up_nothing(cli, serve):
    site = serve(branching(120, delay=0.1))
    kill_midway(cli, site, requests=10)
    site.routes["/robots.txt"] = Answer(status=500)
    assert "Cannot resume" in cli.start_crawl(site.url(), RETRY_TIMES=0).failure()
    assert cli.result_files() == {}
    del site.routes["/robots.txt"]
    resumed = cli.crawl(site.url(), CONCURRENT_REQUESTS=40)
    assert "Resuming" in resumed.stderr
    assert len(resumed.pages) == 120


SLOW_PIPELINE = """
import asyncio

class Slow:
    async def process_item(self, item):
        await asyncio.sleep(0.3)
        return item
"""


def test_each_feed_has_each_page_once_after_a_kill(cli, serve):
    site = serve(branching(200, delay=0.1))
    (cli.folder / "slow.py").write_text(SLOW_PIPELINE)
    modes = {"all.jsonl": "overwrite", "more.jsonl": "append", "%(name)s.jsonl": "append", "t.csv": "append"}
    feeds = json.dumps({name: {"mode": mode} for name, mode in modes.items()})
    command = ["crawl", "site", "-a", f"root_url={site.url()}", "-a", "output=out", "-s", f"FEEDS={feeds}"]
    command += ["-s", 'ITEM_PIPELINES={"slow.Slow": 1}']
    crawl = cli.start(*command, env={"PYTHONPATH": "."})
    until(lambda: len(site.requested) > 120)
    crawl.kill()
    cli.run(*command, env={"PYTHONPATH": "."})
    expected = sorted(site.urls(*site.routes))
    for name in "all.jsonl", "more.jsonl", "site.jsonl":
        lines = (cli.folder / name).read_text().splitlines()
        assert sorted(json.loads(line)["url"] for line in lines) == expected, name
    rows = csv.DictReader((cli.folder / "t.csv").read_text().splitlines())
    assert sorted(row["url"] for row in rows) == expected


def test_a_paused_crawl_resumes_after_one_with_other_arguments(cli, serve):
    site = serve(branching(120, delay=0.1))
    kill_midway(cli, site)
    assert "its own command still resumes it" in cli.crawl(site.url(), limit=2).stderr
    resumed = cli.crawl(site.url(), CONCURRENT_REQUESTS=40)
    assert "Resuming" in resumed.stderr
    assert len(resumed.pages) == 120
    assert query(cli, "SELECT count(*) FROM pages") == [(120,)]


RUNS_OUT = """
import os

class Once:
    def process_response(self, request, response):
        if request.url.endswith("/n/9") and os.environ.get("SHORT"):
            raise MemoryError
        return response
"""


def test_running_out_of_memory_interrupts_and_blames_no_page(cli, serve):
    site = serve(branching(30, delay=0.1))
    (cli.folder / "short.py").write_text(RUNS_OUT)
    options = {"DOWNLOADER_MIDDLEWARES": '{"short.Once": 1}'}
    run = cli.start_crawl(site.url(), env={"PYTHONPATH": ".", "SHORT": "1"}, **options).wait(1)
    assert "ran out of memory" in run.stderr.splitlines()[-1]
    pages = cli.crawl(site.url(), env={"PYTHONPATH": "."}, **options).pages
    assert [page["status"] for page in pages.values()] == [200] * 30


@pytest.mark.parametrize("options", [{"limit": 5}, {"stop_after": 0}, {"CLOSESPIDER_ITEMCOUNT": 3}])
def test_a_crawl_that_was_cut_short_is_finished_and_not_resumed(cli, serve, options):
    site = serve(branching(100, delay=0.02))
    for _ in range(2):
        assert "Resuming" not in cli.crawl(site.url(), **options).stderr
    assert site.requested.count("/") == 2
    assert not cli.json("out/result.json")["fin"]


def test_a_folder_in_use_is_refused_untouched_and_can_be_read(cli, serve):
    site = serve(branching(30))
    site.routes["/n/29"] = lambda asked: (
        html() if finish else Answer(status=429, headers={"Retry-After": "1"})
    )
    finish = False
    first = cli.start_crawl(site.url())
    until(lambda: "/n/29" in site.requested and query(cli, "SELECT count(*) FROM pages") == [(29,)])
    assert "in use" in cli.start_crawl(site.url()).failure()
    finish = True
    assert len(first.wait().pages) == 30
