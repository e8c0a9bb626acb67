"""Reading the sitemaps of the hosts that were crawled, and handing their URLs to the gate."""

import asyncio
import logging
from collections import deque

from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError

from webcrawler.context import context_of
from webcrawler.frontier.errands import Errands
from webcrawler.frontier.robots import fetch_robots, learn_robots
from webcrawler.handlers.errors import fetch_error
from webcrawler.store.records import Reason
from webcrawler.web import urls
from webcrawler.web.sitemaps import MAX_SITEMAP_BYTES, TOO_LARGE, Sitemap, SitemapError, parse_sitemap

logger = logging.getLogger(__name__)

_MOST_NESTING = 5
_MOST_SITEMAPS = 50_000  # for each host: as many as one index may list
_AT_ONCE = 8


class _GoneError(SitemapError):
    """Unlike other failures, it hides nothing: the site no longer lists those pages."""


class SitemapReader:
    def __init__(self, crawler: Crawler) -> None:
        self._context = context_of(crawler)
        self._errands = Errands(crawler)
        self._known: set[str] = set()

    async def read_all(self) -> None:
        origins = self._context.store.pages.origins()
        if "*" in self._context.options.hosts:  # else every site that is linked would be crawled whole
            origins = list(filter(self._context.gate.scope.is_start_site, origins))
        waiting = deque(origins)

        async def work() -> None:
            while waiting:
                await self._read_host(waiting.popleft())

        await asyncio.gather(*(work() for _ in range(_AT_ONCE)))

    async def _read_host(self, origin: str) -> None:
        """Level by level, so that an index is always met at its least depth."""
        host = self._context.queues.host(origin)
        if self._context.gate.obeys_robots:
            robots = await learn_robots(self._errands, host, self._context.user_agent)
        else:  # only for its Sitemap lines
            robots = await fetch_robots(self._errands, origin, self._context.user_agent)
        named = robots.rules.sitemaps if robots.rules else []
        level = self._new(named or [f"{origin}/sitemap.xml"])
        room = _MOST_SITEMAPS
        for nesting in range(_MOST_NESTING + 1):
            below: list[str] = []
            for url in level:
                if self._is_cut_short():
                    return
                is_named, is_guess = not nesting and bool(named), not nesting and not named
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
        context = self._context
        if context.progress.stopped:
            context.store.commit()
            return context.store.frontier.has_skipped(Reason.STOPPED)
        return context.gate.allowance <= 0 and context.queues.ticket_count > 0

    async def _read(self, url: str, *, is_named: bool, is_guess: bool) -> list[str]:
        """Queue a sitemap's pages, and return the sitemaps that it lists."""
        robots = self._context.queues.host_of(url).robots
        # A robots.txt that names a sitemap means it to be read, whatever its rules say.
        if not is_named and self._context.gate.obeys_robots and robots and not robots.allows(url):
            if not is_guess:
                _leave_out(url, "robots.txt forbids it")
            return []
        try:
            sitemap = await self._fetch(url, is_guess=is_guess)
        except Exception as error:
            self._context.progress.sitemap_failed |= not isinstance(error, _GoneError)
            _leave_out(url, str(error) if isinstance(error, SitemapError) else str(fetch_error(error)))
            return []
        for page in sitemap.pages:
            self._context.gate.admit_listed(urls.identity(page, self._context.options.ignore_params))
        self._errands.wake_engine()
        return sitemap.sitemaps

    async def _fetch(self, url: str, *, is_guess: bool) -> Sitemap:
        try:
            response = await self._errands.follow(url, download_maxsize=MAX_SITEMAP_BYTES)
        except DownloadCancelledError:
            raise SitemapError(TOO_LARGE) from None
        if 200 <= response.status < 300:
            return await asyncio.to_thread(parse_sitemap, response.body, response.url)
        if is_guess and response.status < 500 and response.status != 429:
            return Sitemap()
        raise (_GoneError if response.status in (404, 410) else SitemapError)(
            f"it answered {response.status}"
        )


def _leave_out(url: str, problem: str) -> None:
    logger.warning("Left out the sitemap %s: %s", url[:200], problem)
