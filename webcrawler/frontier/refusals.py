"""Whether a refusal (429, 503) is about our speed, or about that one page.

The answer does not say, so neighbours are the evidence: a page that stays refused while others are served is
given up. Where none are served, or slowing down has not helped, the host is tested with a control, a page
that it served before. A rate limit does not let that through twice running, straight after a refusal.
"""

from dataclasses import dataclass
from typing import NamedTuple

from webcrawler.frontier.pacing import Pace

_WAITS = (0.25, 1.0, 2.0, 3.0)
_LONGEST_WAIT = 15.0
_STRIKES = 4
_STRIKES_WHERE_PAGES_RECOVER = 6
_CONTROLS_IN_A_TEST = 2
_ROUNDS_BEFORE_A_TEST = 3
_FIRST_EXCUSES = 10
_MOST_EXCUSES = 40


class _Tally(NamedTuple):
    """What the host has done so far."""

    served: int
    recovered: int  # pages served after being refused
    tests_passed: int


@dataclass(slots=True)
class _RefusedPage:
    tally: _Tally  # at its last refusal
    refusals: int = 0
    strikes: int = 0

    def refused(self, tally: _Tally) -> float:
        """Weigh what the host did since the last refusal, and return how long to wait."""
        before, self.tally = self.tally, tally
        self.refusals += 1
        if tally.recovered > before.recovered:
            # Pages like this one are getting through, so it may only have been unlucky.
            return min(_WAITS[0] * 2.0 ** min(self.refusals, 10), _LONGEST_WAIT)
        if tally.tests_passed > before.tests_passed:
            self.strikes += 2
        elif tally.served > before.served:
            self.strikes += 1
        return _WAITS[min(self.refusals, len(_WAITS)) - 1]

    @property
    def is_hopeless(self) -> bool:
        needed = _STRIKES_WHERE_PAGES_RECOVER if self.tally.recovered else _STRIKES
        return self.strikes >= needed and self.refusals > len(_WAITS)


class Refusals:
    """Hears one host's answers, and passes on to its `pace` those that may be about speed."""

    def __init__(self, pace: Pace) -> None:
        self.control: str | None = None  # a page that was served lately
        self._pace = pace
        self._pages: dict[str, _RefusedPage] = {}
        self._served = self._recovered = self._tests_passed = 0
        self._control_is_due = False
        self._controls_left = 0
        self._failed_at_round = 0
        self._tested_gap = 0.0
        self._excuses = _FIRST_EXCUSES

    def served(self, url: str, now: float) -> None:
        self._pace.served(now)
        self._served += 1
        self._failed_at_round = 0
        if url in self._pages:
            del self._pages[url]
            self._recovered += 1

    def refused(self, url: str, now: float, sent_at: float, retry_after: float | None) -> float | None:
        """The seconds after which to ask for `url` again, or None to give it up."""
        tally = _Tally(self._served, self._recovered, self._tests_passed)
        page = self._pages.setdefault(url, _RefusedPage(tally))
        lacks_neighbours = page.refusals > 0 and page.tally == tally
        wait = page.refused(tally)

        gap = self._pace.gap
        if page.strikes > 1 and not self._pace.rounds_refused:
            self._pace.told_to_wait(now, retry_after)
        else:
            self._pace.refused(now, sent_at, retry_after)

        # Controls go one after the other, and after any Retry-After, so they cannot vouch for a brisk pace.
        slowed_in_vain = gap > max(1.5 * self._tested_gap, 2 * (now - sent_at), (retry_after or 0) / 4)
        self._tested_gap = min(self._tested_gap, gap)
        if self._needs_test(in_doubt=slowed_in_vain or lacks_neighbours):
            self._tested_gap = gap
            self._controls_left = _CONTROLS_IN_A_TEST
            self._call_control()

        return None if page.is_hopeless else wait

    def forget(self, url: str) -> None:
        """`url` is given up, for whatever reason."""
        del self._pages[url]

    def take_control(self) -> str | None:
        """The URL to ask for ahead of any page, if one is due. Its outcome goes to `control_answered`."""
        due, self._control_is_due = self._control_is_due, False
        return self.control if due else None

    def control_answered(
        self, now: float, sent_at: float, retry_after: float | None, *, served: bool
    ) -> None:
        if not served:
            self._pace.refused(now, sent_at, retry_after)
            self._controls_left, self._excuses = 0, _FIRST_EXCUSES
            self._failed_at_round = self._pace.rounds_refused
        elif self._failed_at_round:  # it was shut and has opened, which says nothing about any page
            self._pace.served(now)
            self._controls_left = self._failed_at_round = 0
        elif self._controls_left > 1:
            self._controls_left -= 1
            self._call_control()
        else:
            self._pace.acquit(self._excuses)
            self._controls_left, self._excuses = 0, min(2 * self._excuses, _MOST_EXCUSES)
            self._tests_passed += 1
            self._tested_gap = 0.0

    def _needs_test(self, *, in_doubt: bool) -> bool:
        if self.control is None or self._controls_left:
            return False
        if self._failed_at_round:  # a host that stays shut is tested ever more seldom
            return self._pace.rounds_refused >= 2 * self._failed_at_round
        return in_doubt or self._pace.rounds_refused >= _ROUNDS_BEFORE_A_TEST

    def _call_control(self) -> None:
        self._control_is_due = True
        self._pace.hurry()
