"""Reading the sitemaps of the hosts that were crawled, and offering their URLs."""

import asyncio
import logging
from collections import deque

from webcrawler.errors import ErrorCode, FetchError
from webcrawler.frontier.dispatcher import RefusedError
from webcrawler.frontier.frontier import Frontier
from webcrawler.store.records import Kind, Reason, Ticket
from webcrawler.store.writer import Writer
from webcrawler.web import urls
from webcrawler.web.sitemaps import MAX_SITEMAP_BYTES, TOO_LARGE, Sitemap, SitemapError, parse_sitemap

logger = logging.getLogger(__name__)

_MOST_NESTING = 5
_MOST_SITEMAPS = 50_000  # for each host: as many as one index may list
_AT_ONCE = 8
_SPARE_FOR_SLOW_HOSTS = 100


class _GoneError(SitemapError):
    """Unlike other failures, it hides nothing: the site no longer lists those pages."""


class SitemapFollower:
    def __init__(self, frontier: Frontier, store: Writer) -> None:
        self._frontier, self._store = frontier, store
        self._known: set[str] = set()

    async def read_all(self) -> None:
        self._store.commit()
        origins = list(self._store.pages.origins())
        if "*" in self._frontier.options.hosts:  # else every site that is linked would be crawled whole
            origins = list(filter(self._frontier.scope.is_start_site, origins))
        waiting = deque(origins)

        async def work() -> None:
            while waiting:
                await self._read_host(waiting.popleft())

        settings = self._frontier.settings
        at_once = settings.concurrency + _SPARE_FOR_SLOW_HOSTS if settings.is_broad else _AT_ONCE
        await asyncio.gather(*(work() for _ in range(at_once)))

    async def _read_host(self, origin: str) -> None:
        """Level by level, so that an index is always met at its least depth."""
        named = (await self._frontier.dispatcher.robots_of(f"{origin}/")).sitemaps
        # A sitemap may list only what lies below its own folder, so a part of a site often has its own.
        folder = self._frontier.options.within.removesuffix("/")
        guesses = [f"{origin}/sitemap.xml"] * (not named) + [f"{origin}{folder}/sitemap.xml"] * bool(folder)
        level = self._new(named + guesses)
        room = _MOST_SITEMAPS
        for nesting in range(_MOST_NESTING + 1):
            below: list[str] = []
            for url in level:
                if self._is_cut_short():
                    return
                is_guess = not nesting and url in guesses and url not in named
                is_named = not nesting and not is_guess
                children = await self._read(url, is_named=is_named, is_guess=is_guess)
                if len(children) > room:
                    _leave_out(url, f"it takes the host past {_MOST_SITEMAPS:,} sitemaps")
                else:
                    room -= len(children)
                    below += self._new(children)
            level = below
        if level:
            _leave_out(level[0], f"indexes are nested more than {_MOST_NESTING} deep")

    def _new(self, listed: list[str]) -> list[str]:
        distinct = dict.fromkeys(urls.without_userinfo(url.partition("#")[0]) for url in listed)
        new = [url for url in distinct if url not in self._known]
        self._known.update(new)
        return new

    def _is_cut_short(self) -> bool:
        """Whether the crawl is already leaving pages out, so that more of them are of no use."""
        if self._store.progress.stopped:
            self._store.commit()
            return self._store.frontier.has_skipped(Reason.STOPPED)
        return self._frontier.allowance <= 0 and self._frontier.queues.page_count > 0

    async def _read(self, url: str, *, is_named: bool, is_guess: bool) -> list[str]:
        """Queue a sitemap's pages, and return the sitemaps that it lists."""
        # A robots.txt that names a sitemap means it to be read, whatever its rules say.
        ticket = Ticket(url, kind=Kind.SITEMAP, max_size=MAX_SITEMAP_BYTES, ignores_robots=is_named)
        try:
            sitemap = await self._fetch(ticket, is_guess=is_guess)
        except (FetchError, SitemapError) as error:
            is_forbidden = isinstance(error, RefusedError) and error.reason is Reason.ROBOTS
            self._store.progress.sitemap_failed |= not (is_forbidden or isinstance(error, _GoneError))
            if not (is_guess and is_forbidden):
                is_large = isinstance(error, FetchError) and error.code is ErrorCode.TOO_LARGE
                _leave_out(url, TOO_LARGE if is_large else str(error))
            return []
        for page in sitemap.pages:
            ticket = self._frontier.ticket(urls.identity(page, self._frontier.options.ignore_params))
            self._store.frontier.add_listed(ticket.id, sitemap.translations.get(page, ()))
            self._frontier.offer_unlinked(ticket)
        self._frontier.dispatcher.wake()
        return sitemap.sitemaps

    async def _fetch(self, ticket: Ticket, *, is_guess: bool) -> Sitemap:
        response = await self._frontier.dispatcher.follow(ticket)
        if 200 <= response.status < 300:
            return await asyncio.to_thread(parse_sitemap, response.body, response.url)
        if is_guess and response.status < 500 and response.status != 429:
            return Sitemap()
        raise (_GoneError if response.status in (404, 410) else SitemapError)(
            f"it answered {response.status}"
        )


def _leave_out(url: str, problem: str) -> None:
    logger.warning("Left out the sitemap %s: %s", url[:200], problem)
