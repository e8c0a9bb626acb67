"""Which pages go to the browser, how many at once, and what the user is told when there is none."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING, NamedTuple

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from webcrawler import meta, signals
from webcrawler.browser.errors import NoBrowserError
from webcrawler.browser.snapshots import RouteAnchors, Snapshot
from webcrawler.errors import CrawlClosingError, CrawlError, ErrorCode, FetchError
from webcrawler.options.arguments import Options
from webcrawler.records import Parsed
from webcrawler.web import media
from webcrawler.wording import counted
from webcrawler.workers.pool import spare_cores

if TYPE_CHECKING:
    from webcrawler.browser.tab import Tab

HANDLER = "webcrawler-playwright"  # its name in DOWNLOAD_HANDLERS_BY_NAME
ORDER, TAB = "webcrawler_render_order", "webcrawler_tab"  # the keys of `meta` that it reads, and writes

_TABS_FOR_A_CORE = 4


class RenderOrder(NamedTuple):
    served: Response
    asked: Request | None  # the user's request, where that asks for the browser
    make_room: Callable[[], Awaitable[None]]  # lets one more page start, while this one waits


class Rendering(NamedTuple):
    response: Response
    route_anchors: set[str]
    tab: "Tab"


class Renderer:
    """It costs nothing, not even Playwright's import, until a page needs it."""

    def __init__(
        self,
        crawler: Crawler,
        options: Options,
        is_shell: Callable[[str, bytes], Awaitable[bool]],
        cores: int = 0,
    ) -> None:
        """`is_shell(url, html)` judges a snapshot, which is in UTF-8. Without `cores`, it has them all."""
        self.is_shell = is_shell
        self._crawler = crawler
        self._mode = options.render
        self._anchors = RouteAnchors()
        self._remedy = ""
        most, count = _TABS_FOR_A_CORE * (cores or spare_cores() + 1), crawler.settings.getint
        self._places = asyncio.Semaphore(
            count("PLAYWRIGHT_MAX_CONTEXTS") or min(count("CONCURRENT_REQUESTS") or most, most)
        )
        # Busy pages gain nothing from more tabs than this. One that waits makes room for another.
        self._busy = asyncio.Semaphore(count("PLAYWRIGHT_MAX_CONTEXTS") or most // 2)
        crawler.signals.connect(self._notes, signals.summary_notes)

    def wants(self, response: Response, parsed: Parsed) -> bool:
        is_due = (parsed.is_shell or self._mode == "always") and "rendered" not in response.flags
        is_page = parsed.page.content_type in media.HTML_TYPES and 200 <= response.status < 300
        return (is_due or self.is_asked_for(response)) and is_page and not parsed.page.redirect

    def is_asked_for(self, response: Response) -> bool:
        """Whether an extractor wants the live page."""
        return any(extractor.render for extractor in response.meta.get(meta.EXTRACTORS, ()))

    @asynccontextmanager
    async def render(self, served: Response, asked: Request | None = None) -> AsyncIterator[Rendering]:
        """The page stays open meanwhile. scrapy-playwright's `meta` keys are read from `asked`.

        Raises FetchError, CrawlClosingError, or CrawlError where `render=always` finds no browser.
        """

        async def show(url: str) -> Snapshot:
            try:
                _, other = await self._open(RenderOrder(served.replace(url=url), None, turn.aclose))
            except FetchError:
                return Snapshot()
            await other.closing.aclose()
            return other.snapshot

        turn = AsyncExitStack()
        async with self._places, turn:
            await turn.enter_async_context(self._busy)
            response, tab = await self._open(RenderOrder(served, asked, turn.aclose))
            async with tab.closing:
                anchors = set() if asked else await self._anchors.find(served.url, tab.snapshot, show)
                self._crawler.stats.inc_value("browser/page_count")
                response.request = served.request
                yield Rendering(response, anchors, tab)

    async def _open(self, order: RenderOrder) -> tuple[Response, "Tab"]:
        if not self._crawler.engine.running:
            raise CrawlClosingError
        request = Request(order.served.url, meta={"download_handler": HANDLER, ORDER: order})
        try:
            # Straight to the handler: the page's own requests need the download slots.
            response = await self._crawler.engine.downloader.handlers.download_request_async(request)
        except NoBrowserError as error:
            raise self.no_browser(error) from None
        return response, request.meta[TAB]

    def no_browser(self, error: NoBrowserError) -> Exception:
        """What to raise for a page that needs a browser and has none."""
        if self._mode == "always":
            return CrawlError(f"render=always needs a browser. {error}")
        self._remedy = str(error)
        self._crawler.stats.inc_value("browser/missing_count")
        return FetchError(ErrorCode.NEEDS_BROWSER, "needs a browser")

    def _notes(self) -> list[tuple[str, str]]:
        stats, lines = self._crawler.stats, []
        if rendered := stats.get_value("browser/page_count"):
            lines.append(f"rendered {counted(rendered, 'page')}")
        if forbidden := stats.get_value("browser/robots_forbidden"):
            lines.append(f"robots.txt forbade {counted(forbidden, 'request')} that scripts made")
        if missing := stats.get_value("browser/missing_count"):
            lines.append(f"{counted(missing, 'page')} needed a browser, and had none. {self._remedy}")
        return [("" if number else "Browser", line) for number, line in enumerate(lines)]
