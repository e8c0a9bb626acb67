"""The handler, the guard and the proxies, as a user meets them."""

import gzip
import json
import os

import pytest

from tests.fetch.fetching import raw
from tests.sites import Answer, branching, html


def test_bad_answers_cost_only_their_own_pages(serve, cli):
    routes = {
        "/sloppy": raw(b"no colon\r\nX Y: caf\xe9\r\n", b"<a href=/behind>on</a>"),
        "/short": raw(b"Content-Length: 500\r\n"),
        "/bomb": Answer(gzip.compress(b" " * 2_000_000), headers={"Content-Encoding": "gzip"}),
        "/download": Answer(bytes(2_000_000), content_type="application/zip"),
    }
    site = serve({"/": html(*routes), "/behind": html(), **routes})
    pages = cli.crawl(site.url(), DOWNLOAD_MAXSIZE=1024 * 1024, RETRY_TIMES=1).pages
    assert {url: page["error"] for url, page in pages.items() if page["error"]} == {
        site.url("/short"): "body was cut short",
        site.url("/bomb"): "body is over 1 MiB (DOWNLOAD_MAXSIZE)",
    }
    assert [pages[url]["status"] for url in site.urls("/behind", "/download")] == [200, 200]
    assert [site.requested.count(target) for target in ("/short", "/bomb")] == [2, 1]


def test_https_needs_a_trusted_authority(serve, cli, certified):
    site = serve(branching(5), tls=certified("127.0.0.1"))
    assert "certificate not trusted" in cli.start_crawl(site.url(), env={"SSL_CERT_FILE": ""}).failure()
    assert len(cli.crawl(site.url(), env={"SSL_CERT_FILE": os.environ["SSL_CERT_FILE"]}).pages) == 5


def test_a_dead_proxy_is_made_up_for_and_no_password_is_written(serve, cli, dead_url):
    site = serve({})
    proxy = serve({site.url(target): answer for target, answer in branching(3).items()}, "127.0.0.2")
    proxies = f"{dead_url},{proxy.origin}".replace("//", "//me:s3cret@")
    pages = cli.crawl(site.url(), PROXIES=proxies, LOG_LEVEL="DEBUG").pages
    assert [page["status"] for page in pages.values()] == [200] * 3
    assert site.log == []
    assert [path for path in cli.folder.rglob("*") if path.is_file() and b"s3cret" in path.read_bytes()] == []


def test_a_bad_proxy_ends_the_command_in_one_line(serve, cli):
    assert "PROXIES" in cli.start_crawl(serve({}).url(), PROXIES="ftp://127.0.0.2:1").failure()


@pytest.mark.parametrize(
    "handlers", [{}, {"http": "scrapy.core.downloader.handlers.http11.HTTP11DownloadHandler"}]
)
def test_a_public_site_cannot_lead_the_crawl_to_a_private_one(serve, cli, handlers):
    name = "site.invalid"  # no DNS server is asked, so it counts as public, and only the proxy knows it
    public, inside = f"http://{name}/", serve({"/": html()}, "127.0.0.2")
    proxy = serve({public: html(inside.url())})
    settings = {"PROXIES": proxy.origin, "DOWNLOAD_HANDLERS": json.dumps(handlers)}
    pages = cli.crawl(public, hosts=f"{name},127.0.0.2", **settings).pages
    assert list(pages) == [public]
    assert inside.log == []
    assert all(asked.target.startswith(public) for asked in proxy.log)
