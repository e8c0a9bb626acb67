"""What a page brings that the crawl has not met before."""

import re
from array import array
from enum import Enum, auto
from itertools import islice

from webcrawler.web import url_shapes
from webcrawler.web.fingerprints import Fingerprint, hashed, site_seed

# A part of a URL that this many pages have had is common: it no longer names a page.
_COMMON = 32
# A clock, a token and a counter can stand on every page of a trap.
_FEWEST_NEW_FIGURES = 4
# Enough for a calendar's views. With no bound, a session counter would make a group of every page.
_MOST_VIEWS = 5
# Forgetting is safe: it only makes old pages look new for a while.
_MOST_REMEMBERED = 150_000
_MOST_SAVED = 50_000

_DIGITS = re.compile(r"\d+")


class Novelty(Enum):
    #: A new word or picture, or several new figures.
    CONTENT = auto()
    #: Known words in a new passage, under a new name.
    PASSAGE = auto()
    #: A line that is new to its group, or came first under its name: a list, a version, a translation.
    VERSION = auto()
    #: Only its own number.
    NUMBER = auto()
    NOTHING = auto()


class Note(Enum):
    """What can be remembered of one URL."""

    #: It was fetched, but its text was not among the sample.
    UNREAD = auto()
    #: Its content came first with a query added, which makes its own page look like a repeat.
    SHOWN_WITH_A_QUERY = auto()
    #: Its plain form redirects to it.
    NEEDS_PARAMETERS = auto()


class Memory:
    """The words, lines and URL parts of the pages read so far, as hashes in one bounded table.

    A page's name is the rarest part of its URL. A URL of common parts alone, such as one more mix of
    filters or one more turn of a loop, has no name, and only new content speaks for it.
    """

    def __init__(self, saved: bytes = b"") -> None:
        numbers = array("I", saved[: len(saved) // 8 * 8])
        half = len(numbers) // 2
        # For a line, the name that it first came under. For the rest, a count where one is needed.
        self._known = dict(zip(numbers[:half], numbers[half:], strict=True))

    def save(self) -> bytes:
        """The oldest entries, which hold the text and URL parts that a whole site shares."""
        keys, values = islice(self._known, _MOST_SAVED), islice(self._known.values(), _MOST_SAVED)
        return array("I", keys).tobytes() + array("I", values).tobytes()

    def group(self, url: str) -> str:
        """The URL's template, with the common words that name its view, such as `month` or `day`."""
        seed = _part_seed(url)

        def is_common(part: str) -> bool:
            return self._known.get(hashed(part, seed), 0) >= _COMMON

        template = url_shapes.template(url, is_common)
        group = " ".join([template, *filter(is_common, url_shapes.view_words(url))])
        if group == template or hashed(group, seed) in self._known:
            return group
        if self._count(hashed(template, seed)) > _MOST_VIEWS:
            return template
        self._count(hashed(group, seed))
        return group

    def has_name(self, url: str) -> bool:
        return self._name(_parts(url))[1] < _COMMON

    def note(self, url: str, note: Note) -> None:
        self._make_room()
        self._known[hashed(url, note.value)] = 0

    def has_note(self, url: str, note: Note) -> bool:
        return hashed(url, note.value) in self._known

    def learn(self, url: str, group: str, page: Fingerprint | None, links: list[str]) -> Novelty:
        """Remember a page, and say what was new in it."""
        self._make_room()
        parts = _parts(url)
        name, uses = self._name(parts)
        for part in parts:
            self._count(part)
        if page is None:
            return Novelty.NOTHING

        group_seed = hashed(group, 0)
        words, figures, lines = self._add(page.words), self._add(page.figures), self._add(page.lines, name)
        numbers = self._add([hashed(number, group_seed) for number in page.numbers])
        tokens_before, self._known[group_seed] = self._known.get(group_seed, 0), page.tokens

        if len(words) == 1 and page.tokens < tokens_before:
            return Novelty.NOTHING  # this page's random token happens to look like a word
        if words or _are_data(figures, url, links):
            return Novelty.CONTENT
        if not uses and lines.intersection(page.passages):
            return Novelty.PASSAGE
        if uses < _COMMON and self._has_own_line(page, name, group_seed):
            return Novelty.VERSION
        return Novelty.NUMBER if numbers else Novelty.NOTHING

    def _make_room(self) -> None:
        if len(self._known) > _MOST_REMEMBERED:
            self._known.clear()

    def _has_own_line(self, page: Fingerprint, name: int, group_seed: int) -> bool:
        new_to_group = self._add([line ^ group_seed for line in page.lines])
        return bool(new_to_group) or name in map(self._known.get, page.lines)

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
    return [hashed(part, seed) for part in url_shapes.parts(url) or ["/"]]


def _are_data(new_figures: set[int], url: str, links: list[str]) -> bool:
    """Whether there are several, beside those that only label links, as a row of years does."""
    if len(new_figures) < _FEWEST_NEW_FIGURES:
        return False
    seed = site_seed(url)
    labels = {hashed(number, seed) for number in _DIGITS.findall(" ".join([url, *links]))}
    return len(new_figures - labels) >= _FEWEST_NEW_FIGURES
