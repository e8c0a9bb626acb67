"""Whether a host refuses requests at random, as one does with a broken server behind its load balancer.

Slowing down cures a rate limit, and only wastes time on a flaky host. So its first refusals are put down to
chance, for as long as they are well mixed with answers. That is enough for a small site.

After those it is slowed. A rate limit that refuses requests sent 0.1 s apart allows fewer than ten a second.
So a host that keeps refusing gets a short trial at a brisk pace. If it then serves more than such a limit
could, it is flaky, and is not slowed again.
"""

from collections import Counter, deque
from itertools import pairwise
from math import ceil, log

from webcrawler.frontier.pacing import REMEMBERED_SENDS, Pace

_REFUSALS_PUT_DOWN_TO_CHANCE = 150
# Once a real limit is found, its refusals come further apart than this many pages.
_CLOSE_REFUSALS = 8
_TRIAL_SPEED_UP = 8
_TRIAL_ANSWERS = 24
_LEAST_GAIN = 1.3
# A limit that counts by the minute also serves a burst, but it does not keep switching from no to yes.
_LEAST_SWITCHES = 3
# A host that refuses half at random has such a streak once in about 10,000 requests.
_STREAK_BEYOND_CHANCE = 14
# A trial may end on less, since that spares a real limit and costs a flaky host only another trial.
_STREAK_THAT_ENDS_A_TRIAL = 10
_REFUSALS_THAT_AN_ANSWER_OFFSETS = 3
# A rate limit may have taken the place of the random refusals, and only slowing down would show it.
_VERDICT_SECONDS = 60.0

_LEAST_RECOVERIES = 2
_LEAST_SHARE = 0.02
_ODDS_OF_A_LOSS = 1e-6
_MOST_EXTRA_TRIES = 20


class Flakiness:
    """Hears one host's answers. While `is_flaky`, its refusals are to be kept from its `pace`."""

    def __init__(self, pace: Pace) -> None:
        self._pace = pace
        self._benefit_of_the_doubt = _REFUSALS_PUT_DOWN_TO_CHANCE
        self._refused_sends: deque[float] = deque(maxlen=REMEMBERED_SENDS)
        self._served_in_a_row = 0
        self._refused_gap = 0.0  # the gap at which the host last refused
        self._least_gap_for_a_trial = 0.0
        self._trial: list[bool] | None = None  # its answers so far, True for served
        self._trial_began = 0.0  # 0 unless a trial is on, or has found it flaky
        self._gap_before_trial = 0.0

    @property
    def is_flaky(self) -> bool:
        return bool(self._benefit_of_the_doubt or self._trial_began)

    def end_the_doubt(self) -> None:
        """Something other than chance is at work."""
        self._benefit_of_the_doubt = 0

    def refused(self, now: float, sent_at: float) -> None:
        """Call this before the pace hears of the refusal."""
        self._refused_sends.append(sent_at)
        if self._benefit_of_the_doubt:
            self._benefit_of_the_doubt -= 1
            if self._streak() >= _STREAK_BEYOND_CHANCE:
                self.end_the_doubt()
        elif self._trial is not None and self._streak() >= _STREAK_THAT_ENDS_A_TRIAL:
            self._slow_down_again(now, next_trial_at=3 * self._refused_gap)
        elif self._trial_began and self._streak() >= _STREAK_BEYOND_CHANCE:
            self._slow_down_again(now, next_trial_at=self._refused_gap)
        elif self._trial_began:
            self._judge(now, served=False)
        elif self._pace.is_locked_out:
            self._refused_gap = 0.0
        elif sent_at >= self._pace.slowed_at and 0 < self._served_in_a_row <= _CLOSE_REFUSALS:
            self._refused_gap = self._pace.gap
        self._served_in_a_row = 0

    def served(self, now: float) -> None:
        self._served_in_a_row += 1
        if self._trial_began:
            self._judge(now, served=True)
        elif self._refused_gap > self._least_gap_for_a_trial:
            self._trial, self._trial_began, self._gap_before_trial = [], now, self._pace.gap
            self._refused_sends.clear()
            self._pace.set_gap(self._refused_gap / _TRIAL_SPEED_UP, now)

    def _streak(self) -> int:
        """The worst recent run of refusals, in the order of sending: they come back sooner than pages do."""
        refused, streak, worst = set(self._refused_sends), 0, 0
        for sent_at in self._pace.sends:
            streak = streak + 1 if sent_at in refused else max(streak - _REFUSALS_THAT_AN_ANSWER_OFFSETS, 0)
            worst = max(worst, streak)
        return worst

    def _judge(self, now: float, *, served: bool) -> None:
        if (answers := self._trial) is None:
            if now > self._trial_began + _VERDICT_SECONDS:
                self._listen_again()
            return
        answers.append(served)
        if len(answers) == _TRIAL_ANSWERS:
            self._trial = None
            allowed = 1 + (now - self._trial_began) / self._refused_gap
            if sum(answers) <= _LEAST_GAIN * allowed:
                self._slow_down_again(now, next_trial_at=1.4 * self._refused_gap)
            elif sum(later and not earlier for earlier, later in pairwise(answers)) < _LEAST_SWITCHES:
                self._listen_again()

    def _listen_again(self) -> None:
        self._trial_began = self._refused_gap = self._least_gap_for_a_trial = 0.0

    def _slow_down_again(self, now: float, next_trial_at: float) -> None:
        """The next trial takes a wider gap, which a real limit soon stops driving us to."""
        self._trial, self._trial_began = None, 0.0
        self._least_gap_for_a_trial = next_trial_at
        self._pace.set_gap(self._gap_before_trial, now)


class RandomFailures:
    """The same for failures, such as a 502 or a reset connection, which no change of pace would cure.

    The evidence is the requests that failed and were then served.
    """

    def __init__(self) -> None:
        self._failures: Counter[str] = Counter()  # by URL, while it is being retried
        self._served = self._recovered = self._chance_failures = 0

    @property
    def extra_tries(self) -> int:
        """How many a request needs, beyond the usual few, for chance not to fail them all."""
        share = self._chance_failures / max(self._chance_failures + self._served, 1)
        if self._recovered < _LEAST_RECOVERIES or share < _LEAST_SHARE:
            return 0
        return min(ceil(log(_ODDS_OF_A_LOSS, share)), _MOST_EXTRA_TRIES)

    def failed(self, url: str) -> int:
        """Returns how often it has, so far."""
        self._failures[url] += 1
        return self._failures[url]

    def served(self, url: str) -> None:
        self._served += 1
        if url in self._failures:
            self._recovered += 1
            self._chance_failures += self._failures.pop(url)

    def forget(self, url: str) -> None:
        del self._failures[url]
