"""Responses that break RFC 9112. Chromium shows those that are read here, and refuses those that fail."""

import asyncio
import gzip
import time
from contextlib import suppress

import pytest
from scrapy.exceptions import DownloadFailedError, ResponseDataLossError

from tests.fetch.fetching import fetch, fetch_all, is_retried, raw, request, with_handler
from tests.sites import Raw, html

LENGTH = b"Content-Length: 8\r\n"
CHUNKED = b"Transfer-Encoding: chunked\r\n"
CHUNKS = b"3\r\n<p>\r\n5\r\nhello\r\n0\r\n\r\n"

SHOWN = {
    "very many headers": raw(b"".join(b"X-%d: a\r\n" % n for n in range(500))),
    "space in a name": raw(b"X Y: 1\r\n"),
    "non-ASCII name": raw(b"Caf\xe9: 1\r\n"),
    "no colon": raw(b"junk\r\n" + LENGTH),
    "no name": raw(b": x\r\n"),
    "bare CR": raw(b"X: a\rb\r\n"),
    "bare LF": Raw(raw(LENGTH).chunks.replace(b"\r", b"")),
    "indented first header": raw(status=b"HTTP/1.1 200 OK\r\n X: 1"),
    "repeated length": raw(LENGTH + LENGTH),
    "list of equal lengths": raw(b"Content-Length: 8, 8\r\n"),
    "length in words": raw(b"Content-Length: eight\r\n"),
    "negative length": raw(b"Content-Length: -1\r\n"),
    "absurd length": raw(b"Content-Length: " + b"9" * 5000 + b"\r\n"),
    "garbage after the length": raw(LENGTH, b"<p>hello and more"),
    "no reason": raw(status=b"HTTP/1.1 200"),
    "non-ASCII reason": raw(status=b"HTTP/1.1 200 Tr\xe8s bien"),
    "no status": raw(status=b"HTTP/1.1"),
    "lower-case protocol": raw(status=b"http/1.1 200 OK"),
    "spaces in the status line": raw(status=b"HTTP/1.1  200  OK"),
    "version 2": raw(status=b"HTTP/2 200"),
    "version 1.0": raw(status=b"HTTP/1.0 200 OK"),
    "version 1.0 has no chunks": raw(CHUNKED, status=b"HTTP/1.0 200 OK"),
    "blank line first": raw(status=b"\r\nHTTP/1.1 200 OK"),
    "interim answers": raw(status=b"HTTP/1.1 100 Go\r\n\r\nHTTP/1.1 103 Hi\r\nX: 1\r\n\r\nHTTP/1.1 200 OK"),
    "chunks beat a length": raw(b"Content-Length: 3\r\n" + CHUNKED, CHUNKS),
    "chunked twice": raw(CHUNKED + CHUNKED, CHUNKS),
    "identity transfer": raw(b"Transfer-Encoding: identity\r\n" + LENGTH),
    "chunks with bare LF": raw(CHUNKED, CHUNKS.replace(b"\r", b"")),
    "padded chunk size": raw(CHUNKED, CHUNKS.replace(b"5", b"0005  ")),
    "broken chunk extension": raw(CHUNKED, CHUNKS.replace(b"5", b'5;a="b c')),
    "broken trailer": raw(CHUNKED, CHUNKS[:-2] + b"no trailer\r\n\r\n"),
    "garbage after the chunks": raw(CHUNKED, CHUNKS + b"junk"),
}


@pytest.mark.parametrize("answer", SHOWN.values(), ids=SHOWN)
def test_a_sloppy_response_is_read(serve, answer):
    response = fetch(serve({"/": answer}).url())
    assert (response.status, response.body) == (200, b"<p>hello")
    assert response.headers["content-type"] == b"text/html"


@pytest.mark.parametrize("form", ["interim answers", "chunks with bare LF", "garbage after the length"])
def test_a_response_may_arrive_a_byte_at_a_time(serve, form):
    def trickle():
        for byte in SHOWN[form].chunks:
            time.sleep(0.001)
            yield bytes([byte])

    assert fetch(serve({"/": lambda asked: Raw(trickle())}).url()).body == b"<p>hello"


@pytest.mark.parametrize(
    ("lines", "values"),
    [
        (b"X: caf\xe9", [b"caf\xe9"]),
        (b"X: caf\xc3\xa9", [b"caf\xc3\xa9"]),
        (b"X: a\x01\x0b\x7fb", [b"a\x01\x0b\x7fb"]),
        (b"X : \ta: b ", [b"a: b"]),
        (b"X: a\r\n b\r\n\tc", [b"a b c"]),
        (b"X:", [b""]),
        (b"x: 1\r\nY: 2\r\nX: 3", [b"1", b"3"]),
        pytest.param(b"X: " + b"a" * 200_000, [b"a" * 200_000], id="200 kB"),
    ],
)
def test_header_values_are_the_bytes_sent(serve, lines, values):
    assert fetch(serve({"/": raw(lines + b"\r\n")}).url()).headers.getlist("X") == values


REFUSED = {
    "connection closed without an answer": Raw(b"HTTP/1.1 200 OK\r\nContent-Ty"),
    "the answer is not HTTP": Raw(b"SSH-2.0-OpenSSH_9.2\r\n"),
    "only interim": Raw(b"HTTP/1.1 100 Continue\r\n\r\n" * 1000),
    "headers hold a NUL byte": raw(b"X: a\0b\r\n"),
    "Content-Length headers disagree": raw(LENGTH + b"Content-Length: 9\r\n"),
    "headers are over 256 KiB": raw(b"X: a\r\n" * 50_000),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_an_unreadable_head_fails_with_its_reason(serve, reason):
    with pytest.raises(DownloadFailedError, match=reason):
        fetch(serve({"/": REFUSED[reason]}).url())


@pytest.mark.parametrize(
    "answer",
    [
        raw(b"Content-Length: 500\r\n"),
        Raw(raw(CHUNKED, CHUNKS[:-5]).chunks.replace(b"text/html", b"application/pdf")),
        raw(CHUNKED, b"ff\r\n<p>"),
        raw(CHUNKED, b"zz\r\n<p>"),
        raw(CHUNKED, b"-3\r\n<p>"),
        raw(CHUNKED, b"1\r\n<p>\r\n0\r\n\r\n"),
        raw(CHUNKED, b"<p>" * 10_000),
    ],
)
def test_a_body_that_breaks_off_is_worth_a_retry(serve, answer):
    with pytest.raises(ResponseDataLossError, match="body was cut short") as caught:
        fetch(serve({"/": answer}).url())
    assert is_retried(caught.value)


def test_a_body_that_breaks_off_is_kept_when_data_loss_is_allowed(serve):
    def pausing():
        yield raw(b"Content-Length: 500\r\n").chunks
        time.sleep(0.2)

    response = fetch(serve({"/": Raw(pausing())}).url(), DOWNLOAD_FAIL_ON_DATALOSS=False)
    assert (response.body, response.flags) == (b"<p>hello", ["dataloss"])


def test_garbage_after_a_body_does_not_reach_the_next_response(serve):
    site = serve({"/": html(text="long", headers={"Content-Length": 9}), "/next": html(text="next")})
    first, second = fetch_all(*site.urls("/", "/next"))
    assert first.body == b"<!doctype"
    assert second.css("p::text").get() == "next"


def test_a_kept_alive_connection_that_the_server_closes_costs_no_failure(serve):
    answers = iter([Raw(b""), html(text="again")])
    site = serve({"/": html(), "/next": lambda asked: next(answers)})
    assert fetch_all(*site.urls("/", "/next"))[1].css("p::text").get() == "again"


def test_a_server_that_closes_every_connection_unannounced_costs_no_failure(serve):
    site = serve({"/": raw(LENGTH)})

    async def use(handler):
        async def visit():
            return [(await handler.download_request(request(site.url()))).body for _ in range(20)]

        return await asyncio.gather(*(visit() for _ in range(10)))

    assert with_handler(use) == [[b"<p>hello"] * 20] * 10


def test_a_new_connection_that_the_server_closes_is_not_tried_again(serve):
    site = serve({"/": Raw(b"")})
    with pytest.raises(DownloadFailedError, match="closed without an answer"):
        fetch(site.url())
    assert site.requested == ["/"]


def test_a_site_whose_every_answer_is_sloppy_is_seldom_asked_twice(serve):
    site = serve({...: SHOWN["no colon"]})
    fetch_all(*[site.url(f"/{n}") for n in range(10)])
    assert site.requested == ["/0", *(f"/{n}" for n in range(10))]


@pytest.mark.parametrize("answer", [SHOWN["no colon"], Raw(b"")])
def test_a_post_is_never_sent_twice(serve, answer):
    site = serve({"/": html(), "/form": answer})
    with suppress(DownloadFailedError):
        fetch_all(site.url(), request(site.url("/form"), method="POST", body="a" * 3_000_000))
    assert site.requested == ["/", "/form"]


def test_a_sloppy_answer_is_read_through_a_proxy(serve):
    proxy = serve({...: SHOWN["no colon"]})
    assert fetch(request("http://127.0.0.2:1/a", {"proxy": proxy.origin})).body == b"<p>hello"
    assert set(proxy.requested) == {"http://127.0.0.2:1/a"}


def unfinished(body, fields=b"", end=b"\r\n"):
    return raw(CHUNKED + fields, b"%x\r\n%b%b" % (len(body), body, end))


@pytest.mark.parametrize("is_tls", [False, True])
@pytest.mark.parametrize("end", [b"", b"\r\n", b"\r\n0", b"\r\n0\r\n"])
@pytest.mark.parametrize("is_packed", [False, True])
def test_a_page_that_lacks_only_its_last_chunk_is_whole(serve, certified, is_packed, end, is_tls):
    page = b"<html><p>hello</HTML>\n<!-- 3 ms -->\n"
    packing = (gzip.compress(page), b"Content-Encoding: gzip\r\n") if is_packed else (page, b"")
    site = serve({"/": unfinished(*packing, end)}, tls=certified("127.0.0.1") if is_tls else None)
    response = fetch(site.url())
    assert (response.body, response.flags) == (page, [])


def test_a_page_without_a_closing_tag_is_kept_once_it_has_ended_twice_at_the_same_chunk(serve):
    growing = iter([b"<p>he", b"<p>hel"])
    site = serve({"/same": unfinished(b"<p>hello"), "/cut": lambda asked: unfinished(next(growing))})
    response = fetch(site.url("/same"))
    assert (response.body, response.flags) == (b"<p>hello", ["dataloss"])
    with pytest.raises(ResponseDataLossError):
        fetch(site.url("/cut"))
