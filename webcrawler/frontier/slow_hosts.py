"""Which hosts of a broad crawl are slow or silent, and how many downloads those may have at once."""

from collections.abc import Callable

from webcrawler.frontier.hosts import Host
from webcrawler.store.records import Ticket

# Time is counted in ticks, so that a pause of the crawl's own makes no host seem slow.
TICK_SECONDS = 0.1
_TICKS_UNTIL_SLOW = 10
_TICKS_UNTIL_SPARE = 10
_MOST_WAITING = 2000  # hosts, which stay in memory


class SlowHostShare:
    """They get any extra slots and half of the usual ones, and the other half once no other host uses it."""

    def __init__(self, slots: int) -> None:
        self.waiting: set[Host] = set()
        #: How many downloads beyond the crawl's concurrency are allowed: at most, and now.
        self.most_extra_slots = self.extra_slots = 0
        self._slots = slots
        self._downloads: dict[Ticket, tuple[Host, int]] = {}  # each with the tick at which it began
        self._slow_downloads = self._tick = self._spare_ticks = 0

    def sent(self, ticket: Ticket, host: Host) -> None:
        self._downloads[ticket] = host, self._tick
        if host.is_slow:
            self._slow_downloads += 1
        else:
            self._spare_ticks = 0

    def must_wait(self, host: Host) -> bool:
        """If so, a later `tick` returns it."""
        if host.is_slow and self._have_their_share():
            self.waiting.add(host)
            return True
        return False

    def _have_their_share(self) -> bool:
        is_limited = self._spare_ticks < _TICKS_UNTIL_SPARE and len(self.waiting) < _MOST_WAITING
        return is_limited and self._slow_downloads >= self.most_extra_slots + max(self._slots // 2, 1)

    def tick(self, is_downloading: Callable[[Ticket], bool]) -> set[Host]:
        """Judge the hosts by their downloads, and return those that need wait no longer."""
        self._tick += 1
        for ticket in [ticket for ticket in self._downloads if not is_downloading(ticket)]:
            host, began = self._downloads.pop(ticket)
            host.is_slow &= self._tick - began > _TICKS_UNTIL_SLOW
        for host, began in self._downloads.values():
            host.is_slow |= self._tick - began >= _TICKS_UNTIL_SLOW
        self._slow_downloads = sum(host.is_slow for host, _ in self._downloads.values())
        self.extra_slots = min(self._slow_downloads, self.most_extra_slots)
        self._spare_ticks += len(self._downloads) < self._slots + self.extra_slots
        have_room = not self._have_their_share()
        freed = {host for host in self.waiting if have_room or not host.is_slow}
        self.waiting -= freed
        return freed
