"""The HTTP handler on its own, driven from plain tests."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import uvloop
from scrapy import Request
from scrapy.settings import Settings
from scrapy.signalmanager import SignalManager
from scrapy.utils.misc import load_object

from tests.sites import Raw
from webcrawler.fetch.guard import AddressGuard
from webcrawler.handlers.http import HttpHandler
from webcrawler.parts import provide

SETTINGS = {
    "DOWNLOAD_TIMEOUT": 10,
    "DOWNLOAD_MAXSIZE": 32 * 1024 * 1024,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
}


class FakeCrawler:
    def __init__(self, guard=None, **settings):
        self.settings = Settings(SETTINGS | settings)
        self.signals = SignalManager(self)
        self.spider = SimpleNamespace()
        provide(self.spider, guard or AddressGuard(["127.0.0.1"]))


def request(url, meta=(), **options):
    return Request(url, meta={"verbatim_url": True, **dict(meta)}, **options)


def with_handler(use, guard=None, **settings):
    """The result of `await use(handler)`."""

    async def using():
        handler = HttpHandler(FakeCrawler(guard, **settings))
        try:
            return await use(handler)
        finally:
            await handler.close()

    return run(using())


def run(coroutine):
    # On uvloop, as in a crawl. This thread already runs pytest-twisted's loop.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(uvloop.run, coroutine).result()


def fetch_all(*requests, **options):
    """Download one after the other, over the same connections."""

    async def use(handler):
        return [await handler.download_request(request(r) if isinstance(r, str) else r) for r in requests]

    return with_handler(use, **options)


def fetch(request, **options):
    return fetch_all(request, **options)[0]


def raw(fields=b"", body=b"<p>hello", status=b"HTTP/1.1 200 OK"):
    return Raw(status + b"\r\nContent-Type: text/html\r\n" + fields + b"\r\n" + body)


def is_retried(error):
    return isinstance(error, tuple(map(load_object, Settings()["RETRY_EXCEPTIONS"])))
