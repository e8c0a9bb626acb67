"""The search for the shortest gap between requests that a host accepts."""

_MARGIN = 1.12
_ACCELERATION = 0.0006
_NEGLIGIBLE_GAP = 0.0002
_FIRST_STEP = 0.1
_LONGEST_GAP = 60.0


class Throttle:
    """`gap` is 0 until the host refuses, and shrinks back to 0 once it has stopped."""

    def __init__(self, now: float, gap: float = 0.0) -> None:
        self.gap = gap
        self._slowed_at = now
        self._served_since = 0
        self._speed_up = 0.0
        self._steady_until = 0.0
        self._last_lockout = 0.0
        self._was_locked_out = False

    def served(self, now: float) -> None:
        """Speed up: gently near the pace that was refused, then ever faster."""
        self._served_since += 1
        if self.gap and now >= self._steady_until:
            self._speed_up = min(self._speed_up + _ACCELERATION, 0.1)
            self.gap = self.gap * (1 - self._speed_up) if self.gap > _NEGLIGIBLE_GAP else 0.0

    def slow_down(self, now: float, floor: float) -> None:
        """Between two refusals a rate limit lets through just what it allows, so that stretch measures it."""
        measured = (now - self._slowed_at) / max(self._served_since, 1)
        # An idle spell or an outage spoils the measure, so one step goes only so far.
        furthest = max((4 if self._was_locked_out else 1.5) * max(self.gap, floor), _FIRST_STEP)
        self.gap = min(max(self.gap, min(measured, furthest)) * _MARGIN, _LONGEST_GAP)
        self._slowed_at = now
        self._served_since = 0
        self._speed_up = 0.0
        self._was_locked_out = False

    def locked_out(self, now: float, seconds: float) -> None:
        """Where overstepping keeps costing a long wait, try a faster pace seldom."""
        self._steady_until = now + 4 * min(seconds, self._last_lockout)
        self._last_lockout = seconds
        self._was_locked_out = True
