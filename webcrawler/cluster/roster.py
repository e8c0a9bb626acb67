"""The workers of a crawl: taking in those that join, dropping those that fail, and sharing out the orders."""

import asyncio
import logging
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from typing import TypeVar

from distributed import Client
from scrapy import signals as scrapy_signals
from scrapy.crawler import Crawler

from webcrawler import signals
from webcrawler.cluster.actor import HEARTBEAT_SECONDS
from webcrawler.cluster.channel import ChannelClosedError
from webcrawler.cluster.connecting import connect
from webcrawler.cluster.member import Member, UnfitWorkerError
from webcrawler.cluster.records import Setup
from webcrawler.console import Console
from webcrawler.errors import CrawlClosingError, ResumableError
from webcrawler.parts import part
from webcrawler.supervisor import Supervisor
from webcrawler.web import urls
from webcrawler.wording import counted

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

_SECONDS_TO_JOIN = 60
_SECONDS_TO_LEAVE = 5
_SECONDS_TO_WAIT_FOR_OTHERS = 2
_MOST_LOSSES = 10
_MOST_LINES = 20


class Roster:
    """Time is counted in heartbeats, so that a pause of the coordinator's own is held against no worker."""

    def __init__(self, crawler: Crawler, setup: Setup) -> None:
        self.joined: list[Member] = []
        self._crawler, self._setup = crawler, setup
        self._address, self._timeout = (
            crawler.settings["CLUSTER"],
            crawler.settings.getfloat("CLUSTER_TIMEOUT"),
        )
        self._joining: dict[str, asyncio.Task[None]] = {}
        self._unfit: set[str] = set()
        self._lost: set[str] = set()
        self._done: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._opening: set[str] = set()
        self._change, self._all_open = asyncio.Event(), asyncio.Event()
        self._connection = AsyncExitStack()
        self._watching: asyncio.Task[None] | None = None
        crawler.signals.connect(self._open, scrapy_signals.spider_opened)
        crawler.signals.connect(self._close, scrapy_signals.spider_closed)
        crawler.signals.connect(self._notes, signals.summary_notes)

    async def run(
        self,
        order: Callable[[Member], Awaitable[Result]],
        url: str,
        rank: Callable[[Member], float] = lambda _: 0,
    ) -> Result:
        """Run `order` with the least loaded worker, and again with another if that one is lost.

        `rank` adds to a worker's load. Raises the order's own exception, CrawlError or CrawlClosingError.
        """
        for _ in range(_MOST_LOSSES):
            while not (joined := [member for member in self.joined if not member.channel.is_closed]):
                await self._wait_for_a_change()
            member = min(joined, key=lambda member: member.load + rank(member))
            self.joined.remove(member)
            self.joined.append(member)  # equals take turns
            with suppress(ChannelClosedError):
                return await order(member)
        shown = urls.without_userinfo(url)[:200]
        raise ResumableError(f"{_MOST_LOSSES} workers in a row were lost while they had {shown}.")

    async def _wait_for_a_change(self) -> None:
        if not self._watching or not self._watching.done():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._change.wait(), HEARTBEAT_SECONDS)
        if (self._watching and self._watching.done()) or not self._crawler.engine.running:
            raise CrawlClosingError

    def _open(self) -> None:
        self._watching = part(self._crawler, Supervisor).run(self._watch())

    async def _close(self) -> None:
        self._drop_all()
        if self._watching:
            self._watching.cancel()
            await asyncio.wait([self._watching])
        with suppress(Exception):  # the scheduler may have gone
            await asyncio.wait_for(self._connection.aclose(), _SECONDS_TO_LEAVE)

    def _drop_all(self) -> None:
        for task in self._joining.values():
            task.cancel()
        while self.joined:
            self.joined.pop().close()

    async def _watch(self) -> None:
        client = await self._connection.enter_async_context(connect(self._crawler.settings))
        asking = asyncio.create_task(self._look_for_workers(client))
        patience, idle = self._timeout / HEARTBEAT_SECONDS, 0
        try:
            while True:
                await asyncio.sleep(HEARTBEAT_SECONDS)
                for member in list(self.joined):
                    member.silence += 1
                    if member.channel.is_closed or member.silence > patience + 1:
                        self._drop(member)
                idle = 0 if self.joined or self._joining.keys() - self._lost else idle + 1
                if idle and (asking.done() or client.status != "running"):
                    raise ResumableError(f"Lost the Dask scheduler at {self._address}.")
                if idle > patience:
                    raise ResumableError(f"The scheduler at {self._address} has no worker to use.")
                if idle == 2 and not self._unfit:
                    self._say(f"Waiting up to {self._timeout:g} s for a worker to join {self._address}.")
        finally:
            asking.cancel()
            self._drop_all()

    async def _look_for_workers(self, client: Client) -> None:
        """It ends when the scheduler does."""
        with suppress(Exception):
            while True:
                workers = await client.nthreads()
                self._unfit &= workers.keys()  # an upgraded one may come back at the same address
                known = self._unfit | self._joining.keys() | {member.address for member in self.joined}
                for address in workers.keys() - known:
                    member = Member(address, workers[address], self._done[address])
                    self._opening.add(address)
                    self._joining[address] = asyncio.create_task(self._take_in(member, client))
                await asyncio.sleep(HEARTBEAT_SECONDS)

    async def _take_in(self, member: Member, client: Client) -> None:
        try:
            async with asyncio.timeout(_SECONDS_TO_JOIN):
                await member.open(client, self._setup)
            await self._wait_for_others(member)
            self.joined.append(member)
            self._lost.discard(member.address)
            self._change.set()
            self._change = asyncio.Event()
        except UnfitWorkerError as error:
            self._unfit.add(member.address)
            self._say(f"The worker at {member.address} is not used: it {error}.")
        except Exception:
            logger.debug("The worker at %s did not join", member.address, exc_info=True)
            if member.address not in self._lost:
                self._say(f"The worker at {member.address} cannot be reached from this machine.")
            self._lost.add(member.address)
        finally:
            del self._joining[member.address]
            self._opening.discard(member.address)
            if member not in self.joined:
                member.close()

    async def _wait_for_others(self, member: Member) -> None:
        """Jobs stay where they were sent, so the first worker to be ready must not get all the first ones."""
        self._opening.discard(member.address)
        if not self._opening:
            self._all_open.set()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._all_open.wait(), _SECONDS_TO_WAIT_FOR_OTHERS)
        self._all_open.set()

    def _drop(self, member: Member) -> None:
        why = "has gone" if member.channel.is_closed else f"has not answered for {self._timeout:g} s"
        self._say(f"The worker at {member.address} {why}. What it had is done again.")
        self.joined.remove(member)
        self._lost.add(member.address)
        member.close()

    def _say(self, line: str) -> None:
        part(self._crawler, Console).say(line)

    def _notes(self) -> list[tuple[str, str]]:
        shares = sorted(self._done.items(), key=lambda share: -share[1]["download"])
        total, lines = sum(done["download"] for _, done in shares) or 1, []
        for address, done in shares:
            more = "".join(f", {done[kind]:,} {kind}" for kind in ("rendered", "extracted") if done[kind])
            share = f"{counted(done['download'], 'download')} ({done['download'] / total:.0%}){more}"
            lines += [f"{address}: {share}{', then lost' * (address in self._lost)}"] * bool(done)
        if len(lines) > _MOST_LINES:
            lines[_MOST_LINES:] = [f"and {len(lines) - _MOST_LINES:,} more"]
        return [("" if number else "Workers", line) for number, line in enumerate(lines)]
