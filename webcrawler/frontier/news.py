"""What a page brings that the crawl has not met before."""

import re
from array import array
from enum import Enum, auto
from itertools import islice

from webcrawler.web import kinds
from webcrawler.web.novelty import Fingerprint, hashed, site_seed

# A part of a URL that this many pages have had is common: it no longer names a page.
COMMON = 32
# A clock, a token and a counter can stand on every page of a trap.
_FEWEST_NEW_FIGURES = 4
_MOST_SERIES = 5
# Forgetting is safe: it only makes old pages look new for a while.
_MOST_REMEMBERED = 170_000
_MOST_SAVED = 50_000

_DIGITS = re.compile(r"\d+")


class News(Enum):
    CONTENT = auto()  # a new word or picture, several new figures, or a new line under a new name
    VARIANT = auto()  # a line that belongs to the page's name: another version, language or order of it
    NUMBER = auto()  # nothing but its own number
    NOTHING = auto()


class Memory:
    """The words, lines and URL parts of the pages read so far, as hashes in one bounded table.

    A page's name is the rarest part of its URL. A URL of common parts alone, such as one more
    combination of filters or one more turn of a loop, has none.
    """

    def __init__(self, saved: bytes = b"") -> None:
        numbers = array("I", saved)
        half = len(numbers) // 2
        # For a URL part, its uses; for a line, the name that it first came under; else 0.
        self._known = dict(zip(numbers[:half], numbers[half:], strict=True))

    def save(self) -> bytes:
        """The oldest entries, which hold the text and URL parts that a whole site shares."""
        keys, values = islice(self._known, _MOST_SAVED), islice(self._known.values(), _MOST_SAVED)
        return array("I", keys).tobytes() + array("I", values).tobytes()

    def kind(self, url: str) -> str:
        seed = _part_seed(url)
        template, series = kinds.kind(url, lambda part: self._known.get(hashed(part, seed), 0) >= COMMON)
        if not series:
            return template
        kind, series_count = f"{template} {series}", hashed(template, seed)
        if self._known.get(series_count, 0) < _MOST_SERIES and self._add([hashed(kind, seed)]):
            self._known[series_count] = self._known.get(series_count, 0) + 1
        return kind if hashed(kind, seed) in self._known else template

    def has_name(self, url: str) -> bool:
        return self._name(_parts(url))[1] < COMMON

    def has_new_name(self, url: str) -> bool:
        return self._name(_parts(url))[1] == 0

    def learn(self, url: str, kind: str, page: Fingerprint | None, links: list[str]) -> News:
        """Remember a page, and say what was new in it."""
        if len(self._known) > _MOST_REMEMBERED:
            self._known.clear()
        parts = _parts(url)
        name, uses = self._name(parts)
        for part in parts:
            self._known[part] = self._known.get(part, 0) + 1
        if page is None:
            return News.NOTHING

        words, figures, lines = self._add(page.words), self._add(page.figures), self._add(page.lines, name)
        seed = hashed(kind, 0)
        numbers = self._add([hashed(number, seed) for number in page.numbers])
        tokens_before, self._known[seed] = self._known.get(seed, 0), page.tokens
        if len(words) == 1 and page.tokens < tokens_before:
            return News.NOTHING  # this page's random token happens to look like a word
        if words or (not uses and lines.intersection(page.passages)) or _are_data(figures, url, links):
            return News.CONTENT
        if uses < COMMON and (
            name in map(self._known.get, page.lines) or self._add([line ^ seed for line in page.lines])
        ):
            return News.VARIANT
        return News.NUMBER if numbers else News.NOTHING

    def _name(self, parts: list[int]) -> tuple[int, int]:
        """The rarest of `parts`, and its uses so far."""
        uses = [self._known.get(part, 0) for part in parts]
        return parts[uses.index(min(uses))], min(uses)

    def _add(self, hashes: list[int], value: int = 0) -> set[int]:
        new = set(hashes).difference(self._known)
        self._known.update(dict.fromkeys(new, value))
        return new


def _part_seed(url: str) -> int:
    return site_seed(url) + 1  # keeps a segment apart from the same word in the text


def _parts(url: str) -> list[int]:
    seed = _part_seed(url)
    return [hashed(part, seed) for part in kinds.parts(url) or ["/"]]


def _are_data(new_figures: set[int], url: str, links: list[str]) -> bool:
    """Whether there are several, beside those that only label links, as a row of years does."""
    if len(new_figures) < _FEWEST_NEW_FIGURES:
        return False
    seed = site_seed(url)
    labels = {hashed(number, seed) for number in _DIGITS.findall(" ".join([url, *links]))}
    return len(new_figures - labels) >= _FEWEST_NEW_FIGURES
