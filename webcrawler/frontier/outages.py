"""Waiting for a host that has gone down, as for a restart, instead of failing its whole queue in a moment."""

LONGEST_OUTAGE = 30.0

_PAGES_BEFORE_A_TEST = 8


class Outage:
    """Hears one host's failures other than 429 and 503: no answer, or a 500, 502 or the like."""

    def __init__(self) -> None:
        self._pages_failed = 0
        self._began: float | None = None

    def end(self) -> None:
        self._pages_failed = 0
        self._began = None

    def begin(self, now: float) -> None:
        self._began = self._began or now

    def page_failed(self) -> bool:
        """Count another page that failed in a row. True when it is time to try one that was served before."""
        self._pages_failed += 1
        return self._pages_failed == _PAGES_BEFORE_A_TEST

    def pause(self, now: float) -> float | None:
        """How long to leave the host alone. None if it is not known to be down, or was waited for in vain."""
        if self._began is None or now - self._began > LONGEST_OUTAGE:
            return None
        return min(0.5 + (now - self._began) / 2, 3)
