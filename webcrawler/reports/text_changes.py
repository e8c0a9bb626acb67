"""The lines in which two versions of a page differ."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import takewhile
from typing import NamedTuple

from webcrawler.reports.content import sectioned_main_text
from webcrawler.store.contents import StoredPage
from webcrawler.web.content.template import Template
from webcrawler.web.content.text import SECTION_MARK
from webcrawler.web.text import page_text

_MOST_COMPARED = 20_000  # lines. Matching takes too long beyond that, so each line is only looked up


class Line(NamedTuple):
    """`sign` is `-` for a line that went, `+` for one that came, and `@` for the heading above them."""

    sign: str
    text: str

    def __str__(self) -> str:
        return f"{self.sign} {self.text}"


def changed_lines(old: StoredPage, new: StoredPage, template: Template) -> list[Line]:
    """Of the main content. A line is a block of text, or a line of code."""
    return _changes(*(_lines(sectioned_main_text(page, template).text) for page in (old, new)))


def changed_visible_lines(old: StoredPage, new: StoredPage) -> list[Line]:
    """Of the whole page, with its template."""
    return _changes(*(_lines(page_text(*page)) for page in (old, new)))


def _lines(text: str) -> list[str]:
    return [line for each in text.splitlines() if (line := " ".join(each.split())).strip(SECTION_MARK)]


def _changes(old: list[str], new: list[str]) -> list[Line]:
    headings, heading = [], ""
    for line in new:
        headings.append(heading)
        heading = line if SECTION_MARK in line else heading
    headings.append(heading)
    old, new = ([line.replace(SECTION_MARK, "") for line in lines] for lines in (old, new))
    changes, shown = [], ""
    for went, came, position in _hunks(old, new):
        if (heading := headings[position].replace(SECTION_MARK, "")) != shown:
            changes.append(Line("@", shown := heading))
        changes += [*(Line("-", line) for line in went), *(Line("+", line) for line in came)]
    return changes


def _hunks(old: list[str], new: list[str]) -> list[tuple[list[str], list[str], int]]:
    """The lines that went and came in each place, and where that is in `new`."""
    start = same_at_start(old, new)
    end = same_at_start(old[start:][::-1], new[start:][::-1])
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    if len(old) + len(new) > _MOST_COMPARED:
        had, has = set(old), set(new)
        return [([line for line in old if line not in has], [line for line in new if line not in had], start)]
    steps = SequenceMatcher(None, old, new).get_opcodes()
    return [(old[a:b], new[c:d], start + c) for kind, a, b, c, d in steps if kind != "equal"]


def same_at_start(old: Sequence[str], new: Sequence[str]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False)))
