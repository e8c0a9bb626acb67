import asyncio
import socket
import time

import pytest
from scrapy.exceptions import (
    CannotResolveHostError,
    DownloadConnectionRefusedError,
    DownloadTimeoutError,
)
from scrapy.http import HtmlResponse, JsonResponse, Response, TextResponse, XmlResponse

from tests.fetch.fetching import fetch, fetch_all, is_retried, raw, request, with_handler
from tests.sites import Answer, Raw, html, moved
from webcrawler.errors import FetchError
from webcrawler.fetch.guard import AddressGuard


def dripping(start):
    def chunks():
        yield start
        while True:
            time.sleep(0.02)
            yield b"x"

    return Raw(chunks())


async def echo_server(connections, host="127.0.0.1"):
    """Answers each request with its own bytes, and lists the connections that are open."""

    async def answer(reader, writer):
        connections.append(writer)
        while asked := await reader.read(65536):
            writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(asked), asked))
        connections.remove(writer)
        writer.close()

    server = await asyncio.start_server(answer, host, 0)
    return server, server.sockets[0].getsockname()[1]


@pytest.mark.parametrize(
    "target", ["/a%2Fb%23c%25", "/%7e?x=%2f", "/q?b=2&a=1", "/q?", "/x//y", "//y", "/%zz?[|]^{}", "/a;b=c??"]
)
def test_the_target_goes_on_the_wire_as_written(serve, target):
    site = serve({...: html()})
    assert fetch(site.url(target)).url == site.url(target)
    assert site.requested == [target]


def test_a_route_stays_in_the_url_and_off_the_wire(serve):
    site = serve({...: html()})
    assert fetch(site.url("/app#/a?b")).url == site.url("/app#/a?b")
    assert site.requested == ["/app"]


def test_a_url_without_a_path_asks_for_the_root(serve):
    site = serve({...: html()})
    fetch_all(site.origin, site.origin + "?a")
    assert site.requested == ["/", "/?a"]


def test_the_headers_go_out_as_the_request_has_them(serve):
    site = serve({"/": html()})
    own = {"accept-language": "de", "X-Gone": None, "X-Two": ["1", "2"], "Cookie": "a=é"}
    fetch(request(site.url(), headers=own | {"Accept": "text/html", "X-Empty": ""}))
    assert sorted(site.log[0].headers.items()) == [
        ("Accept", "text/html"),
        ("Cookie", "a=é".encode().decode("latin-1")),
        ("Host", f"127.0.0.1:{site.port}"),
        ("X-Empty", ""),
        ("X-Two", "1"),
        ("X-Two", "2"),
        ("accept-language", "de"),
    ]


def test_a_header_with_a_line_break_is_not_sent_or_quoted(serve):
    site = serve({"/": html()})
    with pytest.raises(FetchError) as caught:
        fetch(request(site.url(), headers={"X-Key": "s3cret\r\nX: y"}))
    assert "s3cret" not in str(caught.value)
    assert not is_retried(caught.value)
    assert site.log == []


def test_redirects_are_not_followed_and_cookies_not_kept(serve):
    site = serve({"/": moved("/next", Set_Cookie="a=1"), "/other": html()})
    first, _ = fetch_all(*site.urls("/", "/other"))
    assert (first.status, first.headers["Location"], first.headers["Set-Cookie"]) == (302, b"/next", b"a=1")
    assert [(asked.target, asked.headers["Cookie"]) for asked in site.log] == [("/", None), ("/other", None)]


@pytest.mark.parametrize("fault", [b"Content-Length: 500\r\n", b"Content-Encoding: gzip\r\n", b""])
def test_a_redirect_counts_whatever_its_body(serve, fault):
    answer = raw(b"Location: /next\r\n" + fault, status=b"HTTP/1.1 301 Moved")
    assert fetch(serve({"/": answer if fault else dripping(answer.chunks)}).url()).status == 301


@pytest.mark.parametrize("framing", [{"Content-Length": 10**12}, {"Transfer-Encoding": "chunked"}])
def test_head_and_304_have_no_body_whatever_they_declare(serve, framing):
    headers = {"Content-Encoding": "gzip", **framing}
    site = serve({"/": html(headers=headers), "/same": html(status=304, headers=headers), "/next": html()})
    responses = fetch_all(request(site.url(), method="HEAD"), *site.urls("/same", "/next"))
    assert [(r.status, bool(r.body), r.flags) for r in responses] == [
        (200, False, []),
        (304, False, []),
        (200, True, []),
    ]


def test_a_post_sends_its_body_and_invents_no_type():
    async def use(handler):
        server, port = await echo_server([])
        async with server:
            return await handler.download_request(
                request(f"http://127.0.0.1:{port}/", method="POST", body="a=1")
            )

    sent = with_handler(use).body
    assert sent.startswith(b"POST / ")
    assert sent.endswith(b"\r\n\r\na=1")
    assert b"Content-Type" not in sent


def test_an_ipv6_address_is_reached():
    async def use(handler):
        try:
            server, port = await echo_server([], "::1")
        except OSError:
            pytest.skip("this machine has no IPv6 loopback")
        async with server:
            return await handler.download_request(request(f"http://[::1]:{port}/"))

    assert b"Host: [::1]:" in with_handler(use, AddressGuard(["[::1]"])).body


def test_connections_are_reused_and_the_longest_idle_is_closed():
    async def use(handler):
        connections = [[], [], []]
        servers = [await echo_server(each) for each in connections]
        for number in (0, 1, 0, 0, 2, 2):
            await handler.download_request(request(f"http://127.0.0.1:{servers[number][1]}/"))
            await asyncio.sleep(0.02)  # libcurl counts idleness in milliseconds
        for server, _ in servers:
            server.close()
        return [len(each) for each in connections]

    assert with_handler(use, CONCURRENT_CONNECTIONS_PER_HANDLER=2) == [1, 0, 1]


@pytest.mark.parametrize(
    ("content_type", "body", "kind"),
    [
        ("TEXT/HTML", "x", HtmlResponse),
        ("application/xhtml+xml", "x", HtmlResponse),
        (None, "<!DOCTYPE html>", HtmlResponse),
        (None, "words", TextResponse),
        ("text/css", "x", TextResponse),
        ("application/rss+xml", "x", XmlResponse),
        ("application/json", "{}", JsonResponse),
        ("image/png", "<html>", Response),
        (None, "", Response),
    ],
)
def test_the_response_class_fits_the_media_type(serve, content_type, body, kind):
    assert type(fetch(serve({"/": Answer(body, content_type=content_type)}).url())) is kind


def test_latency_is_recorded(serve):
    asking = request(serve({"/": html(delay=0.05)}).url())
    fetch(asking)
    assert asking.meta["download_latency"] >= 0.05


@pytest.mark.parametrize(
    ("start", "message"),
    [(b"HTTP/1.1 200 OK\r\nX: ", "no answer within 0.3 s"), (raw().chunks, "body not complete within 0.3 s")],
)
def test_the_timeout_covers_the_whole_download(serve, start, message):
    site = serve({"/": lambda asked: dripping(start)})
    with pytest.raises(DownloadTimeoutError, match=message):
        fetch(site.url(), DOWNLOAD_TIMEOUT=0.3)
    with pytest.raises(DownloadTimeoutError, match=message):
        fetch(request(site.url(), {"download_timeout": 0.3}))


def test_a_closed_port_is_a_refused_connection(dead_url):
    with pytest.raises(DownloadConnectionRefusedError, match=r"^connection refused$"):
        fetch(dead_url)


def test_a_closed_port_of_a_host_with_two_addresses_is_a_refused_connection():
    with socket.socket() as bound, pytest.raises(DownloadConnectionRefusedError):
        bound.bind(("127.0.0.1", 0))
        fetch(f"http://localhost:{bound.getsockname()[1]}/", guard=AddressGuard(["localhost"]))


def test_an_unknown_host_is_not_found(monkeypatch):
    def not_found(*args, **kwargs):
        raise socket.gaierror(socket.EAI_NONAME, "unknown")

    monkeypatch.setattr(socket, "getaddrinfo", not_found)
    with pytest.raises(CannotResolveHostError, match=r"^host name not found$"):
        fetch("http://gone.test/", guard=AddressGuard(["gone.test"]))
