"""Working through the queue of checks: many hosts side by side, and a few requests to each."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator

from scrapy.crawler import Crawler

from webcrawler.context import context_of
from webcrawler.download.checks.probe import Probe
from webcrawler.download.checks.wanted import WantedUrls
from webcrawler.frontier.errands import Errands
from webcrawler.store.checks import Check
from webcrawler.wording import counted

_AT_ONCE_ON_ANOTHER_SITE = 4
# Each costs two whole timeouts, so a host that never answers is not asked for all its URLs.
_MOST_TIMEOUTS_IN_A_ROW = 4


class LinkChecker:
    def __init__(self, crawler: Crawler) -> None:
        self._context = context_of(crawler)
        self._checks = self._context.store.checks
        self._errands = Errands(crawler)
        self._wanted = WantedUrls(self._context, self._errands)
        self._concurrency = crawler.settings.getint("CONCURRENT_REQUESTS") or 100
        self._in_hand: set[int] = set()

    async def check_all(self) -> None:
        await self._wanted.queue_all()
        if waiting := self._count_waiting():
            self._context.console.say(f"Checking {counted(waiting, 'link')}.")
        while self._count_waiting() and not self._context.progress.stopped:
            await self._share_out(self._checks.waiting_origins(), self._check_host, self._concurrency)

    def _count_waiting(self) -> int:
        self._context.store.commit()
        if failure := self._context.store.failure:
            raise failure
        return self._checks.count_waiting()

    async def _check_host(self, origin: str) -> None:
        timeouts = 0

        async def check(url: str) -> None:
            nonlocal timeouts
            if timeouts < _MOST_TIMEOUTS_IN_A_ROW:
                probe = Probe(self._context, self._errands, self._wanted, self._in_hand)
                await probe.run(url)
                timeouts = timeouts + 1 if probe.timed_out else 0
            elif not self._checks.is_done(url_id := self._context.gate.seen.number(url)):
                self._checks.record(url_id, Check(skipped="unresponsive"))

        at_once = self._concurrency if self._wanted.is_own(f"{origin}/") else _AT_ONCE_ON_ANOTHER_SITE
        await self._share_out(self._checks.waiting(origin), check, at_once)

    async def _share_out(
        self, jobs: Iterator[str], do: Callable[[str], Awaitable[None]], workers: int
    ) -> None:
        async def work() -> None:
            while not self._context.progress.stopped and (job := next(jobs, None)):
                await do(job)

        await asyncio.gather(*(work() for _ in range(workers)))
