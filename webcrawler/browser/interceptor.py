"""Answering each request of one page: with its own response, through the crawl, or not at all."""

import asyncio
from contextlib import suppress

from playwright import async_api as playwright
from scrapy.http import Response

from webcrawler.browser.activity import Activity
from webcrawler.browser.calls import Answer, Call
from webcrawler.browser.network import Network
from webcrawler.download.errors import describe
from webcrawler.web import urls
from webcrawler.web.static import is_static

_FETCHED_KINDS = frozenset({"document", "script", "stylesheet", "fetch", "xhr", "other"})
_MOST_CALLS = 2000
_MOST_RELOADS = 3


class Interceptor:
    def __init__(self, page: playwright.Page, served: Response, network: Network, activity: Activity) -> None:
        #: The response that the page now shows.
        self.served = served
        #: Where a script tried to take the page.
        self.redirect: str | None = None
        #: The first script or data that the page could not get, and why.
        self.missing: str | None = None
        #: An extractor has the page, and may take it to others and use its frames.
        self.is_live = False
        self._page = page
        self._url = served.url
        self._network = network
        self._activity = activity
        self._loads = 0
        self._call_count = 0
        self._calls: dict[Call, asyncio.Task[Answer]] = {}

    async def answer(self, route: playwright.Route) -> None:
        with suppress(Exception):  # the page, or the whole browser, may be gone by now
            if answer := await self._answer_to(route.request):
                await route.fulfill(status=answer.status, headers=answer.headers, body=answer.body)
                return
        with suppress(Exception):
            # Any other reason would replace the page with Chromium's error page.
            await route.abort("aborted")

    def abandon(self) -> None:
        """End the calls in flight, and make no more."""
        self._call_count = _MOST_CALLS
        del self.served  # Playwright's objects hold on to this one until a full garbage collection
        for call, task in self._calls.items():
            call.abandoned.set()
            task.cancel()

    async def _answer_to(self, request: playwright.Request) -> Answer | None:
        kind = request.resource_type
        if kind not in _FETCHED_KINDS or not urls.is_web(request.url) or self._call_count >= _MOST_CALLS:
            return None
        if kind == "document" and request.frame.page is not self._page:
            return None
        if kind == "document" and not self.is_live:
            return None if request.frame.parent_frame else await self._navigation(request)
        return await self._fetch(request)

    async def _navigation(self, request: playwright.Request) -> Answer | None:
        if not self._loads:
            self._loads = 1
            return Answer.of(self.served)
        # A form that submits itself has no URL to follow, and a download leaves the page where it is.
        if request.method != "GET" or is_static(request.url):
            return None
        if urls.identity(request.url) != urls.identity(self._url):
            self.redirect = self.redirect or request.url
            return None
        self._loads += 1
        return await self._fetch(request) if self._loads <= 1 + _MOST_RELOADS else None

    async def _fetch(self, request: playwright.Request) -> Answer | None:
        body = request.post_data_buffer or b""
        call = Call(request.url, request.resource_type, self._url, request.method, body=body)
        self._call_count += 1
        self._activity.began(call)
        task = self._calls[call] = asyncio.create_task(self._send(call, request))
        try:
            await asyncio.wait([task])
        finally:
            self._activity.ended(call)
            del self._calls[call]
        if task.cancelled():
            return None
        if error := task.exception():
            self._note_missing(call, describe(error))
            return None
        if (status := task.result().status) >= 500 or status == 429:
            self._note_missing(call, f"it answered {status}")
        return None if self.redirect else task.result()

    async def _send(self, call: Call, request: playwright.Request) -> Answer:
        call.headers = await request.all_headers()
        if "prefetch" in call.headers.get("sec-purpose", ""):
            return Answer(204, {}, b"")
        if call.kind != "document" or self.is_live:
            return await self._network.fetch(call)
        # The page loads itself again, as one does after it has set a cookie.
        self.served = await self._network.ask(call)
        answer = Answer.of(self.served)
        self.redirect = self.redirect or answer.redirect_from(call.url)
        return answer

    def _note_missing(self, call: Call, why: str) -> None:
        if call.kind != "stylesheet":
            self.missing = self.missing or f"{call.url.partition('?')[0][:200]}: {why}"
