"""Trying again after a failure or a refusal."""

import logging
from collections import deque
from functools import cached_property
from time import time

from webcrawler.errors import ErrorCode
from webcrawler.frontier.flakiness import RandomFailures
from webcrawler.frontier.hosts import Host
from webcrawler.frontier.outages import (
    OUTAGE_PATIENCE,
    Health,
    Outages,
    Sender,
    control_ticket,
    is_turned_away,
)
from webcrawler.frontier.queues import HostQueues
from webcrawler.frontier.refusals import PROMPTLY, Refusals
from webcrawler.frontier.settings import FrontierSettings
from webcrawler.frontier.wall_watch import WallWatch
from webcrawler.store.records import Kind, StoredVersion, Ticket
from webcrawler.store.writer import Writer
from webcrawler.supervisor import Supervisor
from webcrawler.web.walls import Outline, outline, wall_in

logger = logging.getLogger(__name__)

_REFUSALS = (429, 503)
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 60
_LONG_PAUSE = 10
_FAILURES_BEFORE_A_CONTROL = 8
_ANSWERS_REMEMBERED = 256
_START_PATIENCE = 24  # seconds
# A whole host depends on its robots.txt and its first page, before anything shows that it fails at random.
_EXTRA_TRIES_AT_THE_START = 7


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
        sender: Sender,
    ) -> None:
        self._settings, self._queues, self._store = settings, queues, store
        self.outages = Outages(settings, queues, store, supervisor, sender)
        self._healths: dict[Host, Health] = {}
        self._passed: deque[tuple[Ticket, Outline]] = deque(maxlen=_ANSWERS_REMEMBERED)

    def look_for_wall(self, ticket: Ticket, status: int, location: bytes | None, body: bytes) -> None:
        """Set the page's `wall`. This comes before `answered`."""
        health = self._health(ticket.url)
        wall = None if is_turned_away(status) else health.walls.wall(ticket, status, location, body)
        ticket.wall = wall.cause if wall else ""
        # With no other page to go by, it is its own control where it cannot always have been like this.
        if wall and not health.refusals.control and (wall.is_certain or self._was_no_wall(ticket)):
            health.refusals.control = ticket.url

    def _was_no_wall(self, ticket: Ticket) -> bool:
        """In an earlier crawl."""
        url, body = ticket.url, self._served_body(ticket.stored)
        return bool(body and not wall_in(url, outline(url, 200, None, body), body))

    def _served_body(self, stored: StoredVersion | None) -> bytes | None:
        """Release 1.0.0 did not keep that of a rendered page."""
        body_id = stored and (stored.served_body_id or (not stored.rendered and stored.body_id))
        return self._store.pages.body(body_id) if body_id else None

    def answered(self, ticket: Ticket, status: int, retry_after: float | None) -> bool:
        health = self._health(ticket.url)
        if ticket.kind is Kind.CONTROL:
            self._control_answered(health, ticket, status, retry_after)
            return False
        if status in _REFUSALS:
            return self._refused(health, ticket, status, retry_after)
        if status in self._settings.retry_statuses:
            return self._failed(health, ticket, may_be_chance=True)
        was_paused = health.host.pace.rounds_refused
        health.refusals.served(ticket.url, time())
        health.failures.served(ticket.url)
        health.start_tries = 0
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
            self.outages.test(health)
        return is_retryable and self._failed(health, ticket, may_be_chance=code is ErrorCode.CONNECTION)

    async def is_page_at_fault(self, ticket: Ticket) -> bool:
        """For a page that failed for good: false where its host has stopped serving the others too."""
        health = self._health(ticket.url)
        since = time() if ticket.wall or not ticket.failed_at else ticket.failed_at
        if health.host.death or not await self.outages.serves_others(health, since):
            return False
        if ticket.wall:
            health.walls.acquit()
        return True

    def give_up(self, host: Host, cause: str) -> None:
        self.outages.give_up(host, cause)

    def forget(self, host: Host) -> bool:
        """Keep only the control of a host that is to be shelved. False while it is being tested."""
        if health := self._healths.get(host):
            if health.is_up:
                return False
            host.control = self._healths.pop(host).refusals.control
        return True

    def _health(self, url: str) -> Health:
        if not (health := self._healths.get(host := self._queues.host_of(url))):
            walls = WallWatch(self._passed, is_signed_in=self._settings.is_signed_in)
            health = self._healths[host] = Health(host, Refusals(host.pace), RandomFailures(), walls)
            health.refusals.control = host.control or self._served_before_resuming.get(host.origin)
            url_id = self._store.urls.find(control) if (control := health.refusals.control) else None
            if control and url_id and (body := self._served_body(self._store.pages.stored_version(url_id))):
                walls.resume(control, body, self._store.progress.pages)
        return health

    @cached_property
    def _served_before_resuming(self) -> dict[str, str]:
        return self._store.pages.origins() if self._store.is_resumed else {}

    def _refused(self, health: Health, ticket: Ticket, status: int, retry_after: float | None) -> bool:
        host, refusals, now = health.host, health.refusals, time()
        if ticket.max_retries == 0 and not refusals.control:
            return False  # a link check on a site that we do not crawl is not waited for
        ticket.failed_at, health.refused_since = ticket.failed_at or now, health.refused_since or now
        wait = refusals.refused(ticket.url, now, ticket.sent_at, retry_after, self._queues.page_count)
        self._send_due_control(health)
        pause = host.pace.ready_at - now - host.pace.floor
        is_at_start = ticket.is_start and not refusals.control
        if host.pace.is_shut(now):
            self.give_up(host, f"it answers {status}, and stays shut for five minutes or more")
        elif is_at_start and now + pause - health.refused_since > max(
            _START_PATIENCE, (retry_after or 0) + 5
        ):
            self.give_up(host, f"it kept answering {status}")
        is_free = self._is_patient(ticket) or self._take_a_start_try(health, ticket)
        if wait is None or host.death:
            why = "this page stays refused while others are served"
        elif status not in self._settings.retry_statuses or (
            ticket.kind is Kind.ROBOTS and pause > _LONG_PAUSE
        ):
            why = "refused"
        elif self._again(ticket, wait, is_free=is_free):
            if (is_at_start or pause > _LONG_PAUSE) and not health.was_reported:
                health.was_reported = True
                logger.warning("Waiting for %s, which answers %d.", host.origin, status)
            return True
        else:
            why = "refused, with no retry left (RETRY_TIMES)"
        refusals.forget(ticket.url)
        ticket.given_up = f"given up after status {status}: {why}"
        return False

    def _failed(self, health: Health, ticket: Ticket, *, may_be_chance: bool) -> bool:
        extra_tries, is_patient = health.failures.extra_tries, self._is_patient(ticket)
        if not ticket.failed_at:
            ticket.failed_at = time()
            health.failures_in_a_row += 1
            if health.failures_in_a_row >= _FAILURES_BEFORE_A_CONTROL + extra_tries:
                self.outages.test(health)
        has_an_extra_try = health.failures.failed(ticket.url) - ticket.attempts <= extra_tries
        if (has_an_extra_try and is_patient) or (may_be_chance and self._take_a_start_try(health, ticket)):
            return self._again(ticket, PROMPTLY, is_free=True)
        wait = min(_FIRST_WAIT * 2 ** min(ticket.attempts, 10), _LONGEST_WAIT)
        if self._again(ticket, wait, is_free=health.host.is_down and is_patient):
            return True
        health.failures.forget(ticket.url)
        return False

    def _take_a_start_try(self, health: Health, ticket: Ticket) -> bool:
        is_first = ticket.kind is Kind.ROBOTS or (ticket.is_start and ticket.kind is Kind.PAGE)
        if not is_first or health.refusals.control or self._is_limited(ticket):
            return False
        health.start_tries += 1
        return health.start_tries <= _EXTRA_TRIES_AT_THE_START

    def _is_patient(self, ticket: Ticket) -> bool:
        """Whether to wait for the host for as long as it takes, whatever RETRY_TIMES is."""
        return not self._is_limited(ticket) and ticket.kind is not Kind.ROBOTS

    def _is_limited(self, ticket: Ticket) -> bool:
        return self._settings.counts_every_retry or ticket.max_retries is not None

    def _again(self, ticket: Ticket, wait: float, *, is_free: bool) -> bool:
        most = self._settings.retry_times if ticket.max_retries is None else ticket.max_retries
        if not is_free and ticket.attempts >= most:
            return False
        ticket.attempts += not is_free
        ticket.not_before = time() + wait
        return True

    # Are we too fast for it?

    def _send_due_control(self, health: Health) -> None:
        if url := health.refusals.take_control():
            self._queues.add_other(control_ticket(url))
            self._queues.line_up(health.host)

    def _control_answered(
        self, health: Health, ticket: Ticket, status: int | None, retry_after: float | None
    ) -> None:
        served = status is not None and status < 500 and status not in _REFUSALS
        if ticket.answer:  # a test for an outage, which reads the answer itself
            health.host.pace.told_to_wait(time(), min(retry_after or 0, OUTAGE_PATIENCE))
            return
        health.refusals.control_answered(time(), ticket.sent_at, retry_after, served=served)
        self._send_due_control(health)
        self._queues.line_up(health.host)
