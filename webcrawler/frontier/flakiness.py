"""Whether a host refuses requests at random, as one does with a broken server behind its load balancer.

Slowing down cures a rate limit, and only wastes time on a flaky host. A rate limit that refuses requests sent
0.1 s apart allows fewer than ten a second. So a host that keeps refusing after it was slowed gets a short
trial at a brisk pace. If it then serves more than such a limit could, it is flaky, and is not slowed again.
"""

from collections import deque
from itertools import pairwise

from webcrawler.frontier.pacing import Pace

# Once a real limit is found, its refusals come further apart than this many pages.
_CLOSE_REFUSALS = 8
_TRIAL_SPEED_UP = 8
_TRIAL_ANSWERS = 24
_LEAST_GAIN = 1.3
# A limit that counts by the minute also serves a burst, but it does not keep switching from no to yes.
_LEAST_SWITCHES = 3
# Of the last _TRIAL_ANSWERS answers. A host that refuses half at random gets there once in 50,000.
_TOO_MANY_REFUSALS = 22
# A trial may end on less, since that spares a real limit and costs a flaky host only another trial.
_TOO_MANY_IN_A_ROW = 10
# A rate limit may have taken the place of the random refusals, and only slowing down would show it.
_VERDICT_SECONDS = 60.0


class Flakiness:
    """Hears one host's answers. While `is_flaky`, its refusals are to be kept from its `pace`."""

    def __init__(self, pace: Pace) -> None:
        self.is_flaky = False  # also during a trial
        self._pace = pace
        self._answers: deque[bool] = deque(maxlen=_TRIAL_ANSWERS)  # True for served
        self._served_in_a_row = 0
        self._refused_gap = 0.0  # the gap at which the host last refused
        self._least_gap_for_a_trial = 0.0
        self._is_on_trial = False
        self._trial_began = 0.0
        self._gap_before_trial = 0.0

    def refused(self, now: float, sent_at: float) -> None:
        """Call this before the pace hears of the refusal."""
        if self.is_flaky:
            self._judge(now, served=False)
        elif self._pace.is_locked_out:
            self._refused_gap = 0.0
        elif sent_at >= self._pace.slowed_at and 0 < self._served_in_a_row <= _CLOSE_REFUSALS:
            self._refused_gap = self._pace.gap
        self._served_in_a_row = 0

    def served(self, now: float) -> None:
        self._served_in_a_row += 1
        if self.is_flaky:
            self._judge(now, served=True)
        elif self._refused_gap > self._least_gap_for_a_trial:
            self.is_flaky = self._is_on_trial = True
            self._trial_began, self._gap_before_trial = now, self._pace.gap
            self._answers.clear()
            self._pace.set_gap(self._refused_gap / _TRIAL_SPEED_UP, now)

    def _judge(self, now: float, *, served: bool) -> None:
        self._answers.append(served)
        if self._is_on_trial:
            self._judge_trial(now)
        elif self._answers.count(False) >= _TOO_MANY_REFUSALS:
            self._slow_down_again(now, next_trial_at=self._refused_gap)
        elif now > self._trial_began + _VERDICT_SECONDS:
            self._listen_again()

    def _judge_trial(self, now: float) -> None:
        if list(self._answers)[-_TOO_MANY_IN_A_ROW:].count(False) == _TOO_MANY_IN_A_ROW:
            self._slow_down_again(now, next_trial_at=3 * self._refused_gap)
        elif len(self._answers) == _TRIAL_ANSWERS:
            self._is_on_trial = False
            allowed = 1 + (now - self._trial_began) / self._refused_gap
            if sum(self._answers) <= _LEAST_GAIN * allowed:
                self._slow_down_again(now, next_trial_at=1.4 * self._refused_gap)
            elif sum(later and not earlier for earlier, later in pairwise(self._answers)) < _LEAST_SWITCHES:
                self._listen_again()

    def _listen_again(self) -> None:
        self.is_flaky = False
        self._refused_gap = self._least_gap_for_a_trial = 0.0

    def _slow_down_again(self, now: float, next_trial_at: float) -> None:
        """The next trial takes a wider gap, which a real limit soon stops driving us to."""
        self.is_flaky = self._is_on_trial = False
        self._least_gap_for_a_trial = next_trial_at
        self._pace.set_gap(self._gap_before_trial, now)
