"""Fetching and parsing on the workers.

A worker parses a page as soon as it has it. That result stands only if the middlewares leave
the response as it was; if not, the changed one goes out to be parsed.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from math import inf
from time import time
from weakref import WeakKeyDictionary, WeakValueDictionary

from scrapy import Request
from scrapy.crawler import Crawler

from webcrawler import meta
from webcrawler.cluster.channel import ChannelClosedError
from webcrawler.cluster.member import Member
from webcrawler.cluster.records import ANY_HOST, as_parsed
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
from webcrawler.store.records import Kind, Ticket
from webcrawler.web import urls

_ROOM_FOR_A_CORE = 16


@dataclass(eq=False)
class Download:
    """A page as a worker has it."""

    member: Member
    key: int
    fetched: Fetched
    hints: Hints
    parsing: asyncio.Future[Parsed | None] | None  # None once it has been used


class ClusterFetcher(RemoteFetcher):
    def __init__(self, crawler: Crawler, roster: Roster) -> None:
        #: What the parser will be told of a page.
        self.hints_for: Callable[[Ticket, bool], Hints] = lambda ticket, wants_fingerprint: Hints()
        #: Each is forgotten together with its request.
        self.by_request: WeakKeyDictionary[Request, Download] = WeakKeyDictionary()
        self.by_url: WeakValueDictionary[str, Download] = WeakValueDictionary()
        self._crawler, self._roster = crawler, roster

    async def fetch(self, carrier: Request, request: FetchRequest) -> Fetched:
        private_host, ticket = await self._private_host(request.url), meta.ticket_of(carrier)
        is_late, troubled = not self._roster.joined, list[Member]()

        async def order(member: Member) -> Fetched:
            nonlocal is_late
            if is_late:
                await self._wait_for_turn(request.url)
            is_late = True
            try:
                if ticket and ticket.kind is Kind.PAGE:
                    fetched = await self._fetch_page(member, carrier, ticket, request, private_host)
                else:
                    fetched = await member.channel.call("fetch", request, private_host)
            except ChannelClosedError:
                if request.is_repeatable:
                    raise
                raise FetchError(ErrorCode.CONNECTION, "the worker that was sending it was lost") from None
            except FetchError as error:
                # A machine with no network fails fastest, and so would draw the retries too.
                if error.code is ErrorCode.SHORTAGE and request.is_repeatable:
                    troubled.append(member)
                raise
            member.done["download"] += 1
            return fetched

        while True:
            known = len(troubled)
            try:
                return await self._roster.run(
                    order, request.url, lambda member: inf if member in troubled else 0
                )
            except FetchError:
                if len(troubled) == known or len(troubled) >= len(self._roster.joined):
                    raise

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

    async def _fetch_page(
        self,
        member: Member,
        carrier: Request,
        ticket: Ticket,
        request: FetchRequest,
        private_host: str | None,
    ) -> Fetched:
        # Whether the fingerprint is wanted is known only later, so the worker always takes it.
        has_traps = bool(part(self._crawler, Frontier).admission.traps)
        hints = self.hints_for(ticket, has_traps)
        arrival: asyncio.Future[Fetched] = asyncio.get_running_loop().create_future()

        def arrive(fetched: Fetched) -> None:
            if not arrival.done():
                arrival.set_result(fetched)

        def end(parsing: asyncio.Future[Parsed | None]) -> None:
            if not parsing.cancelled() and (error := parsing.exception()) and not arrival.done():
                arrival.set_exception(error)

        with member.channel.offering(arrive) as key:
            keeps = bool(carrier.meta.get(meta.EXTRACTORS))
            parsing = member.channel.call(
                "fetch_and_parse", request, private_host, ticket.url, hints, key, keeps
            )
            parsing.add_done_callback(end)
            try:
                fetched = await arrival
            except asyncio.CancelledError:
                parsing.cancel()
                raise
        download = Download(member, key, as_parsed(fetched, ticket.url), hints, parsing)
        self.by_request[carrier] = self.by_url[ticket.url] = download
        return fetched


class ClusterParser(ParserPool):
    """It starts no process on this machine."""

    def __init__(self, crawler: Crawler, roster: Roster, fetcher: ClusterFetcher) -> None:
        self._crawler, self._roster, self._fetcher = crawler, roster, fetcher

    @property
    def pages_away(self) -> int:
        """Here that includes those being rendered or extracted, of which each worker needs its fill."""
        joined = self._roster.joined
        return sum(min(member.channel.backlog, _ROOM_FOR_A_CORE * member.cores) for member in joined)

    async def parse(self, fetched: Fetched, hints: Hints) -> Parsed:
        if (download := self._fetcher.by_url.get(fetched.url)) and (parsing := download.parsing):
            is_foreseen = hints._replace(wants_fingerprint=download.hints.wants_fingerprint) == download.hints
            if is_foreseen and fetched == download.fetched:
                download.parsing = None
                with suppress(ChannelClosedError):
                    if parsed := await parsing:
                        parsed.fingerprint = parsed.fingerprint if hints.wants_fingerprint else None
                        return parsed
        self._crawler.stats.inc_value("cluster/parsed_again")
        return await self._roster.run(partial(_parse, fetched, hints), fetched.url)

    def close(self) -> None:
        """The workers' pools end with their actors."""


def _parse(fetched: Fetched, hints: Hints, member: Member) -> asyncio.Future[Parsed]:
    return member.channel.call("parse", fetched, hints)
