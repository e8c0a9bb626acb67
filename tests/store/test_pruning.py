import random
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from tests.sites import Answer, branching, html, moved
from webcrawler.store.records import Reason, Ticket
from webcrawler.store.writer import Writer


def query(cli, sql):
    with closing(sqlite3.connect(cli.folder / "out/crawl.db")) as db:
        return db.execute(sql).fetchall()


def test_keep_counts_this_crawl_and_gives_the_space_back(cli, serve):
    chance = random.Random(1)
    bulky = {f"/bulky/{n}": html(text=chance.randbytes(40_000).hex()) for n in range(40)}
    site = serve({"/": html(*bulky, "/kept"), "/kept": html("/", "/logo.png", text="tea"), **bulky})
    cli.crawl(site.url())
    size_before = (cli.folder / "out/crawl.db").stat().st_size
    site.routes["/"] = html("/kept")
    cli.crawl(site.url(), keep=2)
    assert query(cli, "SELECT id FROM crawls") == [(1,), (2,)]
    cli.crawl(site.url(), keep=2)
    assert query(cli, "SELECT id FROM crawls") == [(2,), (3,)]
    assert (cli.folder / "out/crawl.db").stat().st_size < size_before / 4
    assert query(cli, "SELECT count(*) FROM bodies") == [(2,)]
    assert query(cli, "SELECT count(*) FROM links") == [(3,)]
    site.routes["/"] = html("/kept", "/bulky/1")
    assert len(cli.crawl(site.url(), keep=1).pages) == 3


def test_a_crawl_that_fails_at_its_start_is_not_stored_and_prunes_nothing(cli, serve):
    site = serve(branching(3))
    cli.crawl(site.url())
    site.routes |= {"/": moved("/gone"), "/gone": Answer(status=404, delay=0.7)}
    failed = cli.start_crawl(site.url(), keep=1)
    assert "404" in failed.failure()
    assert set(failed.pages) == set(site.urls("/", "/n/1", "/n/2")), "the earlier feed"
    assert query(cli, "SELECT id FROM crawls") == [(1,)]
    assert query(cli, "SELECT count(*) FROM page_history") == [(3,)]


def kept_after(tmp_path, *crawls, keep=1):
    """Each crawl is its number of pages and the reasons for its skips. Returns which are kept."""
    for pages, *reasons in crawls:
        options = {"follow": "list" not in reasons, "resume_hours": 0 if "old" in reasons else 12}
        store = Writer(tmp_path, repr(reasons), options, resume_within=timedelta(0))
        store.progress.started, store.progress.pages = True, pages
        store.progress.sitemap_failed = "sitemap" in reasons
        for reason in set(reasons) & set(Reason):
            url = f"http://a.test/{reason}"
            store.frontier.add(Ticket(url, store.urls.number(url)), Reason(reason))
        store.commit()
        if "paused" not in reasons:
            store.conclude(Reason.LIMIT, 0, saw_everything=True)
            store.finish(keep)
        kept = [crawl_id - 1 for (crawl_id,) in store.db.execute("SELECT id FROM crawl")]
        store.close()
    return kept


@pytest.mark.parametrize("why", ["limit", "depth", "stopped", "unreachable", "list", "sitemap"])
def test_the_last_whole_crawl_outlasts_those_that_were_cut_short(tmp_path, why):
    assert kept_after(tmp_path, [90], [90, "trap"], [5, why], [5, why], [5, why, "trap"], keep=2) == [1, 3, 4]
    assert kept_after(tmp_path, [80, "trap", "robots"]) == [5]


def test_where_a_host_is_always_dead_the_largest_crawl_stays(tmp_path):
    assert kept_after(tmp_path, [90], *([pages, "unreachable"] for pages in (88, 89, 89, 40, 3))) == [0, 3, 5]


def test_a_paused_crawl_stays_while_it_can_be_resumed(tmp_path):
    assert kept_after(tmp_path, [5, "paused"], [5, "paused", "old"], [6, "paused"], [90]) == [2, 3]
