"""Rendering on the workers. The coordinator admits and paces a page's own requests."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import ExitStack, asynccontextmanager
from functools import partial
from typing import Any, TypeVar, cast

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.response import response_from_dict

from webcrawler.browser.calls import Call
from webcrawler.browser.errors import NoBrowserError
from webcrawler.browser.network import Network
from webcrawler.browser.renderer import Renderer, Rendering
from webcrawler.cluster.channel import ChannelClosedError
from webcrawler.cluster.exchanges import can_travel, pack
from webcrawler.cluster.member import Member
from webcrawler.cluster.records import Extracted, RenderingOrder
from webcrawler.cluster.roster import Roster
from webcrawler.errors import CrawlClosingError
from webcrawler.options.arguments import Options
from webcrawler.options.credentials import Credentials
from webcrawler.parts import part
from webcrawler.web import urls

T = TypeVar("T")

LIVE_TAB = "webcrawler_live_tab"  # the key of `meta` under which extraction finds the RemoteTab

_TICK = 0.1


class ClusterRenderer(Renderer):
    """A request that brings its own `playwright_*` keys may hold code or get the page, so it stays here."""

    def __init__(
        self,
        crawler: Crawler,
        options: Options,
        is_shell: Callable[[str, bytes], Awaitable[bool]],
        roster: Roster,
        *,
        has_extractors: bool,
    ) -> None:
        """`has_extractors` says whether the workers have them."""
        super().__init__(crawler, options, is_shell)
        self._roster, self._has_extractors = roster, has_extractors

    @asynccontextmanager
    async def render(self, served: Response, asked: Request | None = None) -> AsyncIterator[Rendering]:
        is_live = not asked and self.is_asked_for(served)
        is_special = asked and any("playwright_" in key for key in asked.meta)
        if is_special or (is_live and not self._has_extractors) or not can_travel(served):
            async with super().render(served, asked) as rendering:
                yield rendering
            return
        with RemoteTab(self._crawler, self._roster, self._order(served, is_live)) as tab:
            try:
                rendered, anchors = await tab.open()
            except NoBrowserError as error:
                raise self.no_browser(NoBrowserError(f"On the workers: {error}")) from None
            self._crawler.stats.inc_value("browser/page_count")
            response = response_from_dict(rendered)
            response.request = served.request
            yield Rendering(response, set() if asked else anchors, cast("Any", tab))

    def _order(self, served: Response, is_live: bool) -> RenderingOrder:
        """Without the credentials: the coordinator adds them to each of the page's requests."""
        credentials, exchange = part(self._crawler, Credentials), pack(served)
        secret = ["Authorization", *credentials.headers_for(served.url)]
        for name in [*secret, "Cookie"] if credentials.is_signed_in(served.url) else secret:
            exchange.request["headers"].pop(name.title().encode(), None)
        storage = credentials.browser_state.local_storage.get(urls.origin(served.url), {})
        return RenderingOrder(exchange, is_live, storage)


class RemoteTab(ExitStack):
    """A page in a worker's browser. A live one stays open there until this is closed."""

    def __init__(self, crawler: Crawler, roster: Roster, order: RenderingOrder) -> None:
        super().__init__()
        self._crawler, self._roster, self._order = crawler, roster, order

    async def open(self) -> tuple[dict[str, Any], set[str]]:
        """The rendered response and its route anchors. Raises NoBrowserError where no worker has one."""
        return await self._run(self._open)

    async def _run(self, order: Callable[[Member], Awaitable[T]]) -> T:
        url = self._order.served.response["url"]
        return await self._roster.run("rendered", order, url, is_unable=lambda member: member.lacks_browser)

    async def _open(self, member: Member) -> tuple[dict[str, Any], set[str]]:
        self.close()
        shown: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
        member.channel.handlers["request"] = partial(_request, self._crawler, member)
        show = self.enter_context(member.channel.offering(shown.set_result))
        rendering = member.channel.call("render", self._order, show)
        self.callback(lambda: rendering.cancel() or rendering.cancelled() or rendering.exception())
        while not (await asyncio.wait([shown, rendering], timeout=0.5, return_when="FIRST_COMPLETED"))[0]:
            if not self._crawler.engine.running:
                raise CrawlClosingError
        if not self._crawler.engine.running:  # some of the page's requests may have been turned away
            raise CrawlClosingError
        if not shown.done():
            member.lacks_browser |= isinstance(rendering.exception(), NoBrowserError)
            await rendering
        rendered, anchors, extractor = shown.result()
        self._member, self._extract = member, partial(member.channel.call, extractor)
        return rendered, anchors

    async def lend(self, response: Response, work: Coroutine[Any, Any, T]) -> T:
        response.meta[LIVE_TAB] = self
        try:
            return await work
        finally:
            del response.meta[LIVE_TAB]

    async def use(self, run_with: Callable[..., Awaitable[Extracted]]) -> Extracted:
        """Run extractors on the live page. If its worker is lost, another opens the page anew."""

        async def anew(member: Member) -> Extracted:
            await self._open(member)
            return await run_with(member, self._extract)

        try:
            extracted = await run_with(self._member, self._extract)
        except ChannelClosedError:
            extracted = await self._run(anew)
        self._member.done["extracted"] += 1
        return extracted


async def _request(crawler: Crawler, member: Member, call: Call, follows: bool, held_back: int) -> Any:
    """The time for which the crawl's pace holds a request back is not the page's, so the worker is told."""
    network, was_held_back = part(crawler, Network), False
    asking: asyncio.Task[Any] = asyncio.create_task(network.fetch(call) if follows else network.ask(call))
    try:
        while not (await asyncio.wait([asking], timeout=_TICK))[0]:
            if call.is_held_back != was_held_back:
                member.channel.notify(held_back, was_held_back := call.is_held_back)
        return asking.result()
    finally:
        asking.cancel()
