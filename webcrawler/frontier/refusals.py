"""Whether a refusal (429, 503) is about our speed, or about that one page.

The answer does not say, so neighbours are the evidence: a page that stays refused while others are served is
given up. Where none are served, or slowing down has not helped, the host is tested with a control, a page
that it served before. A rate limit does not let that through twice running, straight after a refusal.

Neither holds on a flaky host, which refuses any page at any speed. There a page is simply asked for again.
"""

from dataclasses import dataclass
from typing import NamedTuple

from webcrawler.frontier.flakiness import Flakiness
from webcrawler.frontier.pacing import Pace

_WAITS = (0.25, 1.0, 2.0, 3.0)
PROMPTLY = 0.01
_PROMPT_RETRIES = 4
_LONGEST_WAIT = 15.0
_STRIKES = 4
_STRIKES_WHERE_PAGES_RECOVER = 8
_CONTROLS_IN_A_TEST = 2
_ROUNDS_BEFORE_A_TEST = 3
_FIRST_EXCUSES = 10
_MOST_EXCUSES = 40
# Where half are refused, one page in 1,000 is refused 10 times, and one in a billion 30 times.
_PROMPT_RETRIES_IF_FLAKY = 10
_MOST_REFUSALS_IF_FLAKY = 30
# Pages. A larger site loses little of its time to the test that tells chance from a rate limit.
_SMALL_SITE = 120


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
    flaky_refusals: int = 0

    def refused(self, tally: _Tally) -> float | None:
        """Weigh what the host did since the last refusal. Return how long to wait, or None to give up."""
        before, self.tally = self.tally, tally
        self.refusals += 1
        if not tally.served or (tally.recovered and self.refusals <= _PROMPT_RETRIES):
            return PROMPTLY  # nothing suggests that it is about this page, so the host's pace decides
        if tally.recovered > before.recovered:
            # Pages like this one are getting through, so it may only have been unlucky.
            return min(_WAITS[0] * 2.0 ** min(self.refusals - _PROMPT_RETRIES, 10), _LONGEST_WAIT)
        if tally.tests_passed > before.tests_passed:
            self.strikes += 2
        elif tally.served > before.served:
            self.strikes += 1
        needed = _STRIKES_WHERE_PAGES_RECOVER if tally.recovered else _STRIKES
        if self.strikes >= needed and self.refusals > len(_WAITS):
            return None
        return _WAITS[min(self.refusals, len(_WAITS)) - 1]

    def refused_by_flaky_host(self) -> float | None:
        self.strikes = 0
        self.flaky_refusals += 1
        if self.flaky_refusals >= _MOST_REFUSALS_IF_FLAKY:
            return None
        return PROMPTLY if self.flaky_refusals <= _PROMPT_RETRIES_IF_FLAKY else 0.5


class Refusals:
    """Hears one host's answers, and passes on to its `pace` those that may be about speed."""

    def __init__(self, pace: Pace) -> None:
        self.control: str | None = None  # a page that was served lately
        self._pace = pace
        self._flakiness = Flakiness(pace)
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
        self._flakiness.served(now)

    def refused(
        self, url: str, now: float, sent_at: float, retry_after: float | None, queued: int
    ) -> float | None:
        """The seconds after which to ask for `url` again, or None to give it up. `queued` pages wait."""
        tally = _Tally(self._served, self._recovered, self._tests_passed)
        page = self._pages.setdefault(url, _RefusedPage(tally))
        is_large = self._served + queued > _SMALL_SITE
        if retry_after or is_large or (page.refusals > 1 and self._served and not self._recovered):
            self._flakiness.end_the_doubt()
        self._flakiness.refused(now, sent_at)
        if self._flakiness.is_flaky:
            self._pace.told_to_wait(now, retry_after)
            # Pages that are refused for good also mix refusals with answers, but none of them recovers.
            is_unlucky = self._recovered or not page.flaky_refusals
            return page.refused_by_flaky_host() if is_unlucky else page.refused(tally)

        lacks_neighbours = page.refusals > _PROMPT_RETRIES * bool(self._recovered) and page.tally == tally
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

        return wait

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
            self._flakiness.refused(now, sent_at)
        elif self._recovered:
            self._flakiness.served(now)
        if self._flakiness.is_flaky:
            self._pace.told_to_wait(now, retry_after)
            self._controls_left = self._failed_at_round = 0
        elif not served:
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
