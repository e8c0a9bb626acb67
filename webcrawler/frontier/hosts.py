"""What the crawl knows of each host. Those that it has finished with for now wait on disk."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice
from time import time
from typing import TYPE_CHECKING

from webcrawler.frontier.pacing import Pace
from webcrawler.store.records import Ticket
from webcrawler.store.shelf import Shelf
from webcrawler.store.writer import Writer
from webcrawler.web import urls
from webcrawler.web.robots import RobotsRules

if TYPE_CHECKING:
    from webcrawler.frontier.queues import Lane

#: The rules of every host that has no robots.txt.
NO_RULES = RobotsRules.empty()

_NEWEST_KEPT = 1000


@dataclass(slots=True, eq=False)
class Host:
    """A scheme, host and port."""

    origin: str
    pace: Pace
    robots: RobotsRules | None = None  # None until its robots.txt is known
    is_private: bool = False
    is_slow: bool = False  # its latest download was
    is_down: bool = False  # only urgent requests go, until it is back or given up
    death: str | None = None  # why it was given up
    control: str | None = None  # a page that it served before it was shelved
    lanes: dict[tuple[int, bool], "Lane"] = field(default_factory=dict)
    in_flight: list[Ticket] = field(default_factory=list)  # kept only under a limit for each host


class Hosts:
    def __init__(self, store: Writer, least_gap: float) -> None:
        self.in_memory: dict[str, Host] = {}  # by origin, the oldest first
        #: How many may be in memory before `shelve` is worth calling.
        self.room = 2 * _NEWEST_KEPT
        self._store, self._least_gap, self._shelf = store, least_gap, Shelf()

    def of(self, url: str) -> Host:
        if not (host := self.in_memory.get(origin := urls.origin(url))):
            host = self.in_memory[origin] = Host(origin, Pace(self._least_gap))
            host.pace.ready_at = self._store.progress.pauses.get(origin, 0)
            host.death = self._store.frontier.dead_hosts.get(origin)
            if saved := self._shelf.get(origin):
                robots, host.pace.floor, host.is_private, host.is_slow, host.control = saved
                host.robots = NO_RULES if robots is True else robots
        return host

    def shelve(self, let_go: Callable[[Host], bool]) -> None:
        """Put the older hosts on disk that have no lane and are not slowed, where `let_go` agrees."""
        now, saved = time(), {}
        for host in list(islice(self.in_memory.values(), len(self.in_memory) - _NEWEST_KEPT)):
            pace = host.pace
            is_slowed = pace.ready_at > now or pace.gap or pace.rounds_refused
            if not host.lanes and (host.death or not is_slowed) and let_go(host):
                robots = host.robots is NO_RULES or host.robots
                saved[host.origin] = robots, pace.floor, host.is_private, host.is_slow, host.control
                del self.in_memory[host.origin]
        self._shelf.update(saved)
        self.room = len(self.in_memory) + max(_NEWEST_KEPT, len(self.in_memory) // 4)
