"""How fast one host may be asked. Time is handed in, as epoch seconds."""

from datetime import UTC
from email.utils import parsedate_to_datetime

SHUT_AFTER = 300.0


def parse_retry_after(value: str, now: float) -> float | None:
    """The seconds that a Retry-After header asks for, as a number or an HTTP date; None if it is neither."""
    value = value.strip()
    if value.replace(".", "", 1).isdecimal():
        return float(value)
    try:
        date = parsedate_to_datetime(value)
        return max(0.0, date.replace(tzinfo=date.tzinfo or UTC).timestamp() - now)
    except (ValueError, OverflowError):
        return None


class Pace:
    def __init__(self, floor: float = 0) -> None:
        self.floor = floor
        self.ready_at = 0.0
        self._gap = 0.0
        self._slowed_at = 0.0
        self._refused_since: float | None = None

    def sent(self, now: float) -> None:
        self.ready_at = max(self.ready_at, now + max(self.floor, self._gap))

    def served(self, now: float) -> None:
        self._refused_since = None
        self._gap *= 0.98

    def refused(self, now: float, sent_at: float, retry_after: float | None) -> None:
        if self._refused_since is None:
            self._refused_since = now
        if sent_at >= self._slowed_at:
            self._slowed_at = now
            self._gap = min(max(self._gap * 1.5, 0.02), 10)
        self.ready_at = max(self.ready_at, now + max(retry_after or 0, self._gap))

    def is_shut(self, now: float) -> bool:
        return self._refused_since is not None and max(now, self.ready_at) - self._refused_since > SHUT_AFTER
