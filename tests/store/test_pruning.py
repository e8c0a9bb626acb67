import random
import sqlite3
from contextlib import closing

from tests.sites import Answer, branching, html, moved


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
