"""Signed-in crawls: who gets the credentials, and how the session stays alive."""

import json
from base64 import b64encode

import pytest

from tests.sites import Answer, html, moved
from tests.skips import skipped

HEADERS = json.dumps({"X-Key": "s3cret-key", "cookie": "sid=s3cret-1"})
TOKEN = b64encode(b"s3cret-me:s3cret-pw").decode()


def files_with_secrets(cli):
    files = [path for path in cli.folder.rglob("*") if path.is_file()]
    return [path.name for path in files if any(s.encode() in path.read_bytes() for s in ("s3cret", TOKEN))]


def has_secrets(asked):
    return "s3cret" in str(asked.headers) + asked.target or "Authorization" in asked.headers


@pytest.mark.parametrize(
    ("userinfo", "settings"),
    [
        ("s3cret-me:s3cret-pw@", {"VISIT_LOG": "requests"}),
        ("", {"HTTPAUTH_USER": "s3cret-me", "HTTPAUTH_PASS": "s3cret-pw"}),
    ],
)
def test_credentials_reach_no_other_host_or_port_and_no_file_or_log(serve, cli, userinfo, settings):
    other_host, other_port = serve({...: html()}, "127.0.0.2"), serve({...: html()})
    site = serve({"/away": moved(other_host.url("/in")), "/aside": moved(other_port.url("/in"))})
    with_password = other_host.url("/own").replace("//", "//you:s3cret@")
    site.routes["/"] = html(
        *("/away", "/aside", "/gone", other_host.url(), other_port.url(), with_password),
        headers={"Set-Cookie": "sid=s3cret-2"},
    )
    root = site.url().replace("//", f"//{userinfo}")
    cli.crawl(root, headers=HEADERS, hosts="127.0.0.1,127.0.0.2", LOG_LEVEL="DEBUG", **settings)
    assert {(asked.headers["Authorization"], asked.headers["X-Key"]) for asked in site.log} == {
        (f"Basic {TOKEN}", "s3cret-key")
    }
    assert (len(other_host.requested), len(other_port.requested)) == (3, 2)
    assert not any(map(has_secrets, other_host.log + other_port.log))
    assert files_with_secrets(cli) == []


def test_a_start_url_that_redirects_to_http_takes_no_credentials_along(serve, cli, certified):
    plain = serve({"/": html("/a")})
    secure = serve({"/": moved(plain.url(), Set_Cookie="sid=s3cret-2")}, tls=certified("127.0.0.1"))
    trust = {"SSL_CERT_FILE": str(cli.folder / "authority.pem")}
    cli.crawl(secure.url().replace("//", "//me:s3cret@"), headers=HEADERS, env=trust)
    assert plain.requested == ["/", "/a"]
    assert all(map(has_secrets, secure.log))
    assert not any(map(has_secrets, plain.log))


def test_a_failed_crawl_does_not_repeat_the_password(cli, dead_url):
    root = dead_url.replace("//", "//me:s3cret@")
    run = cli.start_crawl(env={"ROOT_URL": root}, headers=HEADERS, RETRY_TIMES=0, LOG_LEVEL="DEBUG")
    assert dead_url in run.failure()
    assert files_with_secrets(cli) == []


def test_the_site_renews_a_seeded_cookie_and_no_sign_out_link_is_followed(serve, cli):
    ways_out = {
        "/Account/LogOff": "<a href=/Account/LogOff>Leave</a>",
        "/a?do=sign_out": "<iframe src=/a?do=sign_out></iframe>",
        "/text": "<a href=/text>go</a><a href=/text><b>Sign</b>&nbsp;out</a>",
        "/image": "<a href=/image><img alt='Log out'></a>",
        "/icon": "<a href=/icon aria-label='Log out'><i>exit_to_app</i></a>",
    }
    home = "".join(ways_out.values()) + "<a href=/first>1</a><a href=/hop>3</a>"
    site = serve(
        {
            "/": Answer(home, headers={"Set-Cookie": "sid=2; HttpOnly"}),
            "/first": Answer("<a href=#>Log out</a><a href=/second>on</a>"),
            "/second": html(),
            "/hop": moved("/logout"),
        }
    )
    cli.crawl(site.url(), headers='{"Cookie": "sid=1; theme=dark"}')
    cookies = {asked.target: asked.headers["Cookie"] for asked in site.log}
    assert (cookies["/"], cookies["/second"]) == ("sid=1; theme=dark", "theme=dark; sid=2")
    assert {*site.urls(*ways_out, "/logout")} <= {
        url for url, why in skipped(cli).items() if why == "signout"
    }
    assert set(site.requested) == {"/", "/first", "/second", "/hop"}


def test_a_queued_link_is_dropped_once_another_page_labels_it_sign_out(serve, cli):
    between = [f"/{n}" for n in range(20)]
    site = serve({"/": html("/menu", *between, "/bye"), "/menu": Answer("<a href=/bye>Log off</a>")})
    cli.crawl(site.url(), headers=HEADERS, CONCURRENT_REQUESTS=1)
    assert skipped(cli) == {site.url("/bye"): "signout"}


def test_without_credentials_a_sign_out_link_is_a_page(serve, cli):
    site = serve({"/": html("/logout")})
    assert site.url("/logout") in cli.crawl(site.url()).pages


def test_links_that_change_something_are_left_alone_unless_asked_for(serve, cli):
    unsafe = (
        "/posts/7/delete",
        "/x?_wpnonce=9f8e",
        "/labelled",
        "/posts/8",
        "/behind/7/delete",
        "/img/7/delete",
    )
    home = """<a href=/posts/7/delete>x</a><a href=/x?_wpnonce=9f8e>x</a><a href=/labelled>x</a>
        <a href=/labelled>Delete</a><a href=/posts/8 data-method=delete>x</a><a href=/hop>x</a>
        <a href=/posts/9 data-method=delete>x</a><a href=/help/how-to-delete-a-post>x</a>
        <img src=/img/7/delete>"""
    routes = {
        "/": Answer(home),
        "/hop": moved("/behind/7/delete"),
        "/help/how-to-delete-a-post": html("/posts/9"),
    }
    site = serve({**routes, ...: html()})
    run = cli.crawl(site.url(), headers=HEADERS, check="assets")
    assert skipped(cli) == dict.fromkeys(site.urls(*unsafe[:-1]), "unsafe")
    assert set(site.requested).isdisjoint(unsafe)
    assert site.url("/posts/9") in run.pages
    assert "5 links would change something. -a unsafe_links=true" in run.stderr
    cli.crawl(site.url(), headers=HEADERS, check="assets", unsafe_links="true")
    assert set(site.requested).issuperset(unsafe)
