"""What goes next: a queue for each host, with its head in memory and the rest on disk."""

from collections import deque
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count

from scrapy import Request

from webcrawler.frontier.pacing import Pace
from webcrawler.store.records import Ticket
from webcrawler.store.writer import Writer
from webcrawler.web import urls
from webcrawler.web.robots import RobotsRules

_MOST_IN_MEMORY = 20_000
_REFILL = 1000
_LEAST_REFILL = 8
# Tickets' turns count from 1, so a host with a ready-made request goes ahead of all hosts with none.
_AHEAD = 0


@dataclass(frozen=True, slots=True)
class RobotsVerdict:
    """What came of asking for a host's robots.txt. With no rules and no `problem`, all is allowed."""

    rules: RobotsRules | None = None
    problem: str | None = None  # why the file could not be had, which forbids all
    is_private: bool = False

    def allows(self, url: str) -> bool:
        return not self.problem and (self.rules is None or self.rules.allows(url))


@dataclass(slots=True, eq=False)
class Host:
    """A scheme, host and port."""

    origin: str
    pace: Pace
    robots: RobotsVerdict | None = None
    tickets: deque[Ticket] = field(default_factory=deque)
    requests: deque[Request] = field(default_factory=deque)  # retries and errands, which go before tickets
    in_flight: list[Request] = field(default_factory=list)  # kept only under a limit for each host
    on_disk: int = 0  # the tickets after those in memory
    last_in_memory: int = 0
    last_on_disk: int = 0
    turn: int | None = None  # its place in line, while it has one
    wakes_at: float = 0

    def is_past_asking(self, now: float) -> bool:
        """Whether what it has queued will fail or be skipped unsent, and so need not sit out a pause."""
        return self.pace.is_shut(now) or bool(self.robots and self.robots.problem and not self.requests)


class HostQueues:
    """Hosts line up by their oldest ticket, so the whole is first in, first out until a host has to wait."""

    def __init__(self, store: Writer, least_gap: float) -> None:
        self._store = store
        self._least_gap = least_gap
        self.hosts: dict[str, Host] = {}
        self.ticket_count = 0
        self.request_count = 0
        self._in_memory = 0
        self._line: list[tuple[int, int, Host]] = []
        self._asleep: list[tuple[float, int, Host, Request | None]] = []
        self._tie_breaks = count()
        for origin, length in store.frontier.queue_lengths():
            host = self.host(origin)
            host.on_disk = length
            self.ticket_count += length
            self._refill(host)
            self.line_up(host)

    def host(self, origin: str) -> Host:
        if not (host := self.hosts.get(origin)):
            host = self.hosts[origin] = Host(origin, Pace(self._least_gap))
            host.pace.ready_at = self._store.progress.pauses.get(origin, 0)
        return host

    def host_of(self, url: str) -> Host:
        return self.host(urls.origin(url))

    def add_ticket(self, ticket: Ticket, *, first: bool = False) -> None:
        self._store.frontier.add(ticket)
        host = self.host_of(ticket.url)
        self.ticket_count += 1
        if not host.tickets or (not host.on_disk and not first and self._in_memory < _MOST_IN_MEMORY):
            host.tickets.append(ticket)
            host.last_in_memory = ticket.turn
            self._in_memory += 1
        elif first:
            ticket.turn = min(host.tickets[0].turn, host.last_in_memory)  # so that no refill brings it again
            host.tickets.appendleft(ticket)
            self._in_memory += 1
        else:
            host.on_disk += 1
            host.last_on_disk = ticket.turn
        if host.turn is None:
            self.line_up(host)

    def add_request(self, request: Request, not_before: float = 0) -> None:
        self.request_count += 1
        heappush(self._asleep, (not_before, next(self._tie_breaks), self.host_of(request.url), request))

    def add_first(self, request: Request) -> None:
        self.request_count += 1
        host = self.host_of(request.url)
        host.requests.appendleft(request)
        self.line_up(host)

    def line_up(self, host: Host) -> None:
        """Give `host` the place that its queues call for. An earlier place of its lapses."""
        turn = _AHEAD if host.requests else host.tickets[0].turn if host.tickets else None
        if turn != host.turn:
            host.turn = turn
            if turn is not None:
                heappush(self._line, (turn, next(self._tie_breaks), host))

    def step_aside(self, host: Host) -> None:
        """Take `host` out of the line until `line_up` is called for it."""
        host.turn = None

    def next_host(self, now: float) -> Host | None:
        """The first host in line that may be asked now."""
        while self._asleep and self._asleep[0][0] <= now:
            _, _, host, request = heappop(self._asleep)
            if request:
                host.requests.append(request)
            self.line_up(host)
        while self._line:
            turn, _, host = self._line[0]
            if turn == host.turn:
                if host.pace.ready_at <= now or host.is_past_asking(now):
                    return host
                self.step_aside(host)
                if host.wakes_at != host.pace.ready_at:
                    host.wakes_at = host.pace.ready_at
                    heappush(self._asleep, (host.wakes_at, next(self._tie_breaks), host, None))
            heappop(self._line)
        return None

    @property
    def next_waking(self) -> float | None:
        return self._asleep[0][0] if self._asleep else None

    def pop_request(self, host: Host) -> Request:
        self.request_count -= 1
        request = host.requests.popleft()
        self.line_up(host)
        return request

    def pop_ticket(self, host: Host) -> Ticket:
        ticket = host.tickets.popleft()
        self.ticket_count -= 1
        self._in_memory -= 1
        if host.on_disk and not host.tickets:
            self._refill(host)
        self.line_up(host)
        return ticket

    def _refill(self, host: Host) -> None:
        if host.last_on_disk > self._store.frontier.saved_turn:
            self._store.commit()
        room = max(_LEAST_REFILL, min(_REFILL, _MOST_IN_MEMORY - self._in_memory))
        if tickets := self._store.frontier.queued(host.origin, host.last_in_memory, room):
            host.tickets.extend(tickets)
            host.last_in_memory = tickets[-1].turn
            host.on_disk -= len(tickets)
            self._in_memory += len(tickets)
