import gzip

import pytest
from scrapy.exceptions import DownloadCancelledError

from tests.fetch.fetching import fetch, is_retried, raw, request
from tests.sites import Answer, Raw, text
from webcrawler.meta import PAGE_BODY_ONLY

PAGE = {PAGE_BODY_ONLY: True}
LARGE = 64 * 1024 + 1
GZIP = {"Content-Encoding": "gzip"}


def endless(fields, filler=b"\0"):
    def chunks():
        yield b"HTTP/1.1 200 OK\r\n" + fields + b"\r\n"
        while True:
            yield filler * 8192

    return Raw(chunks())


DROPPED = {
    "declared large": lambda: Answer(b"x" * LARGE, content_type="image/png"),
    "declared over the limit": lambda: endless(b"Content-Type: video/mp4\r\nContent-Length: 9999999999\r\n"),
    "endless": lambda: endless(b"Content-Type: application/zip\r\n"),
    "endless without a type": lambda: endless(b""),
    "huge without a type": lambda: endless(b"Content-Length: 9999999999\r\n"),
    "large when decoded": lambda: Answer(gzip.compress(b"0" * LARGE), 200, "application/json", GZIP),
}


@pytest.mark.parametrize("answer", DROPPED.values(), ids=DROPPED)
def test_a_large_body_that_is_no_page_is_dropped(serve, answer):
    response = fetch(request(serve({"/": answer()}).url(), PAGE))
    assert (response.status, response.body, response.flags) == (200, b"", ["body_dropped"])


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        ("image/png", b"\0" * (LARGE - 1)),
        ("text/html", b"\0" * 3_000_000),
        ("text/plain", b"a" * LARGE),
        (None, b"<html>" + b"a" * 3_000_000),
        (None, b"words " * LARGE),
    ],
    ids=["small image", "HTML", "text", "sniffed HTML", "sniffed text"],
)
def test_pages_and_small_bodies_are_kept(serve, content_type, body):
    response = fetch(request(serve({"/": Answer(body, content_type=content_type)}).url(), PAGE))
    assert (response.body, response.flags) == (body, [])


def test_any_other_request_gets_any_type_whole_up_to_the_limit(serve):
    url = serve({"/": Answer(b"x" * LARGE, content_type="application/pdf")}).url()
    assert len(fetch(url).body) == LARGE
    with pytest.raises(DownloadCancelledError):
        fetch(url, DOWNLOAD_MAXSIZE=LARGE - 1)


@pytest.mark.parametrize("size", [0, 1, 500_000])
def test_body_prefix_keeps_the_start_of_any_body(serve, size):
    site = serve(
        {
            "/endless": endless(b"Content-Type: image/png\r\nContent-Length: 9999999999\r\n", b"a"),
            "/packed": text(gzip.compress(b"a" * 2_000_000), headers=GZIP),
        }
    )
    for url in site.urls("/endless", "/packed"):
        response = fetch(request(url, {"body_prefix": size}))
        assert (response.body, response.flags) == (b"a" * size, [])


def test_body_prefix_takes_a_shorter_body_whole(serve):
    assert fetch(request(serve({"/": text("short")}).url(), {"body_prefix": 99})).body == b"short"


TOO_LARGE = {
    "declared": lambda: raw(b"Content-Length: 100001\r\n"),
    "as it arrives": lambda: endless(b"Content-Type: text/html\r\n"),
    "sniffed": lambda: endless(b"", b"<p>"),
    "when decoded": lambda: text(gzip.compress(b"a" * 100_001), headers=GZIP),
    "never decoding to anything": lambda: raw(
        b"Content-Encoding: gzip\r\n", b"\x1f\x8b\x08\x08" + b"a" * 200_000
    ),
}


@pytest.mark.parametrize("answer", TOO_LARGE.values(), ids=TOO_LARGE)
def test_a_page_over_the_limit_fails_for_good(serve, answer):
    with pytest.raises(DownloadCancelledError, match=r"over 100,000 bytes \(DOWNLOAD_MAXSIZE\)") as caught:
        fetch(request(serve({"/": answer()}).url(), PAGE), DOWNLOAD_MAXSIZE=100_000)
    assert not is_retried(caught.value)


@pytest.mark.parametrize(("setting", "meta"), [(1000, {}), (0, {}), (10, {"download_maxsize": 1000})])
def test_a_page_within_the_limit_is_kept(serve, setting, meta):
    site = serve({"/": text(gzip.compress(b"a" * 1000), headers=GZIP)})
    assert fetch(request(site.url(), meta), DOWNLOAD_MAXSIZE=setting).body == b"a" * 1000
