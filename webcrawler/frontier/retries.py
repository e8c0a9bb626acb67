"""Trying again after a failure or a refusal, and telling a broken page from a host that is down.

The evidence is a control: a request for a page that the host served before.
"""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from time import time
from typing import Protocol

from webcrawler.errors import ErrorCode, FetchError
from webcrawler.frontier.hosts import Host
from webcrawler.frontier.queues import URGENT, HostQueues
from webcrawler.frontier.refusals import Refusals
from webcrawler.frontier.settings import FrontierSettings
from webcrawler.records import Fetched
from webcrawler.store.records import Kind, Ticket
from webcrawler.store.writer import Writer
from webcrawler.supervisor import Supervisor
from webcrawler.web import urls
from webcrawler.web.redirects import redirect_target
from webcrawler.web.walls import LARGEST_NOTICE, Wall, wall_in

logger = logging.getLogger(__name__)

_REFUSALS = (429, 503)
_PAGES_OWN = ErrorCode.TOO_LARGE, ErrorCode.DECODING, ErrorCode.UNSENDABLE, ErrorCode.NEEDS_BROWSER
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 60
_LONG_PAUSE = 10
_FAILURES_BEFORE_A_CONTROL = 8
_MOST_HOPS_THROUGH_A_WALL = 4
# Seconds to wait for: a host that is down, the same where the user limits retries, and a start URL.
_OUTAGE_PATIENCE, _SHORT_PATIENCE, _START_PATIENCE = 30, 2, 24


def is_turned_away(status: int | None, code: ErrorCode | None = None) -> bool:
    """Whether an outage or a bot wall would answer, or fail, so."""
    return code not in _PAGES_OWN and (status is None or status >= 500 or status in (401, 403, 408, 429))


class _Sender(Protocol):
    wake: Callable[[], None]

    async def fetch(self, ticket: Ticket) -> Fetched: ...


@dataclass(slots=True)
class _Health:
    """What one host's answers have shown."""

    host: Host
    refusals: Refusals
    served_since: float = 0  # when the latest request that it served was sent
    refused_since: float = 0
    failures_in_a_row: int = 0
    is_up: asyncio.Future[bool] | None = None  # the first control's verdict, during a test
    was_reported: bool = False


class Retries:
    """A failure gets RETRY_TIMES retries. A 429 or 503 gets as many as it takes, unless the user set that.

    `answered` and `failed` return whether to send the ticket again, and set its `not_before`.
    """

    def __init__(
        self,
        settings: FrontierSettings,
        queues: HostQueues,
        store: Writer,
        supervisor: Supervisor,
        sender: _Sender,
    ) -> None:
        self._settings, self._queues, self._store = settings, queues, store
        self._supervisor, self._sender = supervisor, sender
        self._healths: dict[Host, _Health] = {}

    def look_for_wall(self, ticket: Ticket, status: int, location: bytes | None, body: bytes) -> None:
        """Set the page's `wall`. This comes before `answered`."""
        wall = self._wall(ticket.url, status, location, body)
        ticket.wall = wall.cause if wall else ""
        if wall and not (refusals := self._health(ticket.url).refusals).control:
            # With no other page to go by, it is its own control where it cannot always have been like this.
            earlier = self._store.pages.body(ticket.stored.body_id) if ticket.stored else None
            if wall.is_certain or (earlier and not wall_in(ticket.url, 200, None, earlier)):
                refusals.control = ticket.url

    def _wall(self, url: str, status: int, location: bytes | None, body: bytes) -> Wall | None:
        """A signed-in crawl's sign-in pages are for its session to judge."""
        wall = wall_in(url, status, location, body)
        return None if wall and wall.is_sign_in and self._settings.is_signed_in else wall

    def answered(self, ticket: Ticket, status: int, retry_after: float | None) -> bool:
        health = self._health(ticket.url)
        if ticket.kind is Kind.CONTROL:
            self._control_answered(health, ticket, status, retry_after)
            return False
        if status in _REFUSALS:
            return self._refused(health, ticket, status, retry_after)
        if status in self._settings.retry_statuses:
            return self._failed(health, ticket)
        was_paused = health.host.pace.rounds_refused
        health.refusals.served(ticket.url, time())
        # Redirects, error pages and robots.txt often come from a proxy that outlives the site behind it.
        if ticket.kind is Kind.PAGE and (status < 300 or status == 304) and not ticket.wall:
            health.refusals.control, health.failures_in_a_row = ticket.url, 0
            health.served_since = max(health.served_since, ticket.sent_at)
        if was_paused:
            self._queues.line_up(health.host)
        return False

    def failed(self, ticket: Ticket, code: ErrorCode, *, is_retryable: bool) -> bool:
        health, now = self._health(ticket.url), time()
        if ticket.kind is Kind.CONTROL:
            self._control_answered(health, ticket, None, None)
            return False
        if code is ErrorCode.SHORTAGE and ticket.max_retries is None:  # no fault of the site's
            ticket.failed_at = ticket.failed_at or now
            if now - ticket.failed_at < _START_PATIENCE:
                return self._again(ticket, 1, is_free=True)
        if code is ErrorCode.CONNECTION_REFUSED:
            self._test(health)
        return is_retryable and self._failed(health, ticket)

    async def is_page_at_fault(self, ticket: Ticket) -> bool:
        """For a page that failed for good: false where its host has stopped serving the others too."""
        health, failed_at = self._health(ticket.url), ticket.failed_at or time()
        if health.host.death:
            return False
        if health.host.lanes and health.served_since < failed_at:
            await asyncio.sleep(0.1)  # the next page's answer may spare the host a control
        verdict = None if health.served_since >= failed_at else self._test(health)
        return not verdict or await asyncio.shield(verdict)

    def give_up(self, host: Host, cause: str) -> None:
        """Its queue is skipped as `unreachable`, and a resume asks for those pages again."""
        if not host.death:
            host.death = self._store.frontier.dead_hosts[host.origin] = cause
            self._queues.line_up(host)

    def forget(self, host: Host) -> bool:
        """Keep only the control of a host that is to be shelved. False while it is being tested."""
        if health := self._healths.get(host):
            if health.is_up:
                return False
            host.control = self._healths.pop(host).refusals.control
        return True

    def _health(self, url: str) -> _Health:
        if not (health := self._healths.get(host := self._queues.host_of(url))):
            health = self._healths[host] = _Health(host, Refusals(host.pace))
            health.refusals.control = host.control or self._served_before_resuming.get(host.origin)
        return health

    @cached_property
    def _served_before_resuming(self) -> dict[str, str]:
        return self._store.pages.origins() if self._store.is_resumed else {}

    def _refused(self, health: _Health, ticket: Ticket, status: int, retry_after: float | None) -> bool:
        host, refusals, now = health.host, health.refusals, time()
        if ticket.max_retries == 0 and not refusals.control:
            return False  # a link check on a site that we do not crawl is not waited for
        ticket.failed_at, health.refused_since = ticket.failed_at or now, health.refused_since or now
        wait = refusals.refused(ticket.url, now, ticket.sent_at, retry_after)
        self._send_due_control(health)
        pause = host.pace.ready_at - now - host.pace.floor
        is_at_start = ticket.is_start and not refusals.control
        if host.pace.is_shut(now):
            self.give_up(host, f"it answers {status}, and stays shut for five minutes or more")
        elif is_at_start and now + pause - health.refused_since > max(
            _START_PATIENCE, (retry_after or 0) + 5
        ):
            self.give_up(host, f"it kept answering {status}")
        if wait is None or host.death:
            why = "this page stays refused while others are served"
        elif status not in self._settings.retry_statuses or (
            ticket.kind is Kind.ROBOTS and pause > _LONG_PAUSE
        ):
            why = "refused"
        elif self._again(ticket, wait, is_free=self._is_patient(ticket)):
            if (is_at_start or pause > _LONG_PAUSE) and not health.was_reported:
                health.was_reported = True
                logger.warning("Waiting for %s, which answers %d.", host.origin, status)
            return True
        else:
            why = "refused, with no retry left (RETRY_TIMES)"
        refusals.forget(ticket.url)
        ticket.given_up = f"given up after status {status}: {why}"
        return False

    def _failed(self, health: _Health, ticket: Ticket) -> bool:
        if not ticket.failed_at:
            ticket.failed_at = time()
            health.failures_in_a_row += 1
            if health.failures_in_a_row == _FAILURES_BEFORE_A_CONTROL:
                self._test(health)
        wait = min(_FIRST_WAIT * 2 ** min(ticket.attempts, 10), _LONGEST_WAIT)
        return self._again(ticket, wait, is_free=health.host.is_down and self._is_patient(ticket))

    def _is_patient(self, ticket: Ticket) -> bool:
        """Whether to wait for the host for as long as it takes, whatever RETRY_TIMES is."""
        is_limited = self._settings.counts_every_retry or ticket.max_retries is not None
        return not is_limited and ticket.kind is not Kind.ROBOTS

    def _again(self, ticket: Ticket, wait: float, *, is_free: bool) -> bool:
        most = self._settings.retry_times if ticket.max_retries is None else ticket.max_retries
        if not is_free and ticket.attempts >= most:
            return False
        ticket.attempts += not is_free
        ticket.not_before = time() + wait
        return True

    # Is the host down?

    def _test(self, health: _Health) -> asyncio.Future[bool] | None:
        """None where it has served no page that could be a control."""
        if not health.is_up and health.refusals.control and not health.host.death:
            health.is_up = asyncio.get_running_loop().create_future()
            self._supervisor.run(self._wait_out_outage(health, health.refusals.control, health.is_up))
        return health.is_up

    async def _wait_out_outage(self, health: _Health, url: str, is_up: asyncio.Future[bool]) -> None:
        host, began = health.host, time()
        patience = _SHORT_PATIENCE if self._settings.counts_every_retry else _OUTAGE_PATIENCE
        for attempt in count():
            sent_at = time()
            cause = await self._ask(url)
            if not attempt:
                is_up.set_result(not cause)
            if not cause or host.death:
                health.served_since = sent_at
                break
            if attempt and time() - began > patience:
                self.give_up(host, cause)
                break
            if attempt == 2:
                logger.warning("Waiting for %s: %s.", host.origin, cause)
            host.is_down = True
            await asyncio.sleep(min(0.5 + (time() - began) / 2, 3))
        host.is_down, health.is_up, health.failures_in_a_row = False, None, 0
        self._queues.line_up(host)
        self._sender.wake()

    async def _ask(self, control_url: str) -> str:
        """How a control is turned away, if it is. A redirect that looks like a wall may only set a cookie."""
        cause, url = "", control_url
        try:
            for _hop in range(_MOST_HOPS_THROUGH_A_WALL):
                _, status, headers, body, *_ = await self._sender.fetch(_control(url))
                if is_turned_away(status):
                    return cause or f"it answers {status}, even for a page that it served"
                wall = self._wall(url, status, next(iter(headers.get(b"Location", ())), None), body)
                cause = cause or (wall.cause if wall else "")
                if not (cause and (target := redirect_target(url, status, headers))):
                    return cause if wall or urls.identity(url) != control_url else ""
                if urls.origin(target) != urls.origin(url):
                    break
                url = target.partition("#")[0]
        except FetchError as error:
            return cause or str(error) * is_turned_away(None, error.code)
        return cause

    # Are we too fast for it?

    def _send_due_control(self, health: _Health) -> None:
        if url := health.refusals.take_control():
            self._queues.add_other(_control(url))
            self._queues.line_up(health.host)

    def _control_answered(
        self, health: _Health, ticket: Ticket, status: int | None, retry_after: float | None
    ) -> None:
        served = status is not None and status < 500 and status not in _REFUSALS
        if ticket.answer:  # a test for an outage, which reads the answer itself
            health.host.pace.told_to_wait(time(), min(retry_after or 0, _OUTAGE_PATIENCE))
            return
        health.refusals.control_answered(time(), ticket.sent_at, retry_after, served=served)
        self._send_due_control(health)
        self._queues.line_up(health.host)


def _control(url: str) -> Ticket:
    """It is the host that must answer, and not a cache."""
    headers = {"Cache-Control": "no-cache"}
    ticket = Ticket(url, kind=Kind.CONTROL, priority=URGENT, headers=headers, ignores_robots=True)
    ticket.body_prefix = LARGEST_NOTICE + 1  # it may be a huge file, of which the crawl took only the head
    return ticket
