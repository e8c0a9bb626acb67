"""Reading the sitemaps of the hosts that were crawled, and handing their URLs to the gate."""

import asyncio
import logging
from collections import deque

from scrapy.crawler import Crawler

from webcrawler.context import context_of
from webcrawler.download.errors import describe
from webcrawler.frontier.errands import Errands
from webcrawler.frontier.robots import fetch_robots
from webcrawler.web import urls
from webcrawler.web.sitemaps import MAX_SITEMAP_BYTES, SitemapError, parse_sitemap

logger = logging.getLogger(__name__)

_MOST_NESTING = 5
_AT_ONCE = 8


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
        host = self._context.queues.host(origin)
        robots = host.robots or await fetch_robots(self._errands, origin, self._context.user_agent)
        if robots.rules and robots.rules.sitemaps:
            for url in robots.rules.sitemaps:
                await self._read(url, 0)
        elif not self._context.gate.obeys_robots or robots.allows(f"{origin}/sitemap.xml"):
            await self._read(f"{origin}/sitemap.xml", 0, is_guess=True)

    async def _read(self, url: str, nesting: int, *, is_guess: bool = False) -> None:
        url = urls.without_userinfo(url.partition("#")[0])
        if url in self._known:
            return
        self._known.add(url)
        try:
            if nesting > _MOST_NESTING:
                raise SitemapError(f"indexes are nested more than {_MOST_NESTING} deep")
            response = await self._errands.follow(url, whole_body=True, download_maxsize=MAX_SITEMAP_BYTES)
            if not 200 <= response.status < 300:
                if is_guess:
                    return
                raise SitemapError(f"it answered {response.status}")
            sitemap = parse_sitemap(response.body, response.url)
        except Exception as error:
            problem = error if isinstance(error, SitemapError) else describe(error)
            logger.warning("Left out the sitemap %s: %s", url, problem)
            return
        for page in sitemap.pages:
            self._context.gate.admit_listed(urls.identity(page, self._context.options.ignore_params))
        self._errands.wake_engine()
        for child in sitemap.sitemaps:
            await self._read(child, nesting + 1)
