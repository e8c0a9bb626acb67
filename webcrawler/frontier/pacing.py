"""When one host may next be asked. Time is handed in, as epoch seconds."""

from collections import deque
from datetime import UTC
from email.utils import parsedate_to_datetime

from webcrawler.frontier.throttle import Throttle

SHUT_AFTER = 300.0
REMEMBERED_SENDS = 64

_SHORTEST_PAUSE = 0.05
_LONGEST_PAUSE = 60.0
# A shorter run of refusals may be chance, and is not worth a long pause.
_ROUNDS_OF_A_LOCKOUT = 7


def parse_retry_after(value: str, now: float, date: str = "") -> float | None:
    """The seconds that a Retry-After header asks for, as a number or an HTTP date; None if it is neither.

    A date counts from `date`, the response's Date header, since the server's clock may differ from ours.
    """
    value = value.strip()
    if value.replace(".", "", 1).isdecimal():
        return float(value)
    if (until := _parse_date(value)) is None:
        return None
    servers_now = _parse_date(date)
    return max(0.0, until - (now if servers_now is None else servers_now))


def _parse_date(value: str) -> float | None:
    try:
        date = parsedate_to_datetime(value)
        return date.replace(tzinfo=date.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None


class Pace:
    """One host's pace. Nothing is sent before `ready_at`, and requests are at least `floor` seconds apart.

    A refusal (429, 503) slows the host. While nothing is served, each further round of refusals pauses it
    for longer. Requests that were in flight together make one round.
    """

    def __init__(self, floor: float = 0) -> None:
        self.floor = floor
        self.ready_at = 0.0
        self.rounds_refused = 0
        self.sends: deque[float] = deque(maxlen=REMEMBERED_SENDS)  # when the latest requests went
        self._throttle: Throttle | None = None
        self._told_to_wait_until = 0.0
        self._first_round_began = 0.0
        self._round_began = 0.0
        self._pause = 0.0
        self._excuses = 0

    @property
    def gap(self) -> float:
        """The seconds between requests that refusals have taught us."""
        return self._throttle.gap if self._throttle else 0.0

    @property
    def slowed_at(self) -> float:
        """Requests sent since then have kept at least the present `gap`."""
        return self._round_began

    @property
    def is_locked_out(self) -> bool:
        return self.rounds_refused >= _ROUNDS_OF_A_LOCKOUT

    @property
    def _last_sent(self) -> float:
        return self.sends[-1] if self.sends else 0.0

    def sent(self, now: float) -> None:
        if self.rounds_refused and now > self.ready_at + _LONGEST_PAUSE and not self.is_shut(now):
            self._resume()  # we had nothing to ask, so the time since was no lockout
        self.sends.append(now)
        self._throttle = self._throttle or Throttle(now)
        self.ready_at = max(self.ready_at, now + max(self.floor, self._throttle.gap, self._pause))

    def not_sent(self) -> None:
        """The last request was answered from a cache, so the next may have its turn."""
        self.ready_at = max(self._last_sent, self._told_to_wait_until)

    def served(self, now: float) -> None:
        if self._throttle is None:
            return
        if self.rounds_refused:
            was_told_to_wait = self._told_to_wait_until > self._first_round_began
            if was_told_to_wait or self.is_locked_out:
                self._throttle.locked_out(now, now - self._first_round_began)
            self._resume()
        self._throttle.served(now)

    def refused(self, now: float, sent_at: float, retry_after: float | None) -> None:
        self.told_to_wait(now, retry_after)
        if self._excuses:
            self._excuses -= 1
            return
        if sent_at < self._round_began:
            return
        self._round_began = now
        self.rounds_refused += 1
        if self.is_locked_out:
            waited = now - self._first_round_began
            self._pause = min(max(waited, _SHORTEST_PAUSE), 2 + waited / 4, _LONGEST_PAUSE)
        elif self.rounds_refused > 1:
            self._pause = max((now - self._first_round_began) / 4, _SHORTEST_PAUSE)
        else:
            self._first_round_began = now
            self._throttle = self._throttle or Throttle(sent_at)
            self._throttle.slow_down(now, self.floor)
        self.ready_at = max(self.ready_at, now + max(self.gap, self._pause))

    def told_to_wait(self, now: float, seconds: float | None) -> None:
        if seconds:
            self._told_to_wait_until = max(self._told_to_wait_until, now + seconds)
            self.ready_at = max(self.ready_at, self._told_to_wait_until)

    def hurry(self) -> None:
        """Let one request go as soon as `floor` and Retry-After permit."""
        self.ready_at = max(self._last_sent + self.floor, self._told_to_wait_until)

    def acquit(self, excuses: int) -> None:
        """Speed proved not to be the cause: undo all slowing, and overlook that many refusals."""
        self._throttle = None
        self._excuses = excuses
        self._resume()

    def set_gap(self, gap: float, now: float) -> None:
        """Start afresh at this pace. What is still in flight says nothing about it."""
        self._throttle = Throttle(now, gap)
        self._round_began = now
        self._excuses = 0
        self._resume()

    def is_shut(self, now: float) -> bool:
        """Whether it has refused everything for five minutes, or tells us to wait longer than that."""
        if self.rounds_refused and self._round_began - self._first_round_began >= SHUT_AFTER:
            return True
        return self.ready_at - now > SHUT_AFTER + self.floor

    def _resume(self) -> None:
        self.rounds_refused = 0
        self._pause = 0.0
        self.ready_at = max(self._last_sent + max(self.floor, self.gap), self._told_to_wait_until)
