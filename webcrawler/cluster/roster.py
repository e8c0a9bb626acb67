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
_SECONDS_BETWEEN_LOOKS = 0.05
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
        self._connection = AsyncExitStack()
        self._watching: asyncio.Task[None] | None = None
        crawler.signals.connect(self._open, scrapy_signals.spider_opened)
        crawler.signals.connect(self._close, scrapy_signals.spider_closed)
        crawler.signals.connect(self._notes, signals.summary_notes)

    async def run(
        self,
        kind: str,
        order: Callable[[Member], Awaitable[Result]],
        url: str,
        is_unable: Callable[[Member], bool] = lambda _: False,
    ) -> Result:
        """Run `order` with the least loaded worker, and again with another if that one is lost.

        So too where the order fails and its worker then `is_unable`, as long as another is not.
        Raises the order's own exception, CrawlError or CrawlClosingError.
        """
        losses = 0
        while losses < _MOST_LOSSES:
            usable = await self._usable()
            member = min(usable, key=lambda member: (is_unable(member), member.load, member.done[kind]))
            try:
                result = await order(member)
            except ChannelClosedError:
                losses += 1
            except Exception:
                if not is_unable(member) or all(map(is_unable, await self._usable())):
                    raise
            else:
                member.done[kind] += 1
                return result
        shown = urls.without_userinfo(url)[:200]
        raise ResumableError(f"{_MOST_LOSSES} workers in a row were lost while they had {shown}.")

    async def _usable(self) -> list[Member]:
        """Waits for at least one."""
        while not (usable := [member for member in self.joined if not member.channel.is_closed]):
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
            if (self._watching and self._watching.done()) or not self._crawler.engine.running:
                raise CrawlClosingError
        return usable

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
                new = [Member(each, workers[each], self._done[each]) for each in workers.keys() - known]
                openings = {member: asyncio.create_task(member.open(client, self._setup)) for member in new}
                for member in new:
                    self._joining[member.address] = asyncio.create_task(self._take_in(member, openings))
                await asyncio.sleep(HEARTBEAT_SECONDS)

    async def _take_in(self, member: Member, openings: dict[Member, asyncio.Task[None]]) -> None:
        try:
            await asyncio.wait_for(openings[member], _SECONDS_TO_JOIN)
            # Orders stay where they were sent, so the first to be ready must not get all the first ones.
            await asyncio.wait(openings.values(), timeout=_SECONDS_TO_WAIT_FOR_OTHERS)
            self.joined.append(member)
            self._lost.discard(member.address)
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
            if member not in self.joined:
                member.close()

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
