"""Telling a broken page from a host that is down or behind a wall, and waiting for such a host.

The evidence is a control: a request for a page that the host served before.
"""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from time import time
from typing import Protocol

from webcrawler.errors import ErrorCode, FetchError
from webcrawler.frontier.flakiness import RandomFailures
from webcrawler.frontier.hosts import Host
from webcrawler.frontier.queues import URGENT, HostQueues
from webcrawler.frontier.refusals import Refusals
from webcrawler.frontier.settings import FrontierSettings
from webcrawler.frontier.wall_watch import WallWatch
from webcrawler.records import Fetched
from webcrawler.store.records import Kind, Ticket
from webcrawler.store.writer import Writer
from webcrawler.supervisor import Supervisor
from webcrawler.web import urls
from webcrawler.web.redirects import redirect_target
from webcrawler.web.walls import LARGEST_NOTICE

logger = logging.getLogger(__name__)

# Seconds to wait for a host that is down, and the same where the user limits retries.
OUTAGE_PATIENCE, _SHORT_PATIENCE = 30, 2
TRIES_DURING_AN_OUTAGE = 3
_PAGES_OWN = ErrorCode.TOO_LARGE, ErrorCode.DECODING, ErrorCode.UNSENDABLE, ErrorCode.NEEDS_BROWSER
_MOST_HOPS_THROUGH_A_WALL = 4


def is_turned_away(status: int | None, code: ErrorCode | None = None) -> bool:
    """Whether an outage or a bot wall would answer, or fail, so."""
    return code not in _PAGES_OWN and (status is None or status >= 500 or status in (401, 403, 408, 429))


def control_ticket(url: str) -> Ticket:
    """It is the host that must answer, and not a cache."""
    headers = {"Cache-Control": "no-cache"}
    ticket = Ticket(url, kind=Kind.CONTROL, priority=URGENT, headers=headers, ignores_robots=True)
    ticket.body_prefix = LARGEST_NOTICE + 1  # it may be a huge file, of which the crawl took only the head
    return ticket


class Sender(Protocol):
    wake: Callable[[], None]

    async def fetch(self, ticket: Ticket) -> Fetched: ...


@dataclass(slots=True)
class Health:
    """What one host's answers have shown."""

    host: Host
    refusals: Refusals
    failures: RandomFailures
    walls: WallWatch
    served_since: float = 0  # when the latest request that it served was sent
    refused_since: float = 0
    failures_in_a_row: int = 0
    start_tries: int = 0
    is_up: asyncio.Future[bool] | None = None  # the first control's verdict, during a test
    was_reported: bool = False


class Outages:
    def __init__(
        self,
        settings: FrontierSettings,
        queues: HostQueues,
        store: Writer,
        supervisor: Supervisor,
        sender: Sender,
    ) -> None:
        self._queues, self._store, self._supervisor, self._sender = queues, store, supervisor, sender
        self._patience = _SHORT_PATIENCE if settings.counts_every_retry else OUTAGE_PATIENCE
        self._mistaken: list[Ticket] = []

    async def serves_others(self, health: Health, since: float) -> bool:
        if health.host.lanes and health.served_since < since:
            await asyncio.sleep(0.1)  # the next page's answer may spare the host a control
        verdict = None if health.served_since >= since else self.test(health)
        return (not verdict or await asyncio.shield(verdict)) and not health.host.death

    def give_up(self, host: Host, cause: str) -> None:
        """Its queue is skipped as `unreachable`, and a resume asks for those pages again."""
        if not host.death:
            host.death = self._store.frontier.dead_hosts[host.origin] = cause
            self._queues.line_up(host)

    def test(self, health: Health) -> asyncio.Future[bool] | None:
        """Whether the host is up. None where it has served no page that could be a control."""
        url = health.walls.control or health.refusals.control
        if url and not health.is_up and not health.host.death:
            health.is_up = asyncio.get_running_loop().create_future()
            self._supervisor.run(self._wait_out(health, url, health.is_up))
        return health.is_up

    async def _wait_out(self, health: Health, url: str, is_up: asyncio.Future[bool]) -> None:
        host, began = health.host, time()
        for attempt in count():
            for _ in range(1 + health.failures.extra_tries):
                sent_at = time()
                if not (cause := await self._ask(health, url)) or attempt:
                    break
            if not attempt:
                is_up.set_result(not cause)
            if not cause or host.death:
                health.served_since = sent_at
                if attempt:
                    health.walls.lifted()
                break
            if attempt and time() - began > self._patience:
                self.give_up(host, cause)
                break
            if attempt == 2:
                logger.warning("Waiting for %s: %s.", host.origin, cause)
            host.is_down = True
            await asyncio.sleep(min(0.5 + (time() - began) / 2, 3))
        host.is_down, health.is_up, health.failures_in_a_row = False, None, 0
        self._queues.line_up(host)
        self._sender.wake()

    async def _ask(self, health: Health, control_url: str) -> str:
        """How a control is turned away, if it is. A redirect that looks like a wall may only set a cookie."""
        cause, url = "", control_url
        try:
            for _hop in range(_MOST_HOPS_THROUGH_A_WALL):
                _, status, headers, body, *_ = await self._sender.fetch(control_ticket(url))
                if is_turned_away(status):
                    return cause or f"it answers {status}, even for a page that it served"
                location = next(iter(headers.get(b"Location", ())), None)
                wall = health.walls.wall_at_control(url, status, location, body)
                cause = cause or wall
                if not (cause and (target := redirect_target(url, status, headers))):
                    if not wall and urls.identity(url) == control_url:
                        return ""
                    break
                if urls.origin(target) != urls.origin(url):
                    break
                url = target.partition("#")[0]
        except FetchError as error:
            return cause or str(error) * is_turned_away(None, error.code)
        self._mistaken += health.walls.take_mistaken()
        self.requeue_mistaken()
        return cause

    def requeue_mistaken(self) -> None:
        """A wall's first answers passed for pages. Those not yet stored wait for the next call."""
        tickets, self._mistaken = self._mistaken, []
        for ticket in tickets:
            if self._store.withdraw(ticket):
                self._queues.add_other(ticket)
            else:
                self._mistaken.append(ticket)
