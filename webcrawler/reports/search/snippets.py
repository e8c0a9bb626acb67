"""The part of a page that best shows why it was found."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple
from unicodedata import normalize

from webcrawler.reports.search.words import BREAK, composed, original_span, spelled

_LENGTH = 200
_LEAD = 60
_MOST_MATCHES = 200  # of one term, among which the best place is chosen
_ELLIPSIS = "…"


class Part(NamedTuple):
    text: str
    is_match: bool


def snippet(text: str, patterns: Sequence[re.Pattern[str]]) -> list[Part]:
    """A few lines' worth of `text`, in its own spelling, where most of the patterns meet."""
    text = normalize("NFC", text)
    first, last = _best_span(composed(text), patterns)
    start = max(first - _LEAD, 0)
    if (block := text.rfind("\n", start, first)) >= 0:
        start = block + 1
    elif start and (space := text.find(" ", start, first)) >= 0:
        start = space + 1
    end = max(start + _LENGTH, last)
    if end < len(text):
        space = max(text.rfind(" ", last, end), text.rfind("\n", last, end))
        end = space if space > end - _LEAD else end
    before = _ELLIPSIS if start and text[start - 1] != "\n" else ""
    return highlighted(before + text[start:end] + _ELLIPSIS * (end < len(text)), patterns)


def highlighted(text: str, patterns: Sequence[re.Pattern[str]]) -> list[Part]:
    """All of `text` on one line, cut where matches start and end."""
    text = normalize("NFC", text)
    letters = composed(text)
    matches = (match for pattern in patterns for match in pattern.finditer(spelled(letters)))
    spans = sorted(original_span(letters, *match.span()) for match in matches)
    text, parts, done = text.replace("\n", " "), [], 0
    for start, end in spans:
        parts += [Part(text[done:start], False), Part(text[max(start, done) : end], True)]
        done = max(done, end)
    return [part for part in (*parts, Part(text[done:], False)) if part.text]


def _best_span(text: str, patterns: Sequence[re.Pattern[str]]) -> tuple[int, int]:
    """The match to build the snippet around, or the start of the text where only the title has one."""
    indexed = spelled(text)
    matches = sorted(
        (*match.span(), term)
        for term, pattern in enumerate(patterns)
        for match in islice(pattern.finditer(indexed), _MOST_MATCHES)
    )

    def merit(number: int) -> tuple[int, bool]:
        start, end, _ = matches[number]
        near = matches[number : bisect_left(matches, (start + _LENGTH - _LEAD,))]
        # A sentence tells more than a menu's entry, which is a block to itself.
        is_in_prose = indexed.count(BREAK, max(start - _LEAD, 0), end + _LEAD) <= 1
        return len({term for _, _, term in near}), is_in_prose

    if not matches:
        return 0, 0
    start, end, _ = matches[max(range(len(matches)), key=merit)]
    return original_span(text, start, end)
