"""Fetching and parsing on the workers. The coordinator's middlewares see each response between the two."""

import asyncio
from time import time

from scrapy.crawler import Crawler

from webcrawler.cluster.channel import ChannelClosedError
from webcrawler.cluster.member import Member
from webcrawler.cluster.records import ANY_HOST
from webcrawler.cluster.roster import Roster
from webcrawler.errors import ErrorCode, FetchError
from webcrawler.fetch.guard import AddressGuard
from webcrawler.fetch.request import FetchRequest
from webcrawler.frontier.frontier import Frontier
from webcrawler.handlers.http import RemoteFetcher
from webcrawler.parse.options import Hints
from webcrawler.parse.pool import ParserPool
from webcrawler.parts import part
from webcrawler.records import Fetched, Parsed
from webcrawler.web import urls

_ROOM_FOR_A_CORE = 16


class ClusterFetcher(RemoteFetcher):
    def __init__(self, crawler: Crawler, roster: Roster) -> None:
        self._crawler, self._roster = crawler, roster

    async def fetch(self, request: FetchRequest) -> Fetched:
        private_host = await self._private_host(request.url)
        is_late, offline = not self._roster.joined, list[Member]()

        async def order(member: Member) -> Fetched:
            nonlocal is_late
            if is_late:
                await self._wait_for_turn(request.url)
            is_late = True
            try:
                fetched: Fetched = await member.channel.call("fetch", request, private_host)
            except ChannelClosedError:
                if request.is_repeatable:
                    raise
                raise FetchError(ErrorCode.CONNECTION, "the worker that was sending it was lost") from None
            except FetchError as error:
                # A machine with no network fails fastest, and so would draw the retries too.
                if error.code is ErrorCode.SHORTAGE and request.is_repeatable:
                    offline.append(member)
                raise
            return fetched

        return await self._roster.run("download", order, request.url, is_unable=offline.__contains__)

    async def _private_host(self, url: str) -> str | None:
        """The host that may have a private address, as far as this request goes."""
        guard, host = part(self._crawler, AddressGuard), urls.host_and_port(url)[0].strip("[]")
        if await guard.may_be_private(ANY_HOST):
            return ANY_HOST
        return host if await guard.is_private_start(host) else None

    async def _wait_for_turn(self, url: str) -> None:
        """A request that has missed its turn takes the host's next one."""
        pace = part(self._crawler, Frontier).queues.host_of(url).pace
        pace.sent(turn := max(time(), pace.ready_at))
        await asyncio.sleep(turn - time())


class ClusterParser(ParserPool):
    """It starts no process on this machine."""

    def __init__(self, roster: Roster) -> None:
        self._roster = roster

    @property
    def pages_away(self) -> int:
        """Here that includes those being rendered or extracted, of which each worker needs its fill."""
        joined = self._roster.joined
        return sum(min(member.channel.backlog, _ROOM_FOR_A_CORE * member.cores) for member in joined)

    async def parse(self, fetched: Fetched, hints: Hints) -> Parsed:
        def order(member: Member) -> asyncio.Future[Parsed]:
            return member.channel.call("parse", fetched, hints)

        return await self._roster.run("parsed", order, fetched.url)

    def close(self) -> None:
        """The workers' pools end with their actors."""
