import asyncio
import socket
from types import SimpleNamespace

import pytest
from scrapy.downloadermiddlewares.httpproxy import HttpProxyMiddleware
from scrapy.exceptions import DownloadFailedError, NotConfigured
from scrapy.http import Response
from scrapy.settings import Settings

from tests.fetch.fetching import fetch, raw, request, with_handler
from tests.sites import html
from webcrawler.errors import CrawlError, ErrorCode, FetchError
from webcrawler.handlers.errors import fetch_error
from webcrawler.middlewares.proxies import ProxyRotationMiddleware, read_proxies

CREDENTIALS = "Basic bWU6czNjcmV0"


def rotation(proxies):
    return ProxyRotationMiddleware.from_crawler(SimpleNamespace(settings=Settings({"PROXIES": proxies})))


@pytest.fixture(autouse=True)
def no_dns(monkeypatch):
    """The guard would look up the names that only the proxy knows."""
    monkeypatch.setattr(socket, "getaddrinfo", lambda *args, **options: [])


def routed(middleware, asking):
    middleware.process_request(asking)
    HttpProxyMiddleware().process_request(asking)
    return asking


def proxied(url, proxy, user="me"):
    return routed(rotation([proxy.replace("//", f"//{user}:s3cret@")]), request(url))


@pytest.mark.parametrize("proxies", ["http://a:1, b:2,", ["http://a:1", "http://b:2"]])
def test_proxies_are_used_in_turn(proxies):
    middleware = rotation(proxies)
    used = [routed(middleware, request("http://site.test/")).meta["proxy"] for _ in range(3)]
    assert used == ["http://a:1", "http://b:2", "http://a:1"]


def test_a_retry_takes_the_next_proxy_and_leaves_the_password_behind():
    middleware = rotation("http://me:s3cret@a:1,http://b:2")
    first = routed(middleware, request("http://site.test/"))
    routed(middleware, request("http://site.test/other"))
    retry = routed(middleware, first.copy())
    assert first.headers["Proxy-Authorization"] == CREDENTIALS.encode()
    assert (retry.meta["proxy"], retry.headers.get("Proxy-Authorization")) == ("http://b:2", None)


@pytest.mark.parametrize("own", ["http://own:1", None])
def test_the_proxy_that_a_request_names_stands(own):
    assert routed(rotation("a:1"), request("http://site.test/", {"proxy": own})).meta["proxy"] == own


@pytest.mark.parametrize("proxies", [None, "", " , ", []])
def test_no_proxies_means_no_middleware(proxies):
    with pytest.raises(NotConfigured):
        rotation(proxies)


@pytest.mark.parametrize(
    "bad", ["socks5://me:s3cret@a:1", "http://me:s3cret", "http://me:s3cret@", "me:s3cret@[a", "a:1/s3cret"]
)
def test_a_bad_proxy_is_named_without_its_password(bad):
    with pytest.raises(CrawlError, match="PROXIES: entry 2") as caught:
        read_proxies(Settings({"PROXIES": ["http://a:1", bad]}))
    assert "s3cret" not in str(caught.value)


def test_a_plain_request_goes_to_the_proxy_whole(serve):
    proxy = serve({...: html()})
    fetch(proxied("http://site.test/%7e?x=%2f#/route", proxy.origin))
    (asked,) = proxy.log
    assert asked.target == "http://site.test/%7e?x=%2f"
    assert (asked.headers["Host"], asked.headers["Proxy-Authorization"]) == ("site.test", CREDENTIALS)


def test_a_proxy_without_a_scheme_is_an_http_proxy(serve):
    proxy = serve({...: html()})
    fetch(routed(rotation("unused:1"), request("http://site.test/", {"proxy": f"127.0.0.1:{proxy.port}"})))
    assert proxy.requested == ["http://site.test/"]


def test_a_socks_proxy_is_refused_and_not_bypassed(serve, dead_url):
    site = serve({"/": html()})
    with pytest.raises(FetchError, match="only http and https proxies"):
        fetch(request(site.url(), {"proxy": dead_url.replace("http", "socks5")}))
    assert site.log == []


def test_a_site_never_sees_credentials_meant_for_a_proxy(serve):
    site = serve({"/": html()})
    fetch(request(site.url(), headers={"Proxy-Authorization": CREDENTIALS}))
    assert "Proxy-Authorization" not in site.log[0].headers


def through_tunnel(site, status, users=("me", "me")):
    """Fetch https://site.test/ through a proxy that leads to `site`. Returns what the proxy was asked."""
    asked = []

    async def relay(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)
        writer.close()

    async def tunnel(reader, writer):
        asked.append((await reader.readuntil(b"\r\n\r\n")).decode())
        writer.write(b"HTTP/1.1 %d Whatever\r\n\r\n" % status)
        site_reader, site_writer = await asyncio.open_connection("127.0.0.1", site.port)
        await asyncio.gather(relay(reader, site_writer), relay(site_reader, writer))

    async def use(handler):
        async with await asyncio.start_server(tunnel, "127.0.0.1", 0) as server:
            proxy = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            for target, user in zip(("/a?", "/b"), users, strict=True):
                await handler.download_request(proxied(f"https://site.test{target}", proxy, user))

    with_handler(use)
    return asked


def test_https_goes_through_one_tunnel_that_alone_gets_the_credentials(serve, certified):
    site = serve({...: html()}, tls=certified("site.test"))
    (connect,) = through_tunnel(site, 200)
    assert connect.startswith("CONNECT site.test:443 ")
    assert f"Proxy-Authorization: {CREDENTIALS}" in connect
    assert site.requested == ["/a?", "/b"]
    assert not any("Proxy-Authorization" in asked.headers for asked in site.log)


def test_each_user_of_a_proxy_has_a_tunnel_of_their_own(serve, certified):
    site = serve({...: html()}, tls=certified("site.test"))
    assert len(set(through_tunnel(site, 200, ("me", "you")))) == 2


def test_a_sloppy_answer_is_read_through_a_tunnel(serve, certified):
    site = serve({...: raw(b"no colon\r\n")}, tls=certified("site.test"))
    assert all(CREDENTIALS in connect for connect in through_tunnel(site, 200))
    assert site.requested == ["/a?", "/a?", "/b"]


def test_a_refused_tunnel_blames_the_proxy(serve):
    with pytest.raises(DownloadFailedError, match="the proxy refused the tunnel with status 407"):
        through_tunnel(serve({}), 407)


def test_a_proxys_407_is_never_the_sites_answer(serve):
    refusing = serve({...: html(status=407)})
    asking = proxied("http://site.test/", refusing.origin)
    with pytest.raises(DownloadFailedError) as by_our_handler:
        fetch(asking)
    with pytest.raises(DownloadFailedError) as after_another:
        rotation("a:1").process_response(asking, Response(asking.url, status=407))
    assert {fetch_error(each.value).code for each in (by_our_handler, after_another)} == {ErrorCode.PROXY}
    assert fetch(refusing.url()).status == 407


def test_a_dead_proxy_is_not_taken_for_a_dead_site(dead_url):
    with pytest.raises(DownloadFailedError, match=r"^no connection through the proxy: connection refused$"):
        fetch(proxied("http://site.test/", dead_url))
