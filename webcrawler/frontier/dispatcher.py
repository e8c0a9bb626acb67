"""Letting tickets out in turn, as each host allows, and bringing answers back to those who wait for one.

Whatever has to wait does so here, where it holds no download slot and so holds up no other host.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from itertools import filterfalse
from time import time

from webcrawler.errors import ErrorCode, FetchError
from webcrawler.frontier.admission import Admission
from webcrawler.frontier.hosts import NO_RULES, Host
from webcrawler.frontier.queues import URGENT, Lane
from webcrawler.frontier.retries import Retries
from webcrawler.frontier.robots import fetch_robots
from webcrawler.frontier.settings import FrontierSettings
from webcrawler.frontier.slow_hosts import SlowHostShare
from webcrawler.records import Fetched
from webcrawler.store.records import Kind, Reason, Ticket
from webcrawler.store.writer import Writer
from webcrawler.supervisor import Supervisor
from webcrawler.web import urls
from webcrawler.web.redirects import redirect_target
from webcrawler.web.robots import RobotsRules

_HOSTS_AHEAD = 100
_MOST_AWAITING_A_RETRY = 2000


class RefusedError(FetchError):
    """The request was not admitted."""

    def __init__(self, reason: Reason, explanation: str) -> None:
        super().__init__(ErrorCode.SKIPPED, explanation)
        self.reason = reason


def next_hop(ticket: Ticket, fetched: Fetched) -> Ticket | None:
    """The request that a redirect asks for, as a browser makes it. Raises FetchError for a bad one."""
    if not (target := redirect_target(ticket.url, fetched.status, fetched.headers)):
        return None
    if ticket.hops >= urls.MOST_REDIRECTS:
        raise FetchError(ErrorCode.TOO_MANY_REDIRECTS, "too many redirects")
    hop = replace(ticket, url=target.partition("#")[0], hops=ticket.hops + 1, attempts=0, carrier=None)
    dropped = ["authorization", "cookie"] if urls.origin(target) != urls.origin(ticket.url) else []
    if ticket.method == "POST" and fetched.status not in (307, 308):
        hop.method, hop.body = "GET", b""
        dropped.append("content-type")
    hop.headers = {name: value for name, value in (hop.headers or {}).items() if name.lower() not in dropped}
    return hop


class Dispatcher:
    """Whoever downloads the tickets sets `wake` and `is_downloading`, and tells `retries` how each went."""

    def __init__(
        self, admission: Admission, settings: FrontierSettings, store: Writer, supervisor: Supervisor
    ) -> None:
        #: Called when `lease` may have something new.
        self.wake: Callable[[], None] = lambda: None
        self.is_downloading: Callable[[Ticket], bool] = lambda ticket: False
        #: In a signed-in crawl: whether `fetch` may return an answer, or is to ask again.
        self.accept: Callable[[Ticket, Fetched], Awaitable[bool]] | None = None
        self.slow_hosts = SlowHostShare(settings.concurrency) if settings.is_broad else None
        self.retries = Retries(settings, admission.queues, store, supervisor, self)
        self._admission, self._queues = admission, admission.queues
        self._settings, self._store, self._supervisor = settings, store, supervisor
        self._busy_lanes: dict[Lane, None] = {}  # they wait for their host's downloads, the oldest first
        self._paused_hosts: set[Host] | None = None  # None unless it is paused
        self._learning_robots: dict[Host, asyncio.Task[None]] = {}

    def next_ticket(self, *, new_pages: bool) -> tuple[Ticket, bool] | None:
        """The ticket whose turn it is, and whether it is a page not yet tried. It may have a `refusal`."""
        now, hosts = time(), self._queues.hosts
        if len(hosts.in_memory) > hosts.room:
            hosts.shelve(self._let_go)
        if self._busy_lanes:
            self._line_up_busy_lane()
        new_pages &= self._may_learn_more()
        while (lane := self._queues.next_lane(now, new_pages=new_pages)) or self._line_up_busy_lane():
            if not lane:
                continue
            if not lane.host.death and self._must_wait(lane):
                self._queues.step_aside(lane)
                new_pages &= self._may_learn_more()
                continue
            ticket = self._queues.pop(lane)
            ticket.refusal = self._admission.late_refusal(ticket)
            if ticket.answer and ticket.refusal:
                self.resolve(ticket, self._refused(ticket, ticket.refusal))
            if not (ticket.answer and ticket.answer.done()):
                return ticket, lane.has_new_pages
        return None

    def send(self, ticket: Ticket) -> Ticket:
        """Count a ticket against its host's pace."""
        host, ticket.sent_at = self._queues.host_of(ticket.url), time()
        host.pace.sent(ticket.sent_at)
        if self._settings.concurrency_per_host:
            host.in_flight.append(ticket)
        if self.slow_hosts:
            self.slow_hosts.sent(ticket, host)
        return ticket

    def pause(self) -> None:
        """Let out only urgent tickets, until `unpause`."""
        self._paused_hosts = self._paused_hosts or set()

    def unpause(self) -> None:
        hosts, self._paused_hosts = self._paused_hosts, None
        self.line_up(hosts or ())

    def line_up(self, hosts: Iterable[Host]) -> None:
        for host in hosts:
            self._queues.line_up(host)
        self.wake()

    def _must_wait(self, lane: Lane) -> bool:
        host = lane.host
        if self._paused_hosts is not None and lane.priority < URGENT:
            self._paused_hosts.add(host)
            return True
        if host.is_down and lane.priority < URGENT:
            return True
        if self._settings.concurrency_per_host and self._is_busy(lane):
            self._busy_lanes[lane] = None
            return True
        if not host.robots and self._admission.needs_robots(lane.tickets[0]):
            self._learn(host)
            return True
        return bool(self.slow_hosts and self.slow_hosts.must_wait(host))

    def _line_up_busy_lane(self) -> bool:
        """The first that need wait no longer, if there is one."""
        if lane := next(filterfalse(self._is_busy, self._busy_lanes), None):
            del self._busy_lanes[lane]
            self._queues.line_up(lane.host)
        return bool(lane)

    def _is_busy(self, lane: Lane) -> bool:
        """While other hosts can fill every slot, a host's pages go one by one, and so share a connection."""
        is_crowded = lane.has_new_pages and self._queues.line_length > self._settings.concurrency
        host, most = lane.host, 1 if is_crowded else self._settings.concurrency_per_host or 0
        if len(host.in_flight) >= most:
            host.in_flight = list(filter(self.is_downloading, dict.fromkeys(host.in_flight)))
        return len(host.in_flight) >= most

    def _let_go(self, host: Host) -> bool:
        is_in_use = host in self._learning_robots or any(map(self.is_downloading, host.in_flight))
        return not is_in_use and self.retries.forget(host)

    def _may_learn_more(self) -> bool:
        """Whether to ask another host for its robots.txt. Slow and failing ones leave room for it."""
        stuck = min(self._queues.sleeper_count, _MOST_AWAITING_A_RETRY)
        if self.slow_hosts:
            stuck += self.slow_hosts.extra_slots + len(self.slow_hosts.waiting)
        return len(self._learning_robots) < self._settings.concurrency + _HOSTS_AHEAD + stuck

    def _learn(self, host: Host) -> asyncio.Task[None]:
        async def learn() -> None:
            try:
                host.robots = await fetch_robots(self.follow, host.origin, self._settings.user_agent)
            except FetchError as error:
                host.robots, host.is_private = NO_RULES, error.code is ErrorCode.PRIVATE
                if not host.is_private and self._settings.obeys_robots:
                    self.retries.give_up(host, str(error))
            if self._settings.obeys_robots:
                host.pace.floor = max(host.pace.floor, host.robots.crawl_delay or 0)
            del self._learning_robots[host]
            self._queues.line_up(host)
            self.wake()

        if host not in self._learning_robots:
            self._learning_robots[host] = self._supervisor.run(learn())
        return self._learning_robots[host]

    async def robots_of(self, url: str) -> RobotsRules:
        host = self._queues.host_of(url)
        while not host.robots:
            await asyncio.shield(self._learn(host))
        return host.robots

    def requeue(self, ticket: Ticket) -> None:
        """Have a ticket that was let out go again, at its `not_before`."""
        ticket.sent_at = 0
        if ticket.kind is Kind.PAGE and ticket.not_before:
            host = self._queues.host_of(ticket.url)
            self._store.frontier.update(ticket)
            self._store.progress.pauses[host.origin] = host.pace.ready_at
        self._queues.add_other(ticket)

    async def fetch(self, ticket: Ticket) -> Fetched:
        """One request that is for no page, admitted, paced and retried like any. Raises FetchError."""
        while not (reason := self._admission.refusal(ticket)):
            ticket.answer = asyncio.get_running_loop().create_future()
            self.requeue(ticket)
            self.wake()
            fetched = await ticket.answer
            if not self.accept or await self.accept(ticket, fetched):
                return fetched
        raise self._refused(ticket, reason)

    async def follow(self, ticket: Ticket, on_hop: Callable[[Ticket], None] | None = None) -> Fetched:
        """Like `fetch`, to the end of any redirects. `on_hop` sees each ticket before it is sent."""
        while True:
            if on_hop:
                on_hop(ticket)
            fetched = await self.fetch(ticket)
            if not (hop := next_hop(ticket, fetched)):
                return fetched
            ticket = hop

    def resolve(self, ticket: Ticket, outcome: Fetched | FetchError) -> None:
        """Hand the outcome of a download to whoever called `fetch`."""
        ticket.carrier = None
        if not ticket.answer or ticket.answer.done():
            return
        if isinstance(outcome, FetchError):
            ticket.answer.set_exception(outcome)
        else:
            ticket.answer.set_result(outcome)

    async def wait_for_turn(self, ticket: Ticket) -> None:
        """For a request that does not come through the queues. Raises RefusedError."""
        if not self._admission.refusal(ticket) and self._admission.needs_robots(ticket):
            await self.robots_of(ticket.url)
        pace = self._queues.host_of(ticket.url).pace
        while not (reason := self._admission.refusal(ticket)) and (wait := pace.ready_at - time()) > 0:
            await asyncio.sleep(min(wait, 1))
        if reason:
            raise self._refused(ticket, reason)
        pace.sent(time())

    def _refused(self, ticket: Ticket, reason: Reason) -> RefusedError:
        return RefusedError(reason, self._admission.explain(ticket.url, reason))
