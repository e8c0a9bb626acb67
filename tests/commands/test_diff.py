import json
import threading

import pytest

from tests.reports.written import SITE, page, write_crawl
from tests.sites import Answer, Raw, html, text, until
from webcrawler.reports.diff import diff
from webcrawler.store.reader import open_crawl
from webcrawler.store.records import Reason


def changes(cli, origin=SITE):
    """The kinds of change that there are, with URLs as targets."""
    with open_crawl(cli.folder / "out") as crawl:
        answer = b"".join(diff(crawl).json()).decode()
    return {kind: entries for kind, entries in json.loads(answer.replace(origin, "")).items() if entries}


def chain_of_pages():
    return {"/": html("/a"), "/a": html("/b", text="tea"), "/b": html("/c", text="tea"), "/c": html()}


def test_each_kind_of_change_is_found_and_markup_alone_is_none(cli, serve):
    site = serve(
        {
            "/": html("/edited", "/dropped", "/gone", "/restyled"),
            "/edited": html(text="one"),
            "/dropped": html("/", text="one"),
            "/gone": html("/behind"),
            "/behind": html(),
            "/restyled": html(text="same words"),
        }
    )
    cli.crawl(site.url(), keywords="one,two,same")
    site.routes |= {
        "/": html("/edited", "/new", "/gone", "/restyled"),
        "/edited": html(text="two"),
        "/new": html(text="two"),
        "/gone": html(status=410),
        "/restyled": html(text="<b>same</b>\n words<script>now()</script>"),
    }
    cli.crawl(site.url(), keywords="one,two,words")
    assert json.loads(cli.run("diff", "out", "--json").stdout.replace(site.origin, "")) == {
        "added": ["/new"],
        "removed": ["/behind", "/dropped"],
        "changed": ["/edited"],
        "status_changed": ["/gone"],
        "links_added": [["/", "/new"]],
        "links_removed": [["/", "/dropped"], ["/dropped", "/"], ["/gone", "/behind"]],
        "keywords_added": [["two", "/edited"], ["two", "/new"]],
        "keywords_removed": [["one", "/dropped"], ["one", "/edited"]],
    }
    assert f"200 → 410  {site.url('/gone')}" in cli.run("diff", "out").stdout


@pytest.mark.parametrize("failure", [Answer(status=500), Raw(b"")])
def test_a_failing_page_and_its_recovery_change_its_status_alone(cli, serve, failure):
    site = serve(chain_of_pages())
    cli.crawl(site.url(), keywords="tea")
    for answer in failure, site.routes["/a"]:
        site.routes["/a"] = answer
        cli.crawl(site.url(), keywords="tea", RETRY_TIMES=0)
        assert changes(cli, site.origin) == {"status_changed": ["/a"]}


@pytest.mark.parametrize("cut", [{"limit": 2}, {"DEPTH_LIMIT": 1}, {"follow": "false"}, {"deny": "/a"}])
def test_a_crawl_that_is_cut_short_removes_nothing_and_the_next_adds_nothing(cli, serve, cut):
    site = serve(chain_of_pages())
    cli.crawl(site.url(), keywords="tea")
    for options in cut, {}:
        cli.crawl(site.url(), keywords="tea", **options)
        assert changes(cli, site.origin) == {}


def test_a_page_that_moved_beyond_the_depth_limit_is_not_removed(cli, serve):
    site = serve({"/": html("/post", "/older"), "/post": html(), "/older": html()})
    cli.crawl(site.url(), DEPTH_LIMIT=1)
    site.routes |= {"/": html("/older", "/older"), "/older": html("/oldest"), "/oldest": html("/post")}
    cli.crawl(site.url(), DEPTH_LIMIT=1)
    assert "removed" not in changes(cli, site.origin)


def test_pages_behind_an_unreachable_robots_txt_or_sitemap_are_not_removed(cli, serve):
    other = serve(chain_of_pages(), host="127.0.0.2")
    site = serve({"/": html(other.url()), "/alone": html()})
    site.routes["/sitemap.xml"] = text(site.url("/alone"))
    cli.crawl(site.url(), hosts=f"127.0.0.1:{site.port},127.0.0.2:{other.port}")
    other.routes["/robots.txt"] = site.routes["/sitemap.xml"] = Answer(status=500)
    cli.crawl(site.url(), hosts=f"127.0.0.1:{site.port},127.0.0.2:{other.port}", RETRY_TIMES=0)
    assert changes(cli) == {}
    assert "Not counted as removed: 5 pages" in cli.run("diff", "out").stdout


def test_of_two_sitemaps_the_failing_one_removes_nothing_and_the_other_does(cli, serve):
    site = serve({"/robots.txt": text("Sitemap: /one.txt\nSitemap: /two.txt"), ...: html()})
    site.routes |= {"/one.txt": text(site.url("/a")), "/two.txt": text(site.url("/b"))}
    cli.crawl(site.url())
    site.routes["/two.txt"] = Answer(status=500)
    cli.crawl(site.url(), RETRY_TIMES=0)
    assert changes(cli) == {}
    site.routes |= {"/one.txt": text(site.url("/b")), "/two.txt": Answer(status=404)}
    cli.crawl(site.url())
    assert changes(cli)["removed"] == [site.url("/a")]


def test_an_interrupted_crawl_removes_nothing_and_is_passed_over_once_abandoned(cli, serve):
    site = serve(chain_of_pages())
    cli.crawl(site.url())
    released = threading.Event()
    site.routes |= {"/": html("/a", text="edited"), "/a": lambda asked: released.wait(60) and html()}
    crawl = cli.start_crawl(site.url())

    def has_the_home_page():
        with open_crawl(cli.folder / "out") as stored:
            return stored.id == 2 and stored.progress.pages

    until(has_the_home_page)
    crawl.kill()
    released.set()
    assert changes(cli, site.origin) == {"changed": ["/"]}
    site.routes["/a"] = chain_of_pages()["/a"]
    cli.crawl(site.url(), fresh="true")
    assert changes(cli, site.origin) == {"changed": ["/"]}


@pytest.mark.parametrize(
    ("fields", "options", "expected"),
    [
        ({"error": "needs a browser"}, {}, {}),
        ({}, {"render": "never"}, {}),
        ({"status": 429}, {}, {"status_changed": ["/"]}),
    ],
)
def test_a_page_that_could_not_be_read_hides_what_lay_behind_it(cli, fields, options, expected):
    built = page("/", "/behind", body="tea", keywords={"tea": 1}, rendered=True)
    write_crawl(cli.folder / "out", [built, page("/behind")], keywords="tea")
    write_crawl(cli.folder / "out", [page("/", body="Loading", **fields)], keywords="tea", **options)
    assert changes(cli) == expected


def test_a_trap_hides_only_what_lies_behind_it(cli):
    pages = [page("/", "/may", "/dropped"), page("/may", "/june"), page("/june"), page("/dropped")]
    write_crawl(cli.folder / "out", pages)
    write_crawl(cli.folder / "out", [page("/", "/may")], skipped_as=Reason.TRAP)
    assert changes(cli) == {"removed": ["/dropped"], "links_removed": [["/", "/dropped"]]}


def test_a_newly_linked_page_is_added_though_a_page_that_used_to_fail_links_there_too(cli):
    write_crawl(cli.folder / "out", [page("/", "/flaky"), page("/flaky", status=503)])
    pages = [page("/", "/flaky", "/new"), page("/flaky", "/new", "/unsure"), page("/new"), page("/unsure")]
    write_crawl(cli.folder / "out", pages)
    assert changes(cli) == {"added": ["/new"], "status_changed": ["/flaky"], "links_added": [["/", "/new"]]}


def test_a_change_on_every_page_does_not_flood_the_terminal(cli):
    targets = ["/", *(f"/{n}" for n in range(299))]
    write_crawl(cli.folder / "out", [page(target, body="before") for target in targets])
    write_crawl(cli.folder / "out", [page(target, "/menu.pdf", body="after") for target in targets])
    shown = cli.run("diff", "out").stdout
    assert f"300 pages → {SITE}/menu.pdf" in shown
    assert len(shown.splitlines()) < 25
    assert len(cli.run("diff", "out", "--all").stdout.splitlines()) > 600


def test_any_two_crawls_can_be_listed_and_compared_line_by_line(cli):
    for words in "one", "two", "three":
        write_crawl(cli.folder / "out", [page("/", body=words)])
    assert [each["id"] for each in json.loads(cli.run("diff", "out", "--list", "--json").stdout)] == [1, 2, 3]
    assert "    - one\n    + two\n" in cli.run("diff", "out", "--from", "1", "--to", "2", "--text").stdout
