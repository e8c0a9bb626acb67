"""The crawl as a whole: its pace, its results and its exit code."""

import re
import threading
from itertools import pairwise

import pytest

from tests.sites import Answer, branching, html, moved, spelled, text

# Has the parser die on one page, and hang on another until an alarm that comes sooner than usual.
FAULTY_PARSER = """
import os, signal, turbohtml
from webcrawler.parse import pool

parse = turbohtml.parse

def faulty(body, **options):
    if b"poison" in body:
        os.kill(os.getpid(), signal.SIGKILL)
    if b"tarpit" in body:
        os.kill(os.getpid(), signal.SIGSTOP)
    return parse(body, **options)

turbohtml.parse = faulty
pool._SECONDS_FOR_A_PAGE = 3
"""


def crowded_site(serve, crowd, host="127.0.0.1"):
    """Its pages are not served until `crowd` of them have been asked for at once."""
    site = serve({"/": html(*(f"/{n}" for n in range(3 * crowd))), ...: html(delay=0.05)}, host)
    answer, full = site.answer, threading.Barrier(crowd, timeout=30)

    def answer_together(asked):
        if asked.target[1:].isdigit():
            full.wait()
        return answer(asked)

    site.answer = answer_together
    return site


@pytest.mark.parametrize(
    ("options", "crowd"),
    [({}, 10), ({"env": {"CONCURRENT": "3"}}, 3), ({"CONCURRENT_REQUESTS_PER_DOMAIN": 2}, 2)],
)
def test_one_host_gets_all_the_requests_allowed_and_no_more(serve, cli, options, crowd):
    site = crowded_site(serve, crowd)
    pages = cli.crawl(site.url(), RETRY_TIMES=0, **options).pages
    assert [page["status"] for page in pages.values()] == [200] * (3 * crowd + 1)
    assert site.most_in_flight <= crowd


@pytest.mark.parametrize(
    "settings",
    [
        {"DOWNLOAD_DELAY": 0.3, "RANDOMIZE_DOWNLOAD_DELAY": False},
        {
            "AUTOTHROTTLE_ENABLED": True,
            "AUTOTHROTTLE_START_DELAY": 0.3,
            "AUTOTHROTTLE_TARGET_CONCURRENCY": 0.1,
        },
    ],
)
def test_scrapys_delays_space_the_requests(serve, cli, settings):
    site = serve(branching(5, delay=0.04))
    cli.crawl(site.url(), sitemaps=False, **settings)
    gaps = [later.at - earlier.at for earlier, later in pairwise(site.log[1:])]
    assert len(gaps) == 4
    assert sum(gaps) > 0.5


def test_results_are_the_same_bytes_at_any_concurrency(serve, cli):
    def page(n):
        if n % 5 == 4:
            return moved(f"/{n * 7 % 60}", (301, 302)[n % 2])
        hrefs = (f"/{(n * step + 1) % 63}" for step in (1, 2, 11))
        return html(*hrefs, text=spelled(n), head=f"<a rel=nofollow href=/{59 - n}></a>", delay=n % 3 / 200)

    site = serve({f"/{n}": page(n) for n in range(60)})
    for concurrency in 1, 32:
        cli.crawl(site.url("/0"), keywords="tar,mr", output=concurrency, CONCURRENT_REQUESTS=concurrency)
    assert cli.json("1/result.json")["fin"]
    assert cli.json("1/result.json")["count"] > 50
    assert len(cli.result_files("1")) == 3
    assert cli.result_files("1") == cli.result_files("32")


def test_a_page_that_kills_or_hangs_the_parser_costs_only_itself(serve, cli):
    (cli.folder / "sitecustomize.py").write_text(FAULTY_PARSER)
    routes = {"/kills": html(text="poison"), "/a": html("/b"), "/hangs": html(text="tarpit"), "/b": html()}
    site = serve({"/": html("/kills", "/a", "/hangs"), **routes})
    pages = cli.crawl(site.url(), env={"PYTHONPATH": str(cli.folder)}).pages
    assert len(pages) == 5
    assert {url for url, page in pages.items() if page["error"]} == set(site.urls("/kills", "/hangs"))


@pytest.mark.parametrize(
    ("routes", "cause"),
    [
        ({"/": moved("/gone")}, "/gone: it answered 404"),
        ({"/": moved("/a"), "/a": moved("/")}, "it redirects in a loop"),
        ({"/": moved("/a"), "/robots.txt": text("User-agent: *\nDisallow: /a")}, "robots.txt forbids it"),
    ],
)
def test_a_start_url_that_cannot_be_crawled_fails_with_the_cause(serve, cli, routes, cause):
    assert cause in cli.start_crawl(serve(routes).url()).failure()
    assert cli.result_files() == {}


def test_one_good_start_url_is_enough(serve, cli, dead_url):
    site = serve({"/": Answer(status=403), "/a": html()})
    (cli.folder / "list.txt").write_text("\n".join([dead_url, *site.urls("/", "/a")]))
    assert cli.crawl(urls="list.txt", RETRY_TIMES=0).pages[site.url("/a")]["status"] == 200


def test_a_plain_http_site_typed_without_its_scheme_gets_a_hint(serve, cli):
    typed = serve({}).origin.removeprefix("http://")
    assert "needs http://" in cli.start_crawl(typed, RETRY_TIMES=0).failure()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"root_url": None}, "No root_url"),
        ({"limit": "all"}, "Bad limit"),
        ({"env": {"CONCURRENT": "many"}}, "Bad CONCURRENT_REQUESTS"),
        ({"LOG_LEVEL": "loud"}, "Bad LOG_LEVEL"),
        ({"output": "pages.jsonl/out"}, "Cannot write to pages.jsonl/out"),
    ],
)
def test_bad_input_ends_in_one_line_and_touches_nothing(cli, dead_url, options, cause):
    (cli.folder / "pages.jsonl").write_text("earlier")
    run = cli.start_crawl(**{"root_url": dead_url} | options)
    assert run.failure().startswith(cause)
    assert (run.stdout, len(run.stderr.splitlines())) == ("", 1)
    assert (cli.folder / "pages.jsonl").read_text() == "earlier"
    assert not (cli.folder / "out").exists()


def test_a_plain_crawl_leaves_the_slow_imports_to_its_workers(cli, serve):
    imported = cli.crawl(serve(branching(2)).url(), env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert imported.count(" turbohtml\n") == 1
    assert not re.search(r" (tldextract|playwright|distributed|fastapi)\n", imported)
