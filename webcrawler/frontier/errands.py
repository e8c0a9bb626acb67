"""Requests that are not for pages. They wait their turn, and are paced and retried, like any other."""

import asyncio
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadFailedError, IgnoreRequest
from scrapy.http import Response
from twisted.python.failure import Failure

from webcrawler import meta
from webcrawler.context import context_of
from webcrawler.download.headers import redirect_target
from webcrawler.web import urls

# Scheduling a request is the only public way to wake the engine. This one goes nowhere.
WAKE_UP = Request("about:blank", dont_filter=True)


class Errands:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    def wake_engine(self) -> None:
        if self._crawler.engine.running:
            self._crawler.engine.crawl(WAKE_UP)

    async def fetch(self, url: str, method: str = "GET", **request_meta: Any) -> Response:
        """One request and its answer. Raises the download's error."""
        if context_of(self._crawler).gate.would_sign_out(url):
            raise IgnoreRequest("it would sign the crawl out")
        outcome: asyncio.Future[Response | Failure] = asyncio.get_running_loop().create_future()

        def settle(result: Response | Failure) -> None:
            if not outcome.done():
                outcome.set_result(result)

        request_meta |= {meta.ERRAND: True, "verbatim_url": True}
        if self._crawler.engine.running:  # else whoever waits is about to be cancelled
            self._crawler.engine.crawl(Request(url, settle, method, meta=request_meta, errback=settle))
        result = await outcome
        if isinstance(result, Failure):
            result.raiseException()
        return result

    async def follow(self, url: str, method: str = "GET", **request_meta: Any) -> Response:
        """Like `fetch`, to the end of any redirects."""
        for _ in range(urls.MOST_REDIRECTS):
            response = await self.fetch(url, method, **request_meta)
            if not (target := redirect_target(url, response.status, response.headers.get("Location"))):
                return response
            url = urls.without_userinfo(target.partition("#")[0])
        raise TooManyRedirectsError("too many redirects")


class TooManyRedirectsError(DownloadFailedError):
    pass
