"""What goes next: queues for each host, with their heads in memory and the rest on disk."""

from collections import defaultdict, deque
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count
from time import time
from typing import Any

from webcrawler.frontier.hosts import Host, Hosts
from webcrawler.store.records import Ticket
from webcrawler.store.writer import Writer
from webcrawler.web import urls

#: The priority of what other requests wait for, such as robots.txt.
URGENT = 1 << 62

_MOST_IN_MEMORY = 20_000  # tickets
_LONG_LINE = 1000  # lanes
_REFILL = 1000
_LEAST_REFILL = 8


@dataclass(slots=True, eq=False)
class Lane:
    """A host's queue for one priority: of pages not yet tried, which may spill to disk, or of all else."""

    host: Host
    priority: int
    has_new_pages: bool
    tickets: deque[Ticket] = field(default_factory=deque)
    on_disk: int = 0  # the tickets after those in memory
    last_in_memory: int = 0
    turn: int | None = None  # its place in line, while it has one
    wakes_at: float = 0


class HostQueues:
    """Lanes line up by priority and oldest ticket: all is first in, first out until a host must wait.

    Where the line is long, a new lane is parked: it is all on disk, and its origin keeps its place.
    """

    def __init__(self, store: Writer, least_gap: float) -> None:
        self._store = store
        self.hosts = Hosts(store, least_gap)
        self.host_of = self.hosts.of
        self.page_count = 0  # of pages not yet tried
        self.other_count = 0
        self._in_memory = 0
        self._lines: tuple[list[tuple[int, int, int, Lane | str]], ...] = [], []  # by `has_new_pages`
        # By priority and origin: the first turn, and the length.
        self._parked: dict[int, dict[str, tuple[int, int]]] = defaultdict(dict)
        self._unstored: dict[int, tuple[Any, ...]] = {}  # by url id: what a row on disk lacks of its ticket
        self._asleep: list[tuple[float, int, Lane | Ticket]] = []
        self._tie_breaks = count(1)
        self._first_turn = 0  # those that go first count down from it
        for origin, priority, first_turn, length in store.frontier.queue_lengths():
            self._park(origin, priority, first_turn, length)
            self.page_count += length
            self._first_turn = min(self._first_turn, first_turn)

    def _lane(self, host: Host, priority: int, *, has_new_pages: bool) -> Lane:
        key = priority, has_new_pages
        return host.lanes.get(key) or host.lanes.setdefault(key, Lane(host, *key))

    def add_page(self, ticket: Ticket, *, first: bool = False) -> None:
        """With `first`, it goes before all other pages of its priority."""
        origin, priority = urls.origin(ticket.url), ticket.priority
        if first and origin in self._parked[priority]:
            self._unpark(origin, priority)
        self._store.frontier.add(ticket)
        self.page_count += 1
        host = self.hosts.in_memory.get(origin)
        if not (lane := host.lanes.get((priority, True)) if host else None):
            if not first and (self.line_length >= _LONG_LINE or origin in self._parked[priority]):
                self._park(origin, priority, ticket.turn, 1)
                self._leave_on_disk(ticket)
                return
            lane = self._lane(host or self.host_of(ticket.url), priority, has_new_pages=True)
        if first:
            if not lane.on_disk:
                lane.last_in_memory = ticket.turn
            ticket.turn = self._first_turn = self._first_turn - 1  # and so no refill brings it again
            lane.tickets.appendleft(ticket)
            self._in_memory += 1
        elif not lane.tickets or (not lane.on_disk and self._in_memory < _MOST_IN_MEMORY):
            lane.tickets.append(ticket)
            lane.last_in_memory = ticket.turn
            self._in_memory += 1
        else:
            lane.on_disk += 1
            self._leave_on_disk(ticket)
        if first or lane.turn is None:
            self._line_up(lane)

    def _leave_on_disk(self, ticket: Ticket) -> None:
        if ticket.redirects or ticket.exact_url or ticket.ignores_robots:
            self._unstored[ticket.id] = ticket.redirects, ticket.exact_url, ticket.ignores_robots

    def _park(self, origin: str, priority: int, turn: int, added: int) -> None:
        first_turn, length = self._parked[priority].get(origin, (turn, 0))
        self._parked[priority][origin] = first_turn, length + added
        if not length:
            heappush(self._lines[True], (-priority, turn, 0, origin))

    def _unpark(self, origin: str, priority: int) -> None:
        lane = self._lane(self.host_of(f"{origin}/"), priority, has_new_pages=True)
        first_turn, lane.on_disk = self._parked[priority].pop(origin)
        lane.last_in_memory = first_turn - 1
        self._refill(lane)
        self._line_up(lane)

    def add_other(self, ticket: Ticket) -> None:
        """Queue a retry, or a request that is for no page. It goes before the pages of its priority."""
        self.other_count += 1
        if ticket.not_before > time():
            heappush(self._asleep, (ticket.not_before, next(self._tie_breaks), ticket))
        else:
            self._wake(ticket)

    def _wake(self, sleeper: Lane | Ticket) -> None:
        if isinstance(sleeper, Ticket):
            ticket = sleeper
            sleeper = self._lane(self.host_of(ticket.url), ticket.priority, has_new_pages=False)
            sleeper.tickets.append(ticket)
        self._line_up(sleeper)

    def line_up(self, host: Host) -> None:
        """Put back in line whichever of its lanes stepped aside."""
        for lane in host.lanes.values():
            self._line_up(lane)

    def _line_up(self, lane: Lane) -> None:
        turn = (lane.tickets[0].turn if lane.has_new_pages else 0) if lane.tickets else None
        if turn != lane.turn:
            lane.turn = turn  # an earlier place of its lapses
            if turn is not None:
                heappush(
                    self._lines[lane.has_new_pages], (-lane.priority, turn, next(self._tie_breaks), lane)
                )

    def step_aside(self, lane: Lane) -> None:
        """Take `lane` out of the line until `line_up` is called for its host."""
        lane.turn = None

    def next_lane(self, now: float, *, new_pages: bool = True) -> Lane | None:
        """The first lane in line whose host may be asked now."""
        while self._asleep and self._asleep[0][0] <= now:
            self._wake(heappop(self._asleep)[2])
        others, pages = self._lines
        while line := pages if new_pages and pages and not (others and others[0] < pages[0]) else others:
            rank, turn, _, lane = line[0]
            if isinstance(lane, str):
                heappop(line)
                if self._parked[-rank].get(lane, (0, 0))[0] == turn:
                    self._unpark(lane, -rank)
                continue
            if turn == lane.turn:
                ready_at = lane.host.pace.ready_at
                if ready_at <= now or lane.host.death:
                    return lane
                self.step_aside(lane)
                if lane.wakes_at != ready_at:
                    lane.wakes_at = ready_at
                    heappush(self._asleep, (ready_at, next(self._tie_breaks), lane))
            heappop(line)
        return None

    @property
    def line_length(self) -> int:
        """About how many lanes of new pages could go now."""
        return len(self._lines[True])

    @property
    def next_waking(self) -> float | None:
        return self._asleep[0][0] if self._asleep else None

    @property
    def sleeper_count(self) -> int:
        """Of the lanes and retries that wait for their time."""
        return len(self._asleep)

    def pop(self, lane: Lane) -> Ticket:
        ticket = lane.tickets.popleft()
        if lane.has_new_pages:
            self.page_count -= 1
            self._in_memory -= 1
        else:
            self.other_count -= 1
        if lane.on_disk and not lane.tickets:
            self._refill(lane)
        if not lane.tickets:
            del lane.host.lanes[lane.priority, lane.has_new_pages]
        self._line_up(lane)
        return ticket

    def _refill(self, lane: Lane) -> None:
        most = max(_LEAST_REFILL, min(_REFILL, _MOST_IN_MEMORY - self._in_memory))
        query = lane.host.origin, lane.priority, lane.last_in_memory, most
        if not (tickets := self._store.frontier.queued(*query)):
            self._store.commit()
            tickets = self._store.frontier.queued(*query)
        for ticket in tickets:
            if unstored := self._unstored.pop(ticket.id, None):
                ticket.redirects, ticket.exact_url, ticket.ignores_robots = unstored
            lane.last_in_memory = ticket.turn
        lane.tickets.extend(tickets)
        lane.on_disk -= len(tickets)
        self._in_memory += len(tickets)
