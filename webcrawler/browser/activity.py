"""When a page is quiet: it awaits no answer and no short timer, and shows nothing new."""

import re
from collections import Counter
from dataclasses import dataclass
from time import monotonic

from webcrawler.browser.calls import Call

# A page with content waits this long for one answer. After that, the request is taken for a long poll.
_PATIENCE = 5.0
# Timers and new text keep a page busy for this long after its last answer. After that, they are decoration.
_AFTERMATH = 3.0
CALM_LOOKS = 3
_FRUITLESS_REPEATS = 3
_MOST_REPEATS = 20
_MOST_HELD_BACK = 600.0

_CHANGING_PART = re.compile(rb"\b[^\W\d]*\d\w*")


@dataclass(slots=True)
class _Awaited:
    endpoint: int
    seconds: float = 0


class Activity:
    """Time is handed in. It stands still for the page while the crawl holds one of its calls back."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._held_back = 0.0
        self._awaited: dict[Call, _Awaited] = {}
        self._repeats: Counter[int] = Counter()
        self._fruitless: Counter[int] = Counter()  # answers since the page last showed something new
        self._answered_at = 0.0
        self._novelty = 0
        self._calm_looks = 0
        self._stirred_at = 0.0  # when a call last began or ended, by the clock

    def restart(self) -> None:
        self.seconds = self._answered_at = 0.0

    def pass_time(self, seconds: float) -> None:
        if any(call.is_held_back for call in self._awaited) and self._held_back < _MOST_HELD_BACK:
            self._held_back += seconds
        else:
            self.seconds += seconds
        for call, awaited in self._awaited.items():
            awaited.seconds += 0 if call.is_held_back else seconds

    def began(self, call: Call) -> None:
        """A poll, which asks the same again and again, is not waited for."""
        endpoint = _endpoint(call)
        if self._fruitless[endpoint] < _FRUITLESS_REPEATS and self._repeats[endpoint] < _MOST_REPEATS:
            self._awaited[call] = _Awaited(endpoint)
            self._calm_looks, self._stirred_at = 0, monotonic()

    def ended(self, call: Call) -> None:
        if awaited := self._awaited.pop(call, None):
            self._repeats[awaited.endpoint] += 1
            self._fruitless[awaited.endpoint] += 1
            self._answered_at = self.seconds
            self._calm_looks, self._stirred_at = 0, monotonic()

    def looked(self, *, novelty: int, timers: int, age: float = 0) -> None:
        """`novelty` grows whenever the page shows a new word or link. The look was `age` seconds ago."""
        is_new, self._novelty = novelty != self._novelty, novelty
        if is_new:
            self._fruitless.clear()
        is_working = (is_new or timers > 0) and self._is_in_aftermath
        is_patient = any(awaited.seconds < _PATIENCE for awaited in self._awaited.values())
        is_outdated = monotonic() - age < self._stirred_at
        self._calm_looks = 0 if is_working or is_patient or is_outdated else self._calm_looks + 1

    def look_again(self) -> None:
        self._calm_looks = 0

    @property
    def is_waiting(self) -> bool:
        return bool(self._awaited)

    @property
    def is_quiet(self) -> bool:
        return self._calm_looks >= CALM_LOOKS

    @property
    def is_spent(self) -> bool:
        """Whether even a page that is still empty has nothing left to wait for."""
        return not self.is_waiting and not self._is_in_aftermath

    @property
    def _is_in_aftermath(self) -> bool:
        return self.seconds - self._answered_at <= _AFTERMATH


def _endpoint(call: Call) -> int:
    """The same for calls that differ only in a counter, a time or a token."""
    path, _, query = call.url.partition("?")
    return hash((call.method, path, _CHANGING_PART.sub(b"", query.encode() + call.body[:4096])))
