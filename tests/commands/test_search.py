import json
import os
import pty
import subprocess
import threading
from contextlib import suppress

from tests.cli import ENVIRONMENT, SCRIPTS
from tests.reports.written import SITE, page, write_crawl
from tests.sites import html, until
from webcrawler.errors import CrawlError
from webcrawler.store.reader import open_crawl


def hits(cli, *words):
    return json.loads(cli.run("search", "out", "--json", *words).stdout)


def stored_pages(folder):
    with suppress(CrawlError), open_crawl(folder) as crawl:
        return crawl.progress.pages
    return 0


def test_search_follows_a_crawl_that_is_still_writing(cli, serve):
    released = threading.Event()

    def late(asked):
        released.wait(100)
        return html(text="more tea")

    site = serve({"/": html("/late", text="Tea <b>time</b>", head="<title>Home</title>"), "/late": late})
    crawl = cli.start_crawl(site.url(), DOWNLOAD_TIMEOUT=100)
    until(lambda: stored_pages(cli.folder / "out"))
    early = cli.run("search", "out", "tea", "--json")
    released.set()
    assert json.loads(early.stdout) == [
        {"url": site.url(), "title": "Home", "snippet": "Tea time more", "section": None}
    ]
    assert "still running" in early.stderr
    crawl.wait()
    assert {hit["url"] for hit in hits(cli, "tea")} == set(site.urls("/", "/late"))


def test_people_get_a_few_hits_and_pages_text_stays_text(cli):
    pages = [
        page(f"/{n}", title="[red]Tea\x1b[2J :smile:", body=f"<p>tea {n} \x1b]0;x\x07</p>") for n in range(25)
    ]
    write_crawl(cli.folder / "out", pages)
    shown = cli.run("search", "out", "tea")
    assert shown.stdout.count("[red]Tea\ufffd[2J :smile:") == 10
    assert "\x1b" not in shown.stdout
    assert "10 of 25 pages" in shown.stdout
    assert shown.stderr == ""


def test_a_query_may_be_several_arguments_and_start_with_a_dash(cli):
    write_crawl(cli.folder / "out", [page("/", body="set -Xmx high"), page("/other", body="high hot")])
    assert [hit["url"] for hit in hits(cli, "high", "-hot")] == [f"{SITE}/"]
    assert [hit["url"] for hit in hits(cli, "-Xmx")] == [f"{SITE}/"]
    assert [hit["url"] for hit in hits(cli, "--", "--set")] == [f"{SITE}/"]


def test_a_terminal_shows_the_indexing(cli):
    write_crawl(cli.folder / "out", [page("/", body="tea")])
    ours, theirs = pty.openpty()
    with os.fdopen(ours, "rb", buffering=0) as screen, os.fdopen(theirs, "wb") as terminal:
        command = [SCRIPTS / "webcrawler", "search", cli.folder / "out", "tea"]
        environment = ENVIRONMENT | {"TERM": "xterm"}
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=terminal, env=environment, check=True)
        os.set_blocking(ours, False)
        assert b"Indexing 1 page" in screen.read(10_000)
