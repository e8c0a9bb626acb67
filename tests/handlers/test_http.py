"""What Scrapy's manual promises of a download handler."""

import gzip
import time
from ipaddress import ip_address

import pytest
from scrapy import signals
from scrapy.exceptions import DownloadCancelledError, StopDownload
from scrapy.http import BodyFileResponse

from tests.fetch.fetching import fetch, fetch_all, raw, request, with_handler
from tests.sites import Raw, html, text

GZIP = {"Content-Encoding": "gzip"}


def heard(url, signal, receiver):
    async def use(handler):
        handler.crawler.signals.connect(receiver, signal)
        return await handler.download_request(request(url))

    return with_handler(use)


def test_the_signals_show_the_headers_and_the_bytes_as_sent(serve):
    packed, seen = gzip.compress(b"tea"), []
    url = serve({"/": text(packed, headers=GZIP)}).url()
    heard(url, signals.headers_received, lambda headers, body_length: seen.append((headers, body_length)))
    assert heard(url, signals.bytes_received, lambda data, request: seen.append(data)).body == b"tea"
    assert (seen[0][0]["content-encoding"], seen[0][1], b"".join(seen[1:])) == (b"gzip", len(packed), packed)


@pytest.mark.parametrize("fail", [False, True])
@pytest.mark.parametrize("signal", ["headers_received", "bytes_received"])
def test_a_receiver_can_stop_the_download(serve, signal, fail):
    def stop():
        raise StopDownload(fail=fail)

    try:
        response = heard(serve({"/": text("a" * 3_000_000)}).url(), getattr(signals, signal), stop)
        assert not fail
    except StopDownload as stopped:
        assert fail
        response = stopped.response
    assert (response.status, response.flags) == (200, ["download_stopped"])
    assert 0 < len(response.body) < 3_000_000 if signal == "bytes_received" else response.body == b""


def test_a_response_says_how_it_came(serve):
    site = serve({"/": text(gzip.compress(b"tea"), headers=GZIP), "/plain": html()}, "127.0.0.3")
    packed, plain = map(request, site.urls("/", "/plain"))
    response, _ = fetch_all(packed, plain)
    assert (response.protocol, response.ip_address) == ("HTTP/1.1", ip_address("127.0.0.3"))
    assert (packed.meta["content_encoding"], plain.meta["content_encoding"]) == ("gzip", None)
    assert "certificate_expires" not in plain.meta


def test_body_file_takes_the_body_as_sent(serve, tmp_path):
    packed = gzip.compress(bytes(range(256)) * 999, compresslevel=0)
    url, file = serve({"/": text(packed, headers=GZIP)}).url(), tmp_path / "body"
    file.write_text("left over")
    response = fetch(request(url, {"body_file": file}))
    assert (type(response), response.headers["Content-Encoding"]) == (BodyFileResponse, b"gzip")
    assert file.read_bytes() == packed
    with pytest.raises(DownloadCancelledError):
        fetch(request(url, {"body_file": file, "download_maxsize": 1000}))


@pytest.mark.parametrize(
    ("meta", "is_warned"),
    [({}, True), ({"download_warnsize": 500}, False), ({"download_maxsize": 500}, False)],
)
def test_a_body_over_the_warning_size_is_logged(serve, caplog, meta, is_warned):
    fetch(request(serve({"/": text("a" * 200)}).url(), meta), DOWNLOAD_WARNSIZE=100)
    assert ("larger than download warn size" in caplog.text) is is_warned


def test_what_arrived_before_a_timeout_is_kept_when_data_loss_is_allowed(serve):
    def stalling():
        yield raw(b"Content-Length: 500\r\n").chunks
        time.sleep(3)

    meta = {"download_timeout": 0.5, "download_fail_on_dataloss": False}
    response = fetch(request(serve({"/": Raw(stalling())}).url(), meta))
    assert (response.body, response.flags) == (b"<p>hello", ["dataloss"])


def test_a_request_leaves_from_its_bind_address(serve):
    site, clients = serve({"/": html()}), []
    site.verify_request = lambda connection, client: clients.append(client[0]) or True
    own = request(site.url(), {"bindaddress": ("127.0.0.6", 0)})
    fetch_all(site.url(), own, DOWNLOAD_BIND_ADDRESS="127.0.0.5")
    assert clients == ["127.0.0.5", "127.0.0.6"]
