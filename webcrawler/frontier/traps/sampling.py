"""Spares ordinary sites the cost of trap detection, by reading the text of few of their pages."""

import re
from collections import Counter

from webcrawler.web import urls

_RUN_BEFORE_SKIPPING = 30
# Few traps are made of words alone, so such URLs earn trust sooner.
_STEP_FOR_WORDS = 10
_MOST_SKIPS = 60
_QUERY_OR_DIGIT = re.compile(r"[?\d]")


class Sampler:
    """The longer the run of productive pages among URLs of one length, the more of them are passed over."""

    def __init__(self) -> None:
        self._runs: Counter[tuple[int, int]] = Counter()
        self._skips_left: Counter[tuple[int, int]] = Counter()
        self._passed_over: set[str] = set()

    def picks(self, url: str) -> bool:
        length = _length(url)
        if self._skips_left[length] > 0:
            self._skips_left[length] -= 1
            self._passed_over.add(url)
            return False
        self._skips_left[length] = self._runs[length] - _run_needed(length)
        return True

    def passed_over(self, url: str) -> bool:
        """Whether `picks` said no. Ask once for each page."""
        if was_passed_over := url in self._passed_over:
            self._passed_over.remove(url)
        return was_passed_over

    def read_fewer(self, url: str) -> None:
        length = _length(url)
        step = _STEP_FOR_WORDS if is_only_words(url) else 1
        self._runs[length] = min(self._runs[length] + step, _run_needed(length) + _MOST_SKIPS)

    def read_more(self, url: str) -> None:
        length = _length(url)
        self._runs[length] //= 2
        self._skips_left[length] = 0


def is_only_words(url: str) -> bool:
    """Whether it has no query and no number."""
    return not _QUERY_OR_DIGIT.search(urls.target(url))


def _run_needed(length: tuple[int, int]) -> int:
    """More with each parameter, since a shop's first filters are productive too."""
    _, params = length
    return _RUN_BEFORE_SKIPPING * (1 + params) ** 2


def _length(url: str) -> tuple[int, int]:
    """In segments and parameters: far cheaper to tell than a URL's group."""
    return min(url.count("/"), 10), min(url.count("="), 10)
