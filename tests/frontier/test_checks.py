import json
import socket
from collections import Counter

from tests.auditing import audit_of, checks_view, found, titled
from tests.sites import Answer, html, moved, text, until
from webcrawler import Crawler
from webcrawler.reports.audit import audit
from webcrawler.store.reader import open_crawl

BOTH = "assets,external"

PROBE = "/webcrawler-probe-no-such-page"


def asked(server):
    return Counter((each.method, each.target) for each in server.log)


def test_each_link_is_asked_once_and_only_a_failure_again_by_get(cli, serve):
    other = serve(
        {
            "/fine": Answer(),
            "/to-fine": moved("/fine"),
            "/get-only": lambda request: Answer(status=200 if request.method == "GET" else 405),
            "/head-misleads": lambda request: Answer() if request.method == "GET" else moved("/error"),
        },
        "127.0.0.2",
    )
    links = other.urls("/fine", "/fine#top", "/to-fine", "/get-only", "/head-misleads", "/gone")
    site = serve({"/": titled("Home", "/a", *links), "/a": titled("A", *links)})
    crawl = cli.crawl(site.url(), check="external")

    assert list(crawl.pages) == site.urls("/", "/a")
    assert set(asked(other).values()) == {1}
    assert {target for method, target in asked(other) if method == "GET"} == {
        "/get-only",
        "/head-misleads",
        "/gone",
    }
    assert "/robots.txt" not in [each.target for each in other.log]
    assert found(cli, site) == {("broken_link", other.url("/gone")): ["/", "/a"]}
    assert checks_view(cli)[other.url("/to-fine")] == (302, None, other.url("/fine"), None)
    assert "5 URLs, of which 1 failed" in crawl.stderr


def test_assets_and_external_are_chosen_apart(cli, serve):
    other = serve({...: Answer()}, "127.0.0.2")
    markup = f'<img src="/a.png"><script src="{other.url("/app.js")}"></script><a href=/b rel=nofollow>b</a>'
    site = serve({"/": titled("Home", "/c.pdf", other.url("/page"), text=markup), ...: text("")})

    cli.crawl(site.url(), check="assets")
    assert set(checks_view(cli)) == {*site.urls("/a.png", "/c.pdf"), other.url("/app.js")}
    assert audit_of(cli).unchecked == 2

    cli.crawl(site.url(), check="external", keep=1)
    assert set(checks_view(cli)) == {site.url("/b"), other.url("/page")}
    assert audit_of(cli).unchecked == 1


def test_another_sites_refusals_are_unverified_and_not_waited_for(cli, serve, dead_url):
    later = {"Retry-After": "200"}
    routes = {f"/{status}": Answer(status=status, headers=later) for status in (401, 403, 429, 503, 999)}
    other = serve({**routes, ...: Answer()}, "127.0.0.2")
    fine = [f"/fine/{n}" for n in range(20)]
    site = serve({"/": titled("Home", *other.urls(*routes, *fine), dead_url)})
    cli.crawl(site.url(), check="external")

    assert set(found(cli, site, "unverified")) == set(other.urls(*routes))
    assert list(found(cli, site, "broken_link")) == [dead_url]
    assert set(fine) < set(other.requested)
    assert other.requested.count("/429") == 1


def test_the_own_sites_rate_limit_is_waited_out(cli, serve):
    answers = iter([text(""), Answer(status=429), Answer(status=429)])  # the first says that it is no page
    site = serve({"/": titled("Home", "/a.pdf"), "/a.pdf": lambda request: next(answers, text(""))})
    cli.crawl(site.url(), check="assets")
    assert checks_view(cli) == {site.url("/a.pdf"): (200, None, None, None)}


def test_redirects_are_followed_through_cookie_gates_and_not_round_loops(cli, serve):
    other = serve(
        {
            "/gated": lambda request: Answer() if request.headers["Cookie"] else moved("/gate"),
            "/gate": moved("/gated", Set_Cookie="seen=1"),
            "/tracked": moved("/tracked?utm_source=us"),
            "/tracked?utm_source=us": Answer(),
            "/app": moved("itms-apps://store/1"),
            "/loop": moved("/loop"),
            "/lost": moved("/gone"),
            "/gone": Answer(status=410),
            ...: lambda request: moved(f"{request.target}x"),
        },
        "127.0.0.2",
    )
    links = other.urls("/gated", "/tracked", "/app", "/loop", "/lost", "/endless", "/home")
    site = serve({"/": titled("Home", *links)})
    other.routes["/home"] = moved(site.url())
    cli.crawl(site.url(), check="external")

    assert set(found(cli, site)) == {
        ("redirect_loop", other.url("/loop")),
        ("redirect_loop", other.url("/endless")),
        ("broken_link", other.url("/lost")),
    }
    assert site.requested == ["/", PROBE]
    assert other.requested.count("/loop") == 2


def test_what_the_crawl_may_not_request_is_not_checked_either(cli, serve):
    other = serve({}, "127.0.0.2")
    markup = """<img src=/private/a.png><img src=/logout.png><img src=/denied.png><img src=/fine.png>
        <a rel=nofollow href=/members>x</a> <a rel=nofollow href=/invoice.pdf>x</a>
        <a href=/bye.pdf>Sign out</a>"""
    site = serve(
        {
            "/": titled("Home", other.url("/back"), text=markup),
            "/robots.txt": text("User-agent: *\nDisallow: /private/"),
            ...: Answer(content_type="image/png"),
        }
    )
    other.routes["/back"] = moved(site.url("/members"))
    cli.crawl(site.url(), check=BOTH, deny="denied", headers=json.dumps({"X-Token": "secret"}))

    assert sorted(site.requested) == ["/", "/fine.png", PROBE]
    assert not any(each.headers["X-Token"] for each in other.log)
    assert {url.removeprefix(site.origin): row[3] for url, row in checks_view(cli).items() if row[3]} == {
        "/private/a.png": "robots",
        "/logout.png": "signout",
        "/denied.png": "denied",
        "/members": "nofollow",
        "/invoice.pdf": "nofollow",
    }
    audit = audit_of(cli)
    assert (audit.findings, audit.unchecked) == ([], 7)


def test_a_public_sites_links_to_private_addresses_are_not_requested(cli, serve):
    public = f"http://{'a' * 64}.test/"  # too long a label for any DNS server to be asked
    inside = serve({...: Answer()}, "127.0.0.2")
    proxy = serve({public: titled("Home", inside.url())})
    cli.crawl(public, check="external", PROXIES=proxy.origin)

    assert checks_view(cli) == {inside.url(): (None, None, None, "private")}
    assert inside.url() not in proxy.requested
    audit = audit_of(cli)
    assert (inside.log, audit.findings, audit.unchecked) == ([], [], 1)


def test_a_silent_host_is_given_up_and_holds_up_no_other(cli, serve):
    silent = serve({...: Answer(delay=20)}, "127.0.0.2")
    other = serve({...: Answer()}, "127.0.0.3")
    targets = [f"/{n}" for n in range(30)]
    site = serve({"/": titled("Home", *silent.urls(*targets), *other.urls(*targets))})
    cli.crawl(site.url(), check="external", DOWNLOAD_TIMEOUT=2)

    unverified = found(cli, site, "unverified")
    assert 4 <= len(unverified) < 10
    assert audit_of(cli).unchecked == 30 - len(unverified)
    assert sorted(other.requested) == sorted(targets)
    assert other.log[0].at < next(each.at for each in silent.log if each.method == "GET")
    assert other.most_in_flight <= 4


def slow_links(serve):
    other = serve({...: Answer(delay=0.2)}, "127.0.0.2")
    targets = [f"/{n}" for n in range(60)]
    return serve({"/": titled("Home", *other.urls(*targets))}), other, targets


def test_checks_resume_after_a_kill_without_asking_again(cli, serve):
    site, other, targets = slow_links(serve)
    first = cli.start_crawl(site.url(), check="external")
    until(lambda: len(other.log) >= 30, 60)
    first.kill()
    answered = {url for url, row in checks_view(cli).items() if row[0]}
    assert answered
    assert audit_of(cli).exit_code() == 2
    other.log.clear()

    cli.crawl(site.url(), check="external")
    assert sorted(other.urls(*other.requested)) == sorted(set(other.urls(*targets)) - answered)
    assert site.requested == ["/", PROBE]
    assert audit_of(cli).exit_code() == 0


def test_a_crawl_that_was_told_to_stop_checks_nothing(cli, serve):
    site, other, _ = slow_links(serve)
    cli.crawl(site.url(), check="external", stop_after=0, sitemaps=False)
    audit = audit_of(cli)
    assert (other.log, audit.unchecked, audit.exit_code()) == ([], 60, 2)


def test_closing_the_spider_leaves_the_other_checks_untested(cli, serve):
    site, other, _ = slow_links(serve)
    cli.crawl(site.url(), check="external", CLOSESPIDER_PAGECOUNT=10)
    audit = audit_of(cli)
    assert (audit.findings, audit.exit_code()) == ([], 2)
    assert 0 < audit.unchecked == 60 - len(other.log)


def test_an_intranet_s_answers_do_not_show_that_unknown_hosts_are_gone(serve, tmp_path, monkeypatch):
    look_up = socket.getaddrinfo

    def knows_only_the_intranet(host, *args, **kwargs):
        if host not in ("wiki.test", "127.0.0.1"):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return look_up("127.0.0.1", *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", knows_only_the_intranet)
    wiki = serve({"/": html()})
    site = serve({"/": html(f"http://wiki.test:{wiki.port}/", "https://far.test/")})
    Crawler(root_url=site.url(), output=tmp_path, check="external").run()
    with open_crawl(tmp_path) as crawl:
        kinds = [each.kind for each in audit(crawl).findings if each.url == "https://far.test/"]
    assert (wiki.requested, kinds) == (["/"], ["unverified"])
