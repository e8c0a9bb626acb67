"""What a page brings that the crawl has not met before."""

import re
from array import array
from enum import Enum, auto
from itertools import islice

from webcrawler.web import kinds
from webcrawler.web.novelty import Fingerprint, hashed, site_seed

# A part of a URL that this many pages have had is common: it no longer names a page.
_COMMON = 32
# A clock, a token and a counter can stand on every page of a trap.
_FEWEST_NEW_FIGURES = 4
# Enough for a calendar's views. With no bound, a session counter would make a series of every page.
_MOST_SERIES = 5
# Forgetting is safe: it only makes old pages look new for a while.
_MOST_REMEMBERED = 150_000
_MOST_SAVED = 50_000

_DIGITS = re.compile(r"\d+")


class News(Enum):
    #: A new word or picture, several new figures, or a new passage under a new name.
    CONTENT = auto()
    #: A line that is new to its kind, or came first under its name: a list, a version, a translation.
    VARIANT = auto()
    #: Only its own number.
    NUMBER = auto()
    NOTHING = auto()


class Memory:
    """The words, lines and URL parts of the pages read so far, as hashes in one bounded table.

    A page's name is the rarest part of its URL. A URL of common parts alone, such as one more mix of
    filters or one more turn of a loop, has no name, and only new content speaks for it.
    """

    def __init__(self, saved: bytes = b"") -> None:
        numbers = array("I", saved)
        half = len(numbers) // 2
        # For a line, the name that it first came under. For the rest, a count where one is needed.
        self._known = dict(zip(numbers[:half], numbers[half:], strict=True))

    def save(self) -> bytes:
        """The oldest entries, which hold the text and URL parts that a whole site shares."""
        keys, values = islice(self._known, _MOST_SAVED), islice(self._known.values(), _MOST_SAVED)
        return array("I", keys).tobytes() + array("I", values).tobytes()

    def kind(self, url: str) -> str:
        """The URL's template, with the common words of its series, such as `month` or `day`."""
        seed = _part_seed(url)

        def is_common(part: str) -> bool:
            return self._known.get(hashed(part, seed), 0) >= _COMMON

        template = kinds.template(url, is_common)
        kind = " ".join([template, *filter(is_common, kinds.series(url))])
        if kind == template or hashed(kind, seed) in self._known:
            return kind
        if self._count(hashed(template, seed)) > _MOST_SERIES:
            return template
        self._count(hashed(kind, seed))
        return kind

    def has_name(self, url: str) -> bool:
        return self._name(_parts(url))[1] < _COMMON

    def learn(self, url: str, kind: str, page: Fingerprint | None, links: list[str]) -> News:
        """Remember a page, and say what was new in it."""
        if len(self._known) > _MOST_REMEMBERED:
            self._known.clear()
        parts = _parts(url)
        name, uses = self._name(parts)
        for part in parts:
            self._count(part)
        if page is None:
            return News.NOTHING

        kind_seed = hashed(kind, 0)
        words, figures, lines = self._add(page.words), self._add(page.figures), self._add(page.lines, name)
        numbers = self._add([hashed(number, kind_seed) for number in page.numbers])
        tokens_before, self._known[kind_seed] = self._known.get(kind_seed, 0), page.tokens

        if len(words) == 1 and page.tokens < tokens_before:
            return News.NOTHING  # this page's random token happens to look like a word
        if words or _are_data(figures, url, links) or (not uses and lines.intersection(page.passages)):
            return News.CONTENT
        if uses < _COMMON and self._has_own_line(page, name, kind_seed):
            return News.VARIANT
        if numbers and page.total and not self._add([hashed(f"of {page.total}", kind_seed)]):
            return News.VARIANT  # "7 of 3000" will end, if the total stays the same
        return News.NUMBER if numbers else News.NOTHING

    def _has_own_line(self, page: Fingerprint, name: int, kind_seed: int) -> bool:
        new_to_kind = self._add([line ^ kind_seed for line in page.lines])
        return bool(new_to_kind) or name in map(self._known.get, page.lines)

    def _name(self, parts: list[int]) -> tuple[int, int]:
        """The rarest of `parts`, and its uses so far."""
        uses = [self._known.get(part, 0) for part in parts]
        return parts[uses.index(min(uses))], min(uses)

    def _count(self, key: int) -> int:
        # A key that collides with a line finds a hash there, and the sum must still fit when saved.
        self._known[key] = count = min(self._known.get(key, 0) + 1, 0xFFFFFFFF)
        return count

    def _add(self, hashes: list[int], value: int = 0) -> set[int]:
        """Remember `hashes`, and return those that were new."""
        new = set(hashes).difference(self._known)
        self._known.update(dict.fromkeys(new, value))
        return new


def _part_seed(url: str) -> int:
    return site_seed(url) ^ 1  # keeps a segment apart from the same word in the text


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
