"""Which URLs `check` tests, and which it must never request."""

import asyncio
from collections.abc import AsyncIterator

from webcrawler.context import CrawlContext
from webcrawler.frontier.errands import Errands
from webcrawler.frontier.robots import learn_robots
from webcrawler.parse.options import Hints
from webcrawler.records import Fetched
from webcrawler.reports.rereading import document_of
from webcrawler.store.contents import StoredPage, stored_headers, stored_page
from webcrawler.store.reader import StoredCrawl
from webcrawler.store.records import Reason
from webcrawler.web import urls
from webcrawler.web.assets import assets, is_cloudflare_link

_SKIPS_TO_TEST = {"assets": (Reason.STATIC,), "external": (Reason.OFFSITE, Reason.NOFOLLOW)}
_URLS_BETWEEN_PAUSES = 1000


class WantedUrls:
    def __init__(self, context: CrawlContext, errands: Errands) -> None:
        self._context, self._errands = context, errands
        self._store = context.store
        self._left_alone: set[int] = set()
        self._reading_robots = asyncio.Lock()

    async def queue_all(self) -> None:
        """After an interruption this finds the same URLs, and those that were answered stay so."""
        options = self._context.options
        self._store.commit()
        for reason in (reason for kind in options.check for reason in _SKIPS_TO_TEST[kind]):
            for number, ticket in enumerate(self._store.frontier.skipped_for(reason)):
                self._queue(ticket.url)
                if number % _URLS_BETWEEN_PAUSES == 0:
                    await asyncio.sleep(0)
        if self._context.credentials:
            self._left_alone = {ticket.id for ticket in self._store.frontier.skipped_for(Reason.NOFOLLOW)}
        if "assets" in options.check or self._context.credentials:
            async for content_id, page in self._stored_pages():
                if "assets" in options.check and (document := document_of(page)):
                    for url in assets(document):
                        self._queue(urls.identity(url, options.ignore_params))
                if self._context.credentials:
                    await self._note_nofollow_links(content_id, page)

    def _queue(self, url: str) -> None:
        seen = self._context.gate.seen
        if not (seen.is_taken(url) or is_cloudflare_link(url)):
            self._store.checks.want(seen.number(url), urls.origin(url))

    async def _stored_pages(self) -> AsyncIterator[tuple[int, StoredPage]]:
        crawl = StoredCrawl(self._store.db, self._store.folder, self._store.crawl_id)
        for content_id in [content_id for _, content_id, _ in crawl.visits()]:
            if self._context.progress.stopped:
                return
            if page := stored_page(crawl.db, content_id):
                yield content_id, page
                await asyncio.sleep(0)  # for checkpoints and Ctrl-C

    async def _note_nofollow_links(self, content_id: int, page: StoredPage) -> None:
        """The store has one reason for each skip, so a `nofollow` link to a file is known only as static."""
        stored = stored_headers(self._store.db, content_id)
        headers = {name.title().encode(): list(map(str.encode, values)) for name, values in stored.items()}
        reading = await self._context.reader.parse(Fetched(page.url, 200, headers, page.body), Hints())
        self._left_alone.update(map(self._context.gate.seen.number, reading.nofollow))

    def is_own(self, url: str) -> bool:
        """Whether it is on a host of the crawl, even if outside `within`."""
        scope = self._context.gate.scope
        return url in scope or scope.is_start_site(urls.origin(url))

    async def refusal(self, url: str) -> Reason | None:
        """Why `url` may not be requested. Private addresses are left to the download's guard."""
        context, gate = self._context, self._context.gate
        if len(url) > urls.MAX_URL_LENGTH:
            return Reason.TOO_LONG
        if gate.would_sign_out(url):
            return Reason.SIGNOUT
        if context.credentials.is_signed_in(url) and gate.seen.number(url) in self._left_alone:
            return Reason.NOFOLLOW
        if context.options.deny and context.options.deny.search(url):
            return Reason.DENIED
        if gate.obeys_robots and self.is_own(url) and not await self._robots_allow(url):
            return Reason.ROBOTS
        return None

    async def _robots_allow(self, url: str) -> bool:
        host = self._context.queues.host_of(url)
        async with self._reading_robots:  # which is unknown after a resume
            return (await learn_robots(self._errands, host, self._context.user_agent)).allows(url)
