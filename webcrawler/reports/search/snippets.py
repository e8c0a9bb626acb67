"""The part of a page that best shows why it was found."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, chain, islice
from typing import NamedTuple
from unicodedata import is_normalized, normalize

from webcrawler.reports.search.words import BREAK, NAME_JOINER, as_names, composed, original_span, spelled
from webcrawler.web.titles import own_title

_LENGTH = 200
_LEAD = 60
_MOST_MATCHES = 200  # of one term, among which the best place is chosen
_ELLIPSIS = "…"
_SECTION_MARK = "\0"  # as in web.content.text, which is slow to import


class SnippetPart(NamedTuple):
    text: str
    is_match: bool


class Section(NamedTuple):
    title: str
    anchor: str | None


def passage(
    text: str,
    anchors: list[str | None],
    patterns: Sequence[re.Pattern[str]],
    names: Sequence[Sequence[str]],
    page_title: str,
) -> tuple[list[SnippetPart], Section | None]:
    """A few lines' worth of a page's text, in its own spelling, and the section that they are in.

    They are from a section with one of `names`, or else from where most of the patterns meet.
    """
    parts = normalize("NFC", text).split(_SECTION_MARK)
    titles = [part.lstrip().partition("\n")[0] for part in parts[1:]]
    starts = list(accumulate(map(len, parts)))[:-1]
    text = "".join(parts)
    wanted = list(map(NAME_JOINER.join, names))
    if (
        number := _section_for(wanted, as_names(own_title(page_title)), patterns, titles, anchors)
    ) is not None:
        first = last = starts[number]
    else:
        first, last = _best_span(composed(text), patterns)
        number = bisect_right(starts, first) - 1
    if number < 0 or len(anchors) != len(titles):
        return _snippet(text, first, last, patterns), None
    # The nearest anchor above still leads close to it.
    anchor = next(filter(None, reversed(anchors[: number + 1])), None)
    title = " ".join(titles[number].split())[:_LENGTH]
    return _snippet(text, first, last, patterns), Section(title, anchor)


def _section_for(
    names: list[str],
    page_name: str,
    patterns: Sequence[re.Pattern[str]],
    titles: list[str],
    anchors: list[str | None],
) -> int | None:
    """The section whose anchor or title is one of `names`, or else whose title has all the patterns."""
    if not patterns or not titles or len(anchors) != len(titles):
        return None
    ids = as_names("\n".join([(anchor or "").replace("\n", " ") for anchor in anchors])).split(" ")
    called = as_names("\n".join([title.partition("(")[0] for title in titles])).split(" ")
    if len(ids) != len(titles) or len(called) != len(titles):  # a full-width comma, say, parts a name
        ids = called = []
    for name in names:
        if name == page_name:  # the whole page is about it
            return 0
        whole = (n for kind in (ids, called) for n, each in enumerate(kind) if each == name)
        by_ending = (n for n, each in enumerate(ids) if each.endswith(NAME_JOINER + name))
        if (number := next(chain(whole, by_ending), None)) is not None:
            return number
        if called and called[0].endswith(NAME_JOINER + name):  # as `Struct std::vec::Vec` does
            return 0
    by_words = (n for n, each in enumerate(titles[1:], 1) if _has_all(each.partition("(")[0], patterns))
    return next(by_words, None)


def _has_all(title: str, patterns: Sequence[re.Pattern[str]]) -> bool:
    indexed = spelled(composed(title))
    return all(pattern.search(indexed) for pattern in patterns)


def _snippet(text: str, first: int, last: int, patterns: Sequence[re.Pattern[str]]) -> list[SnippetPart]:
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
    return highlighted(before + " ".join(text[start:end].split()) + _ELLIPSIS * (end < len(text)), patterns)


def highlighted(text: str, patterns: Sequence[re.Pattern[str]]) -> list[SnippetPart]:
    """All of `text` on one line, cut where matches start and end."""
    text = normalize("NFC", text)
    spans = spans_in(text, patterns)
    text, parts, done = text.replace("\n", " ").replace("\v", " "), [], 0
    for start, end in spans:
        parts += [SnippetPart(text[done:start], False), SnippetPart(text[max(start, done) : end], True)]
        done = max(done, end)
    return [part for part in (*parts, SnippetPart(text[done:], False)) if part.text]


def spans_in(text: str, patterns: Sequence[re.Pattern[str]]) -> list[tuple[int, int]]:
    """The start and end of each match, in order."""
    letters = composed(text) if is_normalized("NFC", text) else text
    indexed = spelled(letters)
    matches = (match for pattern in patterns for match in pattern.finditer(indexed))
    return sorted(original_span(letters, *match.span()) for match in matches)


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
