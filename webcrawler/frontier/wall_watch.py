"""Noticing the answers of one host that may be a wall, though their status is no sign of an outage.

A wall's wording may give it away. In any wording, it is the same answer at one URL after another, or a page
without links on a site whose pages all had some. Those are only suspicions: it is a wall if a control, which
looked quite different when it was served, now gives that answer too.
"""

from collections import Counter, deque
from typing import NamedTuple

from webcrawler.store.records import Ticket
from webcrawler.web import urls
from webcrawler.web.walls import Outline, Wall, mentions_signing_in, outline, wall_in, wording

_SAME_IN_A_ROW = 3
_COMMON_IN_A_ROW = 12  # of errors, permanent redirects and empty answers, which often stand together
_LINKED_PAGES_THAT_MAKE_A_RULE = 8
_FEWEST_WORDS = 3
# An answer that proved to be the pages' own has to come this many times as often for another test.
_BACK_OFF = 8


class _Served(NamedTuple):
    url: str
    outline: Outline


class _Suspicion(NamedTuple):
    outline: Outline
    wording: str
    control: str

    def fits(self, answer: Outline, body: bytes) -> bool:
        return not answer.is_unlike(self.outline) and wording(answer, body) == self.wording


class WallWatch:
    """`passed` has the latest answers that were not suspected. All hosts share it, which bounds it."""

    def __init__(self, passed: deque[tuple[Ticket, Outline]], *, is_signed_in: bool) -> None:
        self._passed, self._is_signed_in = passed, is_signed_in
        self._served: _Served | None = None  # the latest page
        self._served_unlike: _Served | None = None  # the latest one that was unlike that
        self._linked_pages: int | None = 0  # None once a page without links has proved real
        self._last = Outline(0, 0)
        self._last_wording: str | None = None  # taken only from an answer that is like the one before
        self._in_a_row = 0
        self._suspicion: _Suspicion | None = None
        self._acquittals: Counter[int] = Counter()  # by the hash of a wording

    @property
    def control(self) -> str | None:
        """The page that can test the suspicion, while there is one."""
        return self._suspicion.control if self._suspicion else None

    def resume(self, url: str, body: bytes, pages: int) -> None:
        """Take in a page that an earlier run stored."""
        self._served, self._linked_pages = _Served(url, outline(url, 200, None, body)), pages

    def wall(self, ticket: Ticket, status: int, location: bytes | None, body: bytes) -> Wall | None:
        """Hear a page's answer, and say how it may be a wall."""
        url = ticket.url
        now = outline(url, status, location, body)
        if wall := self._worded_wall(url, now, body):
            return wall
        self._count_repeats(now, body)
        if not self._suspicion and (self._in_a_row >= _SAME_IN_A_ROW or now.is_bare):
            self._suspicion = self._suspect(now, body)
        if self._suspicion and self._suspicion.fits(now, body):
            return _same_everywhere(now)
        self._passed.append((ticket, now))
        if status == 200:
            self._note_served(_Served(url, now))
        return None

    def wall_at_control(self, url: str, status: int, location: bytes | None, body: bytes) -> str:
        now = outline(url, status, location, body)
        if self._suspicion and url == self.control and self._suspicion.fits(now, body):
            return _same_everywhere(now).cause
        return wall.cause if (wall := self._worded_wall(url, now, body)) else ""

    def acquit(self) -> None:
        """The host has served another page since, so the suspected answer is the pages' own."""
        if self._suspicion:
            self._acquittals[hash(self._suspicion.wording)] += 1
            self._suspicion = self._linked_pages = None

    def lifted(self) -> None:
        self._suspicion = None

    def take_mistaken(self) -> list[Ticket]:
        """Once a control has met a wall: the pages that gave the same answer before it was suspected."""
        if not (suspicion := self._suspicion):
            return []
        mistaken = [
            (ticket, answer)
            for ticket, answer in self._passed
            if answer.is_like(suspicion.outline) and urls.origin(ticket.url) == urls.origin(suspicion.control)
        ]
        for each in mistaken:
            self._passed.remove(each)
        return [ticket for ticket, _ in mistaken]

    def _worded_wall(self, url: str, now: Outline, body: bytes) -> Wall | None:
        """A signed-in crawl's sign-in pages are for its session to judge."""
        wall = wall_in(url, now, body)
        return None if wall and wall.is_sign_in and self._is_signed_in else wall

    def _count_repeats(self, now: Outline, body: bytes) -> None:
        words = wording(now, body) if now.is_like(self._last) else None
        if words is None:
            self._in_a_row = 1
        else:
            self._in_a_row = self._in_a_row + 1 if words == self._last_wording else 2
        self._last, self._last_wording = now, words

    def _suspect(self, now: Outline, body: bytes) -> _Suspicion | None:
        words = self._last_wording
        is_common = now.status >= 400 or now.status in (301, 308) or not (now.size or now.location)
        needed = _COMMON_IN_A_ROW if is_common else _SAME_IN_A_ROW
        is_repeated = self._in_a_row >= needed * _BACK_OFF ** self._acquittals[hash(words)]
        has_rule = (self._linked_pages or 0) >= _LINKED_PAGES_THAT_MAKE_A_RULE
        breaks_the_rule = has_rule and now.is_bare and now.status < 300
        if not (is_repeated or breaks_the_rule):
            return None
        if self._is_signed_in and (now.location or mentions_signing_in(body)):
            return None
        words = wording(now, body) if words is None else words
        # An app's shells are alike too, so a script without words counts only where it breaks the rule.
        is_a_script = breaks_the_rule and b"<script" in body
        says_something = now.status != 200 or not body or len(words.split()) >= _FEWEST_WORDS or is_a_script
        control = next((each for each in (self._served, self._served_unlike) if _can_test(each, now)), None)
        return _Suspicion(now, words, control.url) if control and says_something else None

    def _note_served(self, page: _Served) -> None:
        if _can_test(self._served, page.outline):
            self._served_unlike = self._served
        self._served = page
        if self._linked_pages is not None:
            self._linked_pages = None if page.outline.is_bare else self._linked_pages + 1


def _can_test(control: _Served | None, suspect: Outline) -> bool:
    """One that looked much the same, as an app's shells all do, would only confirm a wall that is none."""
    return control is not None and control.outline.is_unlike(suspect)


def _same_everywhere(answer: Outline) -> Wall:
    if answer.location:
        return Wall(f"it redirects every page to {answer.location.partition('?')[0][:200]}")
    if answer.status >= 400:
        return Wall(f"it answers {answer.status}, even for a page that it served")
    return Wall("it shows the same page at every URL" + f", “{answer.shown_title}”" * bool(answer.title))
