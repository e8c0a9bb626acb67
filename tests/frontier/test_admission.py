"""Which URLs a crawl fetches, and the reason that it keeps for each of the others."""

import pytest

from tests.sites import Answer, branching, html, moved, text
from tests.skips import skipped


def test_every_url_seen_is_a_page_or_has_a_reason(serve, cli):
    other = serve({}, "127.0.0.2")
    long = "/d/?" + "x" * 8000
    reasons = {
        other.url("/d/"): "offsite",
        "/outside": "offsite",
        "/d/a.PDF?v=1": "static",
        "/d/secret": "robots",
        "/d/old": "denied",
        "/d/UPPER": "denied",
        "/d/logout": "signout",
        long: "too_long",
    }
    redirected = {"/d/b.zip": "static", "/d/secret2": "robots", "/d/a/old": "denied", "/d/logoff": "signout"}
    hops = {f"/d/hop{n}": moved(target) for n, target in enumerate(redirected)}
    site = serve(
        {
            "/robots.txt": text("User-agent: *\nDisallow: /d/secret"),
            "/d/": html(
                *reasons, *hops, "a", "shy", head="<a rel=nofollow href=a></a><a rel=nofollow href=n1>"
            ),
            "/d/a": html("deep"),
            "/d/shy": html("n2", headers={"X-Robots-Tag": "none"}),
            **hops,
        }
    )
    options = {"within": "/d/", "allow": "/d/[^A-Z]*$|PDF", "deny": "old$", "headers": '{"X-Key": "1"}'}
    run = cli.crawl(site.url("/d/"), DEPTH_LIMIT=1, **options)
    reasons |= redirected | {"/d/n1": "nofollow", "/d/n2": "depth", "/d/deep": "depth"}
    assert skipped(cli) == {site.url(url) if url[0] == "/" else url: why for url, why in reasons.items()}
    assert set(site.requested) == {"/d/", "/d/a", "/d/shy", *hops, "/d/a.PDF?v=1", "/d/b.zip"}
    assert {link for page in run.pages.values() for link in page["links"]} <= {*run.pages, *skipped(cli)}
    assert other.log == []
    assert "1 nofollow" in run.stderr


def test_neither_retries_nor_skips_use_up_the_limit(serve, cli):
    flaky = iter([Answer(status=500), html()])
    site = serve(
        {
            "/robots.txt": text("User-agent: *\nDisallow: /no"),
            "/": html("/no1", "/a.png", "/flaky", "/old", "/gone", "/no2", "/a", "/b"),
            "/flaky": lambda _: next(flaky),
            "/old": moved("/new"),
            "/a": html(),
        }
    )
    pages = cli.crawl(site.url(), limit=5).pages
    statuses = {"/": 200, "/flaky": 200, "/old": 302, "/gone": 404, "/a": 200}
    assert {url: page["status"] for url, page in pages.items()} == {
        site.url(t): s for t, s in statuses.items()
    }
    assert len(site.requested) == 6
    assert {url for url, why in skipped(cli).items() if why == "limit"} == set(site.urls("/b", "/new"))
    assert cli.json("out/result.json")["fin"] is False


def test_a_limit_that_leaves_no_page_out_is_the_whole_site(serve, cli):
    site = serve(
        {"/robots.txt": text("User-agent: *\nDisallow: /no"), "/": html("/a"), "/a": html("/", "/no")}
    )
    cli.crawl(site.url(), limit=2)
    assert cli.json("out/result.json")["fin"] is True


def test_a_limit_may_run_out_amid_the_redirects_of_the_start_url(serve, cli):
    site = serve({"/": moved("/home", 301), "/home": html()})
    assert list(cli.crawl(site.url(), limit=1).pages) == [site.url()]
    assert cli.json("out/result.json")["fin"] is False


def test_depth_counts_the_fewest_clicks_and_no_redirect(serve, cli):
    site = serve(
        {
            "/": moved("/home"),
            "/home": html("/quick", "/slow", "/hop"),
            "/quick": html("/both", "/last-hop"),
            "/slow": Answer(status=301, headers={"Location": "/both"}, delay=0.3),
            "/hop": html(head="<meta http-equiv=refresh content='1;/hop2'>"),
            "/hop2": moved("/landed", 307),
            "/both": html("/second"),
            "/second": html("/third"),
            "/last-hop": moved("/edge"),
            ...: html(),
        }
    )
    pages = cli.crawl(site.url(), DEPTH_LIMIT=2).pages
    levels = ["/ /home", "/quick /slow /hop /hop2 /landed /both", "/second /last-hop /edge"]
    assert {url: page["depth"] for url, page in pages.items()} == {
        site.url(target): depth for depth, targets in enumerate(levels) for target in targets.split()
    }
    assert skipped(cli) == {site.url("/third"): "depth"}


def test_stop_after_queues_nothing_new_and_drains_the_queue(serve, cli):
    site = serve({"/": html("/new", delay=0.3), "/queued": html("/newer")})
    (cli.folder / "list.txt").write_text(site.url("/queued"))
    cli.crawl(site.url(), urls="list.txt", stop_after=0.1, CONCURRENT_REQUESTS=1)
    assert site.requested == ["/", "/queued"]
    assert skipped(cli) == dict.fromkeys(site.urls("/new", "/newer"), "stopped")
    assert cli.json("out/result.json")["fin"] is False


@pytest.mark.parametrize("setting", ["CLOSESPIDER_PAGECOUNT", "CLOSESPIDER_ITEMCOUNT", "CLOSESPIDER_TIMEOUT"])
def test_closespider_finishes_the_crawl_and_accounts_for_the_rest(serve, cli, setting):
    site = serve(branching(400, delay=0.1))
    pages = cli.crawl(site.url(), CONCURRENT_REQUESTS=2, **{setting: 3}).pages
    result, left = cli.json("out/result.json"), skipped(cli)
    assert (result["count"], result["fin"], set(left.values())) == (len(pages), False, {"stopped"})
    assert {link for page in pages.values() for link in page["links"]} == {*pages, *left}


def test_without_follow_only_the_start_urls_and_their_redirects_are_fetched(serve, cli):
    site = serve({"/old": moved("/new"), ...: html("/more")})
    (cli.folder / "list.txt").write_text("\n".join(site.urls("/old", "/a.pdf", "/a.pdf#again")))
    cli.crawl(urls="list.txt", follow="No")
    assert sorted(asked.target for asked in site.log) == ["/a.pdf", "/new", "/old", "/robots.txt"]


def test_a_start_url_does_not_redirect_past_hosts_or_deny(serve, cli):
    other = serve({...: html()}, "127.0.0.2")
    site = serve({"/a": moved(other.url()), "/b": moved("/login"), "/c": moved("/home"), ...: html()})
    (cli.folder / "list.txt").write_text("\n".join(site.urls("/a", "/b", "/c")))
    cli.crawl(urls="list.txt", hosts="127.0.0.1", allow="/docs/", deny="login")
    assert skipped(cli) == {other.url(): "offsite", site.url("/login"): "denied"}
    assert "/home" in site.requested
    assert other.log == []


def test_the_default_scope_is_the_start_host_its_www_and_where_it_redirects(serve, cli):
    # No DNS server is asked for so long a label: only the proxy knows these hosts.
    old, new = (f"{letter * 64}.test" for letter in "ab")
    inside = [f"http://{old}/a", f"http://www.{old}/b", f"http://{new}/c"]
    outside = [f"http://shop.{new}/", f"http://{new}:8080/", f"http://{new}.evil.test/"]
    routes = {
        f"http://{old}/": moved(f"http://www.{new}/", 301),
        f"http://www.{new}/": html(*inside, *outside),
    }
    proxy = serve(routes | dict.fromkeys(inside, html()))
    run = cli.crawl(f"http://{old}", headers='{"X-Key": "1"}', env={"http_proxy": proxy.origin})
    assert sorted(run.pages) == sorted([*routes, *inside])
    assert skipped(cli) == dict.fromkeys(outside, "offsite")
    assert all((old in asked.target) == ("X-Key" in asked.headers) for asked in proxy.log)
