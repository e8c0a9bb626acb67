"""What goes next: queues for each host, with their heads in memory and the rest on disk."""

from collections import deque
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count
from time import time

from webcrawler.frontier.pacing import Pace
from webcrawler.store.records import Ticket
from webcrawler.store.writer import Writer
from webcrawler.web import urls
from webcrawler.web.robots import RobotsRules

#: The priority of what other requests wait for, such as robots.txt.
URGENT = 1 << 62

_MOST_IN_MEMORY = 20_000
_REFILL = 1000
_LEAST_REFILL = 8


@dataclass(slots=True, eq=False)
class Host:
    """A scheme, host and port."""

    origin: str
    pace: Pace
    robots: RobotsRules | None = None  # None until its robots.txt is known
    is_private: bool = False
    is_down: bool = False  # only urgent requests go, until it is back or given up
    death: str | None = None  # why it was given up
    lanes: dict[tuple[int, bool], "Lane"] = field(default_factory=dict)
    in_flight: list[Ticket] = field(default_factory=list)  # kept only under a limit for each host


@dataclass(slots=True, eq=False)
class Lane:
    """A host's queue for one priority: of pages not yet tried, which may spill to disk, or of all else."""

    host: Host
    priority: int
    has_new_pages: bool
    tickets: deque[Ticket] = field(default_factory=deque)
    on_disk: int = 0  # the tickets after those in memory
    last_in_memory: int = 0
    last_on_disk: int = 0
    turn: int | None = None  # its place in line, while it has one
    wakes_at: float = 0


class HostQueues:
    """Lanes line up by priority and oldest ticket: all is first in, first out until a host must wait."""

    def __init__(self, store: Writer, least_gap: float) -> None:
        self._store = store
        self._least_gap = least_gap
        self._hosts: dict[str, Host] = {}
        self.page_count = 0  # of pages not yet tried
        self.other_count = 0
        self._in_memory = 0
        self._lines: tuple[list[tuple[int, int, int, Lane]], ...] = [], []  # by `has_new_pages`
        self._asleep: list[tuple[float, int, Lane | Ticket]] = []
        self._tie_breaks = count()
        for origin, priority, length in store.frontier.queue_lengths():
            lane = self._lane(f"{origin}/", priority, has_new_pages=True)
            lane.on_disk = length
            self.page_count += length
            self._refill(lane)
            self._line_up(lane)

    def host_of(self, url: str) -> Host:
        if not (host := self._hosts.get(origin := urls.origin(url))):
            host = self._hosts[origin] = Host(origin, Pace(self._least_gap))
            host.pace.ready_at = self._store.progress.pauses.get(origin, 0)
        return host

    def _lane(self, url: str, priority: int, *, has_new_pages: bool) -> Lane:
        host, key = self.host_of(url), (priority, has_new_pages)
        return host.lanes.get(key) or host.lanes.setdefault(key, Lane(host, *key))

    def add_page(self, ticket: Ticket, *, first: bool = False) -> None:
        self._store.frontier.add(ticket)
        lane = self._lane(ticket.url, ticket.priority, has_new_pages=True)
        self.page_count += 1
        if not lane.tickets or (not lane.on_disk and not first and self._in_memory < _MOST_IN_MEMORY):
            lane.tickets.append(ticket)
            lane.last_in_memory = ticket.turn
            self._in_memory += 1
        elif first:
            ticket.turn = min(lane.tickets[0].turn, lane.last_in_memory)  # so that no refill brings it again
            lane.tickets.appendleft(ticket)
            self._in_memory += 1
        else:
            lane.on_disk += 1
            lane.last_on_disk = ticket.turn
        if lane.turn is None:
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
            ticket, sleeper = sleeper, self._lane(sleeper.url, sleeper.priority, has_new_pages=False)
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
            _, turn, _, lane = line[0]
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
        table = self._store.frontier
        if lane.last_on_disk > table.saved_turn:
            self._store.commit()
        room = max(_LEAST_REFILL, min(_REFILL, _MOST_IN_MEMORY - self._in_memory))
        if tickets := table.queued(lane.host.origin, lane.priority, lane.last_in_memory, room):
            lane.tickets.extend(tickets)
            lane.last_in_memory = tickets[-1].turn
            lane.on_disk -= len(tickets)
            self._in_memory += len(tickets)
