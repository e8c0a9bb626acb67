"""The crawl's rules hold for the requests that pages make in the browser."""

import json
import socket
from itertools import pairwise

import pytest

from tests.browser.apps import app, asked_for, javascript, loading
from tests.sites import Answer, html, moved, text

pytestmark = pytest.mark.usefixtures("chromium")


def fetching(*calls):
    """An app that makes these calls, each a URL or the arguments of `fetch`, and then shows its cookies."""
    arguments = [[call] if isinstance(call, str) else call for call in calls]
    return app(f"""document.cookie = "theme=dark";
        Promise.allSettled({json.dumps(arguments)}.map(call => fetch(...call)))
            .then(() => {{ root.textContent = "done " + document.cookie }})""")


def test_credentials_robots_and_sign_out_links_are_heeded(serve, cli):
    other = serve({"/robots.txt": text("User-agent: *\nDisallow: /closed"), ...: text("")})
    start = fetching(
        *("/api", "/private", "/to-private", "/logout", "/away", other.url("/direct"), other.url("/closed")),
        ["/query", {"method": "POST", "body": "{tea}", "headers": {"X-App": "1"}}],
        ["/thing", {"method": "DELETE"}],
    )
    start.body += '<iframe src="/private/frame"></iframe>'
    start.headers = {"Set-Cookie": ["csrf=visible", "renewed=hidden; HttpOnly"]}
    site = serve(
        {
            "/robots.txt": text("User-agent: *\nDisallow: /private"),
            "/": start,
            "/to-private": moved("/private/too"),
            "/away": moved(other.url("/redirected")),
            ...: text(""),
        }
    )
    headers = json.dumps({"Cookie": "session=s3cret", "X-Key": "s3cret"})
    crawl = cli.crawl(site.url(), headers=headers, keywords="done,visible,hidden", LOG_LEVEL="DEBUG")

    assert crawl.pages[site.url()]["keywords"] == {"done": 1, "visible": 1}
    assert sorted(site.requested) == ["/", "/api", "/away", "/query", "/to-private"]
    [query] = asked_for(site, "/query")
    assert query.method == "POST"
    assert [query.headers[name] for name in ("X-Key", "X-App", "Content-Length")] == ["s3cret", "1", "5"]
    cookies = set(query.headers["Cookie"].split("; "))
    assert cookies == {"session=s3cret", "csrf=visible", "renewed=hidden", "theme=dark"}
    assert sorted(other.requested) == ["/direct", "/redirected"]
    assert not [asked for asked in other.log if asked.headers["Cookie"] or asked.headers["X-Key"]]
    assert {asked.headers["User-Agent"] for asked in site.log} == {"webcrawler/1.0"}
    assert [path for path in cli.folder.rglob("*") if path.is_file() and b"s3cret" in path.read_bytes()] == []
    assert "robots.txt forbade 3 requests" in crawl.stderr


def test_a_public_page_reaches_nothing_private_by_any_means(serve, cli):
    with socket.create_server(("127.0.0.2", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.2", 0))
        inside = f"127.0.0.2:{tcp.getsockname()[1]}"
        script = f"""
            const attempts = [
                () => fetch("http://{inside}/"), () => fetch("/bounce"), () => new WebSocket("ws://{inside}/"),
                () => navigator.sendBeacon("http://{inside}/"), () => new EventSource("http://{inside}/"),
                () => new Worker("/worker.js"), () => navigator.serviceWorker.register("/worker.js"),
                () => {{
                    const urls = "stun:127.0.0.2:{udp.getsockname()[1]}";
                    const peer = new RTCPeerConnection({{iceServers: [{{urls}}]}});
                    peer.createDataChannel("");
                    return peer.setLocalDescription();
                }},
            ];
            Promise.allSettled(attempts.map(async attempt => attempt())).then(() => root.append("done"))"""
        hints = "".join(f'<link rel="{rel}" href="http://{inside}/">' for rel in ("preconnect", "prefetch"))
        # Too long a label for any DNS server to be asked. It counts as public, and only the proxy knows it.
        public = f"http://{'a' * 64}.test"
        proxy = serve(
            {
                f"{public}/": app(script, head=hints),
                f"{public}/bounce": moved(f"http://{inside}/"),
                f"{public}/worker.js": javascript(
                    f'fetch("http://{inside}/"); new WebSocket("ws://{inside}/")'
                ),
            }
        )
        pages = cli.crawl(public, keywords="done", PROXIES=proxy.origin, ROBOTSTXT_OBEY=False).pages
        assert pages[f"{public}/"]["keywords"] == {"done": 1}
        assert {f"{public}/bounce", f"{public}/worker.js"} <= set(proxy.requested)
        assert all(asked.target.startswith(public) for asked in proxy.log)
        for listener, receive in (tcp, tcp.accept), (udp, lambda: udp.recv(1)):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                receive()


def test_a_hosts_pace_holds_and_does_not_use_up_the_pages_time(serve, cli):
    refusals = [Answer(status=429, headers={"Retry-After": "5"})]
    site = serve(
        {
            "/robots.txt": text("User-agent: *\nCrawl-delay: 0.5"),
            "/": loading("/data", head='<script src="/a.js"></script><script src="/b.js"></script>'),
            "/data": lambda asked: refusals.pop() if refusals else text("oolong"),
            ...: javascript(""),
        }
    )
    pages = cli.crawl(
        site.url(), keywords="oolong", sitemaps=False, DOWNLOAD_TIMEOUT=2, CONCURRENT_REQUESTS=1
    ).pages
    assert pages[site.url()]["keywords"] == {"oolong": 1}
    refused, served = asked_for(site, "/data")
    assert served.at - refused.at >= 5
    assert min(later.at - earlier.at for earlier, later in pairwise(site.log[1:])) > 0.25


def test_another_sites_page_cannot_borrow_the_sign_in(serve, cli):
    site = serve({"/secret": text("oolong")})
    stranger = serve({"/": fetching(site.url("/secret"))}, "127.0.0.2")
    site.routes["/"] = html(stranger.url())
    pages = cli.crawl(site.url(), hosts="127.0.0.1,127.0.0.2", headers='{"X-Key": "s3cret"}').pages
    assert pages[stranger.url()]["rendered"]
    assert site.requested == ["/"]
