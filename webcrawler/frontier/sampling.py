"""Spares ordinary sites the cost of trap detection, by reading the text of few of their pages."""

from collections import Counter

_GOOD_BEFORE_SAMPLING = 30
_MOST_SKIPS = 60


class Sampler:
    """The longer the run of good pages among URLs of one length, the more of them are passed over."""

    def __init__(self) -> None:
        self._good_runs: Counter[tuple[int, int]] = Counter()
        self._skips_left: Counter[tuple[int, int]] = Counter()
        self._passed_over: set[str] = set()

    def picks(self, url: str) -> bool:
        length = _length(url)
        if self._skips_left[length] > 0:
            self._skips_left[length] -= 1
            self._passed_over.add(url)
            return False
        self._skips_left[length] = self._good_runs[length] - _run_needed(length)
        return True

    def passed_over(self, url: str) -> bool:
        """Whether `picks` said no. Ask once for each page."""
        if was_passed_over := url in self._passed_over:
            self._passed_over.remove(url)
        return was_passed_over

    def relax(self, url: str) -> None:
        length = _length(url)
        self._good_runs[length] = min(self._good_runs[length] + 1, _run_needed(length) + _MOST_SKIPS)

    def tighten(self, url: str) -> None:
        length = _length(url)
        self._good_runs[length] //= 2
        self._skips_left[length] = 0


def _run_needed(length: tuple[int, int]) -> int:
    """More with each parameter, since a shop's first filters are good too."""
    _, params = length
    return _GOOD_BEFORE_SAMPLING * (1 + params) ** 2


def _length(url: str) -> tuple[int, int]:
    """In segments and parameters: far cheaper to tell than a URL's kind."""
    return min(url.count("/"), 10), min(url.count("="), 10)
