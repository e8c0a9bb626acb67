import os
import re
from datetime import UTC, datetime, timedelta

import pytest

from tests.auditing import audit_of, found, titled
from tests.sites import Answer, html, moved, spelled, text

SHELL = Answer('<!doctype html><div id="root"></div><script src="/app.js"></script>')


def sitemap(site, *targets):
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in site.urls(*targets))
    return Answer(f"<urlset>{entries}</urlset>", content_type="application/xml")


def details(cli, site):
    return {each.url.removeprefix(site.origin): each.detail for each in audit_of(cli).findings}


def test_a_link_is_judged_by_where_its_redirects_end(cli, serve):
    site = serve(
        {
            "/": titled("Home", "/a", "/gone", "/old", "/once", "/thrice", "/ping", "/bad", "/mail"),
            "/a": titled("A", "/gone", "/gone"),
            "/old": moved("/gone"),
            "/once": moved("/a"),
            "/thrice": moved("/twice"),
            "/twice": html(head='<meta http-equiv=refresh content="0; url=/once">'),
            "/ping": moved("/pong"),
            "/pong": moved("/ping"),
            "/bad": moved("http://[oops/"),
            "/mail": moved("mailto:us@example.com"),
        }
    )
    cli.crawl(site.url())
    assert list(found(cli, site).items()) == [
        (("broken_link", "/gone"), ["/", "/a"]),
        (("broken_link", "/bad"), ["/"]),
        (("broken_link", "/old"), ["/"]),
        (("redirect_loop", "/ping"), ["/"]),
        (("redirect_chain", "/thrice"), ["/"]),
    ]
    assert details(cli, site)["/old"] == f"redirects to {site.url('/gone')}: answered 404"


def test_the_crawlers_own_limits_break_no_link(cli, serve):
    site = serve(
        {
            "/": titled("Home", "/huge", "/busy", "/locked", "/cdn-cgi/l/email-protection#ab"),
            "/huge": titled("Huge", text="word " * 1000),
            "/busy": Answer(status=429),
            "/locked": Answer(status=403),
        }
    )
    cli.crawl(site.url(), DOWNLOAD_MAXSIZE=2000, RETRY_TIMES=0)
    assert set(found(cli, site)) == {("unverified", "/busy"), ("broken_link", "/locked")}


def test_another_site_that_was_crawled_may_still_turn_robots_away(cli, serve):
    other = serve({"/": Answer(status=403)}, "127.0.0.2")
    site = serve({"/": titled("Home", other.url())})
    cli.crawl(site.url(), hosts="*")
    assert set(found(cli, site)) == {("unverified", other.url())}


def test_anchors_are_looked_for_where_a_browser_would(cli, serve):
    buttons = '<a href="#0" role=button>menu</a> <i id=own></i> <a href="/b#lost" role=button>b</a>'
    working = ("#own", "/b#here", "/moved#here", "/b?utm_source=x#here", "/file#page=2", "/notes#line")
    site = serve(
        {
            "/": titled("Home", *working, "/app#team", "#none", "/moved#own", "/gone#x", text=buttons),
            "/b": titled("B", "/#own", "#lost", text="<p id=here><template><p id=lost></template>"),
            "/moved": moved("/b"),
            "/file": Answer("%PDF-", content_type="application/pdf"),
            "/notes": text("plain"),
            "/app": SHELL,
        }
    )
    cli.crawl(site.url(), render="never")
    assert found(cli, site) == {
        ("broken_link", "/gone"): ["/"],
        ("broken_anchor", "/b#lost"): ["/", "/b"],
        ("broken_anchor", "/#none"): ["/"],
        ("broken_anchor", "/moved#own"): ["/"],
    }
    assert audit_of(cli).unrendered == 1


def test_a_redirects_own_anchor_wins(cli, serve):
    site = serve(
        {
            "/": titled("Home", "/old#gone", "/older#gone", "/refresh#gone", "/top#gone", "/stale#here"),
            "/old": moved("/new#here"),
            "/older": moved("/old#other"),
            "/refresh": html(head='<meta http-equiv=refresh content="0; url=/new#here">'),
            "/top": moved("/new#"),
            "/stale": moved("/new#lost"),
            "/new": titled("New", text="<i id=here></i>"),
        }
    )
    cli.crawl(site.url())
    assert found(cli, site, "broken_anchor") == {"/stale": ["/"]}
    assert details(cli, site)["/stale"] == f"redirects to {site.url('/new')}, which has no anchor “lost”"


def test_a_soft_404_reads_like_the_answer_to_a_url_that_cannot_exist(cli, serve):
    def missing(asked):
        return titled(
            f"Hups: {asked.target}", text=f"<h1>Hups</h1>Sivua {asked.target} emme tunne. Aika {asked.at}."
        )

    def answer(asked):
        folder = asked.target.split("/")[1]
        return {
            "shop": missing(asked),
            "blog": moved("/hupsis"),
            "old": moved("/old/"),
            "my": moved("/login"),
        }.get(folder, Answer(status=404))

    targets = (
        "/shop/tea",
        "/shop/hups",
        "/shop/gone",
        "/blog/post",
        "/blog/gone",
        "/old/page",
        "/old/gone",
        "/home",
    )
    site = serve(
        {
            "/": titled("Home", *targets, "/old/", "/my/orders", "/login"),
            "/shop/tea": titled("Tea"),
            "/shop/hups": titled("Hups", text="<h1>Hups</h1>A blend of ours, with smoke and a little pine."),
            "/blog/post": titled("Post"),
            "/hupsis": titled("Hupsis", text="Täällä ei ole mitään."),
            "/old/page": titled("Page"),
            "/old/": titled("Archive"),
            "/home": moved("/old/"),
            "/login": titled("Who are you?"),
            ...: answer,
        }
    )
    cli.crawl(site.url(), check="assets")
    assert set(found(cli, site, "soft_404")) == {"/shop/gone", "/blog/gone", "/old/gone"}


def test_a_short_page_in_a_large_template_is_no_soft_404(cli, serve):
    def shown(words, *hrefs):
        return titled("Shop", *hrefs, text=f"<h1>Shop</h1><p>{' '.join(map(spelled, range(300)))}<p>{words}")

    site = serve(
        {"/": shown("Hello", "/hours", "/gone"), "/hours": shown("Open daily"), ...: shown("Ei ole")}
    )
    cli.crawl(site.url(), check="external")
    assert set(found(cli, site, "soft_404")) == {"/gone"}


@pytest.mark.parametrize(
    "missing",
    [
        text("Not found"),
        lambda asked: text(f"Ei ole: {asked.target}"),
        Answer(""),
        html(head='<meta http-equiv=refresh content="0; url=/">'),
        titled("Hups", text="<h1>Hups</h1>Täällä ei ole mitään."),
    ],
    ids=["plain", "plain in Finnish", "empty", "refresh", "page"],
)
def test_a_soft_404_of_any_form(cli, serve, missing):
    routes = {"/tea": titled("Tea"), "/notes": text("Boil the water"), "/version": text("1.2")}
    site = serve({"/": titled("Home", *routes, "/gone", "/shop/gone"), **routes, ...: missing})
    cli.crawl(site.url(), check="assets")
    assert set(found(cli, site, "soft_404")) == {"/gone", "/shop/gone"}
    assert "soft_404" not in audit_of(cli).not_tested


@pytest.mark.parametrize("shows_home", [True, False])
def test_an_index_is_a_soft_404_only_where_the_site_has_a_page_for_what_is_missing(cli, serve, shows_home):
    indexes = {"/en", "/docs/start", "/old/index.html"}
    home = titled("Home", *sorted(indexes), "/gone", text="<h1>Tea</h1><img src=/gone.png alt>")
    site = serve({"/": home, ...: home if shows_home else titled("Hups", text="<h1>Hups</h1>Ei ole.")})
    cli.crawl(site.url(), check="assets")
    assert set(found(cli, site, "soft_404")) == {"/gone", "/gone.png", *(() if shows_home else indexes)}


def test_a_refused_probe_leaves_soft_404s_untested(cli, serve):
    site = serve({"/": titled("Home"), ...: Answer(status=403)})
    cli.crawl(site.url(), check="assets")
    assert "a URL that cannot exist answered 403" in audit_of(cli).not_tested["soft_404"]


@pytest.mark.parametrize(
    ("shown", "is_tested"),
    [
        (Answer('<div id="root"><p>Loading, please wait</div><script src="/app.js"></script>'), False),
        (titled("Members", text="<p>Please sign in.<form><input type=email></form>"), True),
    ],
    ids=["an app", "a wall"],
)
def test_what_every_url_shows_first_is_no_soft_404(chromium, cli, serve, shown, is_tested):
    script = Answer("", content_type="text/javascript")
    site = serve({"/": titled("Home", "/orders", "/start"), "/app.js": script, ...: shown})
    cli.crawl(site.url(), check="assets")
    assert not found(cli, site, "soft_404")
    assert ("soft_404" not in audit_of(cli).not_tested) == is_tested


def test_the_case_of_an_escape_makes_no_orphan(cli, serve):
    site = serve({"/": titled("Home", "/thé"), ...: titled("Tea")})
    site.routes["/sitemap.xml"] = sitemap(site, "/", "/th%c3%a9")
    cli.crawl(site.url())
    assert {"/th%c3%a9", "/th%C3%A9"} <= set(site.requested)
    assert not audit_of(cli, kinds=["orphan", "not_in_sitemap"]).findings


def test_a_large_picture_is_one_whatever_its_server_calls_it(cli, serve):
    picture = Answer(bytes(600_000), content_type="application/octet-stream")
    site = serve({"/": titled("Home", text="<img src=/cup.jpg alt>"), "/cup.jpg": picture})
    cli.crawl(site.url(), check="assets")
    assert [each.url for each in audit_of(cli, kinds=["large_image"]).findings] == [site.url("/cup.jpg")]


def test_a_script_that_redirects_to_http_is_mixed_content(cli, serve, certified):
    other = serve({"/a.js": Answer("", content_type="text/javascript")}, "127.0.0.2")
    home = titled("Home", text="<p>Tea<script src=/a.js></script>")
    site = serve({"/": home, "/a.js": moved(other.url("/a.js"))}, tls=certified("127.0.0.1"))
    cli.crawl(site.url(), check="assets", render="never", env={"SSL_CERT_FILE": os.environ["SSL_CERT_FILE"]})
    [finding] = audit_of(cli, kinds=["mixed_content"]).findings
    assert finding.detail == f"loads {other.url('/a.js')}"


def test_a_rendered_page_has_the_anchors_that_its_scripts_make(chromium, cli, serve):
    script = """document.title = "App"; root.innerHTML =
        `<h1 id=team>Team ${location.hash}</h1><a href="#/about">about</a><a href="#team">up</a>`"""
    app = Answer(script, content_type="text/javascript")
    site = serve(
        {"/": titled("Home", "/app#team", "/app#lost", "/app#/about"), "/app": SHELL, "/app.js": app}
    )
    assert site.url("/app#/about") in cli.crawl(site.url()).pages
    assert found(cli, site) == {("broken_anchor", "/app#lost"): ["/"]}


def test_an_href_that_is_no_url_is_invalid_and_other_schemes_are_not(cli, serve):
    hrefs = ("http://", "//a b/", "https://a.com:port/", "mailto:", "tel:+1 23", "javascript:void(0)", "")
    site = serve({"/": titled("Home", *hrefs)})
    cli.crawl(site.url())
    assert found(cli, site) == {("invalid_link", href): ["/"] for href in hrefs[:3]}


def test_an_orphan_is_a_listed_page_that_no_link_leads_to(cli, serve):
    site = serve(
        {
            "/": titled("Home", "/old", "/c?from=home", "/down"),
            "/old": moved("/new"),
            "/new": titled("New"),
            "/older": moved("/new"),
            "/c": titled("C"),
            "/c?from=home": titled("C", head="<link rel=canonical href=/c>"),
            "/alone": titled("Alone", "/alone"),
            "/down": titled("Down"),
        }
    )
    site.routes["/sitemap.xml"] = sitemap(site, "/", "/new", "/older", "/c", "/alone", "/stale")
    cli.crawl(site.url())
    assert found(cli, site) == {("broken_link", "/stale"): [], ("orphan", "/alone"): []}
    assert "could hide" not in details(cli, site)["/alone"]

    site.routes["/down"] = Answer(status=500)
    cli.crawl(site.url(), RETRY_TIMES=0)
    assert details(cli, site)["/alone"].endswith("1 failed page could hide a link")


def test_a_crawl_that_is_cut_short_has_no_orphans_and_no_loops(cli, serve):
    site = serve({"/": titled("Home"), "/a": titled("A"), "/b": moved("/c"), "/c": moved("/b")})
    site.routes["/sitemap.xml"] = sitemap(site, "/a", "/b")
    cli.crawl(site.url(), limit=3)
    audit = audit_of(cli)
    assert (audit.findings, audit.exit_code()) == ([], 2)


def test_duplicates_are_those_that_nothing_settles(cli, serve):
    routes = {
        "/a": titled("A", text="the same words"),
        "/b": titled("B", text="the <b>same</b> words<script>token = 7</script>"),
        "/canonical": titled("A", text="the same words", head="<link rel=canonical href=/a>"),
        "/noindex": titled("A", text="the same words", headers={"X-Robots-Tag": "noindex"}),
        "/cat": titled("Photo", text="A photo <img src=cat.png>"),
        "/dog": titled("Photo", text="A photo <img src=dog.png>"),
        "/blank": titled("Blank", text=" "),
        "/empty": titled("Empty", text=" "),
        "/untitled": html(text="no title"),
        "/plain": text("no title"),
        "/shell": SHELL,
        "/other-shell": SHELL,
    }
    site = serve({"/": titled("Home", *routes), **routes})
    cli.crawl(site.url(), render="never")
    assert found(cli, site) == {
        ("duplicate_content", "/a"): ["/"],
        ("duplicate_content", "/b"): ["/"],
        ("duplicate_title", "/cat"): ["/"],
        ("duplicate_title", "/dog"): ["/"],
        ("missing_title", "/untitled"): ["/"],
    }
    assert details(cli, site)["/cat"] == f"“Photo”, as on {site.url('/dog')}"
    assert {each.kind for each in audit_of(cli, re.compile("/b$|/dog")).findings} == {"missing_title"}


def test_a_trap_is_one_finding_with_the_page_that_leads_into_it(cli, serve):
    site = serve(
        {"/": titled("Home", "/in/"), ...: titled("Deeper", "on/", head="<meta name=robots content=noindex>")}
    )
    cli.crawl(site.url())
    [(url, sources)] = found(cli, site, "trap").items()
    assert sources == [url.removesuffix("on/")]


@pytest.mark.parametrize(("days", "findings"), [(10, 1), (60, 0)])
def test_a_certificate_that_ends_soon(cli, serve, certified, days, findings):
    end = datetime.now(UTC) + timedelta(days=days, hours=1)
    policy = {"Content-Security-Policy": "upgrade-insecure-requests"}
    home = titled("Home", text="<img src=http://127.0.0.2/a.png>", headers=policy)
    site = serve({"/": home}, tls=certified("127.0.0.1", not_after=end))
    cli.crawl(site.url(), env={"SSL_CERT_FILE": os.environ["SSL_CERT_FILE"]})
    audit = audit_of(cli, kinds=["expiring_certificate", "mixed_content"])
    expected = f"the certificate ends on {end:%Y-%m-%d}, 10 days after the crawl"
    assert ([each.detail for each in audit.findings], audit.not_tested) == ([expected] * findings, {})


def test_a_host_that_was_given_up_is_named_with_its_cause(cli, serve, dead_url):
    site = serve({"/": titled("Home", dead_url)})
    cli.crawl(site.url(), hosts="127.0.0.1,127.0.0.9", RETRY_TIMES=0)
    audit = audit_of(cli)
    assert [(each.kind, each.url, each.sources) for each in audit.findings] == [
        ("unverified", dead_url, [site.url()])
    ]
    assert "refused" in audit.findings[0].detail
    assert audit.exit_code() == 2
