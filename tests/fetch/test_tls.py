import asyncio
import ssl
from datetime import datetime

import pytest
import trustme
from scrapy.exceptions import DownloadFailedError

from tests.fetch.fetching import fetch, is_retried, raw, request, with_handler
from tests.sites import html
from webcrawler.errors import FetchError


def test_a_certificate_from_a_trusted_authority_is_accepted(serve, certified):
    assert fetch(serve({"/": html()}, tls=certified("127.0.0.1")).url()).status == 200


@pytest.mark.parametrize(
    ("name", "options", "fault"),
    [
        ("other.test", {}, "no alternative certificate subject name matches"),
        ("127.0.0.1", {"not_after": datetime(2020, 1, 1)}, "expired"),
        ("127.0.0.1", {"issuer": trustme.CA()}, "issuer|signature"),
    ],
)
def test_a_bad_certificate_fails_for_good_unless_verifying_is_off(serve, certified, name, options, fault):
    site = serve({"/": html()}, tls=certified(name, **options))
    with pytest.raises(FetchError, match=f"^certificate not trusted: .*({fault})") as caught:
        fetch(site.url())
    assert not is_retried(caught.value)
    assert site.log == []
    assert fetch(site.url(), DOWNLOAD_VERIFY_CERTIFICATES=False).status == 200


@pytest.mark.parametrize("size", [10, 5_000_000])
@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_is_whole_when_tls_closes_without_notice(serve, certified, size, chunked):
    body = b"a" * size
    answer = raw(b"Transfer-Encoding: chunked\r\n", b"%x\r\n%b\r\n0\r\n\r\n" % (size, body))
    site = serve({"/": answer if chunked else raw(body=body)}, tls=certified("127.0.0.1"))
    assert len(fetch(site.url()).body) == size


def test_an_old_cipher_that_browsers_offer_is_offered(serve, certified):
    context = certified("127.0.0.1", key_type=trustme.KeyType.RSA)
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    context.set_ciphers("AES128-SHA")
    site = serve({"/": html()}, tls=context)
    assert fetch(site.url()).status == 200
    with pytest.raises(DownloadFailedError):
        fetch(site.url(), DOWNLOAD_TLS_MIN_VERSION="TLSv1.3")


def test_https_to_a_plain_port_is_a_failed_handshake():
    async def answer(reader, writer):
        await reader.read(1024)
        writer.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")
        writer.close()

    async def use(handler):
        async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
            await handler.download_request(
                request(f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}/")
            )

    with pytest.raises(DownloadFailedError, match="TLS handshake failed: "):
        with_handler(use)
