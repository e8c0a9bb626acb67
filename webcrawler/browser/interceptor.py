"""Answering each request of one page: with its own response, through the crawl, or not at all."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import Context

from playwright import async_api as playwright
from scrapy.http import Response

from webcrawler.browser.activity import Activity
from webcrawler.browser.calls import Call, Reply
from webcrawler.browser.network import Network
from webcrawler.responses import to_response
from webcrawler.web import urls
from webcrawler.web.redirects import redirect_target
from webcrawler.web.static import is_static

#: Gives the headers to send a request with, or None to refuse it.
HeadersFor = Callable[[playwright.Request], Awaitable[dict[str, str] | None]]

_MOST_CALLS = 2000
_MOST_RELOADS = 3


class Interceptor:
    def __init__(self, served: Response, network: Network, headers_for: HeadersFor) -> None:
        #: The response that the page now shows.
        self.served = served
        #: Where a script tried to take the page.
        self.redirect: str | None = None
        #: The first script or data that the page could not get, and why.
        self.missing: str | None = None
        #: The user's code has the page, and may take it to others and use its frames.
        self.is_live = False
        #: Playwright's resource types that are fetched.
        self.kinds = {"document", "script", "stylesheet", "fetch", "xhr", "other"}
        self.activity = Activity()
        self._url = served.url
        self._network = network
        self._headers_for = headers_for
        self._loads = self._call_count = 0
        self._calls: dict[Call, asyncio.Task[Reply | None]] = {}

    async def answer(self, route: playwright.Route) -> None:
        with suppress(Exception):  # the page, or the whole browser, may be gone by now
            if answer := await self._answer_to(route.request):
                await route.fulfill(status=answer.status, headers=answer.headers, body=answer.body)
                return
        with suppress(Exception):
            await route.abort("aborted")  # any other reason would replace the page with an error page

    def abandon(self) -> None:
        """End the calls in flight, and make no more."""
        self.kinds = set()
        self.served = Response(self._url)  # Playwright's objects hold on to us until a full collection
        for task in self._calls.values():
            task.cancel()

    async def _answer_to(self, request: playwright.Request) -> Reply | None:
        kind = request.resource_type
        if kind not in self.kinds or not urls.is_web(request.url) or self._call_count >= _MOST_CALLS:
            return None
        if kind == "document" and not self._loads:
            self._loads = 1
            return Reply.of(self.served)
        if kind == "document" and not self.is_live:
            # A form that submits itself has no URL to follow, and a download leaves the page where it is.
            if request.frame.parent_frame or request.method != "GET" or is_static(request.url):
                return None
            if urls.identity(request.url) != urls.identity(self._url):
                self.redirect = self.redirect or request.url
            self._loads += 1
            if self.redirect or self._loads > 1 + _MOST_RELOADS:
                return None
        return await self._fetch(request)

    async def _fetch(self, request: playwright.Request) -> Reply | None:
        body = request.post_data_buffer or b""
        call = Call(request.url, request.resource_type, self._url, request.method, body=body)
        self._call_count += 1
        self.activity.began(call)
        # In a context of its own, or Scrapy would take the download for a part of the handler's.
        task = self._calls[call] = asyncio.create_task(self._send(call, request), context=Context())
        try:
            await asyncio.wait([task])
        finally:
            self.activity.ended(call)
            del self._calls[call]
        if task.cancelled() or self.redirect:
            return None
        answer = None if (error := task.exception()) else task.result()
        is_failure = answer and (answer.status >= 500 or answer.status == 429)
        if call.kind != "stylesheet" and (error or is_failure):
            why = str(error) if error else f"it answered {answer and answer.status}"
            self.missing = self.missing or f"{call.url.partition('?')[0][:200]}: {why}"
        return answer

    async def _send(self, call: Call, request: playwright.Request) -> Reply | None:
        headers = await self._headers_for(request)
        if headers is None or "prefetch" in headers.get("sec-purpose", ""):
            return None
        call.headers = headers
        if call.kind != "document" or self.is_live:
            return await self._network.fetch(call)
        # The page loads itself again, as one does after it has set a cookie.
        fetched = await self._network.ask(call)
        self.served = to_response(fetched)
        self.redirect = self.redirect or redirect_target(call.url, fetched.status, fetched.headers)
        return Reply.of(fetched)
