"""Which pages go to the browser, and what the user is told when there is none."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from scrapy import signals as scrapy_signals
from scrapy.crawler import Crawler
from scrapy.http import Response

from webcrawler import meta, signals
from webcrawler.browser.errors import NEEDS_A_BROWSER, NoBrowserError
from webcrawler.context import CrawlContext
from webcrawler.errors import CrawlError
from webcrawler.records import Parsed
from webcrawler.store.reader import StoredCrawl
from webcrawler.web import media
from webcrawler.wording import counted

if TYPE_CHECKING:
    from webcrawler.browser.tabs import Rendering, Tabs


class Renderer:
    """It costs nothing, not even Playwright's import, until a page needs it."""

    def __init__(self, crawler: Crawler, context: CrawlContext) -> None:
        self._crawler = crawler
        self._store = context.store
        self._mode = context.options.render
        self._tabs: Tabs | None = None
        self._remedy: str | None = None
        crawler.signals.connect(self._close, scrapy_signals.spider_closed)
        crawler.signals.connect(self._notes, signals.summary_notes)

    def wants(self, response: Response, reading: Parsed) -> bool:
        if not (reading.is_shell or self._mode == "always" or self.is_asked_for(response)):
            return False
        return (
            reading.page.content_type in media.HTML_TYPES
            and 200 <= response.status < 300
            and not reading.page.redirect
        )

    def is_asked_for(self, response: Response) -> bool:
        """Whether an extractor wants the live page."""
        extractors = response.meta.get(meta.EXTRACTORS)
        return extractors is not None and any(extractor.render for extractor in extractors)

    @asynccontextmanager
    async def render(self, served: Response) -> AsyncIterator["Rendering"]:
        """As `Tabs.render`. Under `render=always`, having no browser is a CrawlError."""
        from webcrawler.browser.tabs import Tabs

        try:
            self._tabs = self._tabs or Tabs(self._crawler)
            async with self._tabs.render(served) as rendering:
                yield rendering
        except NoBrowserError as error:
            if self._mode == "always":
                raise CrawlError(f"render=always needs a browser. {error.remedy}") from None
            self._remedy = error.remedy
            raise NoBrowserError(error.remedy) from None

    async def _close(self) -> None:
        if self._tabs:
            await self._tabs.close()

    def _notes(self) -> list[tuple[str, str]]:
        stats, store, lines = self._crawler.stats, self._store, []
        if rendered := stats.get_value("browser/page_count"):
            lines.append(f"rendered {counted(rendered, 'page')}{' since resuming' * store.is_resumed}")
        if forbidden := stats.get_value("browser/robots_forbidden"):
            lines.append(f"robots.txt forbade {counted(forbidden, 'request')} that scripts made")
        if store.progress.failures:
            failures = dict(StoredCrawl(store.db, store.folder, store.crawl_id).failure_counts())
            if unrendered := failures.get(NEEDS_A_BROWSER):
                remedy = self._remedy or "Crawl again to render them."
                lines.append(f"{counted(unrendered, 'page')} needed a browser, and had none. {remedy}")
        return [("" if number else "Browser", line) for number, line in enumerate(lines)]
