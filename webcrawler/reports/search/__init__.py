"""Ranked full-text search of the main content of a crawl's pages."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from webcrawler.reports.search import words
from webcrawler.reports.search.forms import WordForms
from webcrawler.reports.search.query import Query
from webcrawler.reports.search.ranking import ranked
from webcrawler.reports.search.snippets import Section, SnippetPart, highlighted, passage, spans_in
from webcrawler.reports.selection import DEFAULT_PAGES, Flaw, LeftOut, PageFilter
from webcrawler.store.reader import StoredCrawl
from webcrawler.store.search_index import Match, SearchIndex, with_index
from webcrawler.web.urls import with_anchor

__all__ = ["Found", "Hit", "Section", "SnippetPart", "matcher", "search"]

T = TypeVar("T")
#: Is given the ids of what is about to be indexed, and passes them on one by one as the work goes.
Watcher = Callable[[list[int]], Iterable[int]]

_MOST_HIGHLIGHTED_TERMS = 32


@dataclass(frozen=True)
class Hit:
    url: str
    title: str | None
    title_parts: list[SnippetPart]
    snippet: list[SnippetPart]
    #: The heading or the defined term that the snippet stands under.
    section: Section | None = None

    @property
    def section_url(self) -> str:
        return with_anchor(self.url, self.section.anchor if self.section else None)

    def json(self) -> dict[str, Any]:
        section = self.section and {**self.section._asdict(), "url": self.section_url}
        snippet = "".join(part.text for part in self.snippet)
        return {"url": self.url, "title": self.title, "snippet": snippet, "section": section}


@dataclass(frozen=True)
class Found:
    hits: list[Hit]
    total: int  # of the pages that match, before `limit` and `offset`
    #: The pages that match too, but do not count.
    left_out: LeftOut = field(default_factory=LeftOut)


def search(
    crawl: StoredCrawl,
    query: str,
    limit: int | None = 10,
    offset: int = 0,
    watch: Watcher | None = None,
    pages: PageFilter = DEFAULT_PAGES,
) -> Found:
    """The best pages for `query`, which may be any text. It first indexes what is new."""

    def ask(index: SearchIndex, asked: Query) -> Found:
        matches, left_out = [], LeftOut()
        for match in ranked(index, asked):
            if pages.allows(match.url):
                # A duplicate stands in for an original that the patterns rule out.
                if match.flaw and not pages.all_pages and pages.allows(match.original or match.url):
                    left_out[Flaw(match.flaw)] += 1
                else:
                    matches.append(match)
        shown = matches[offset:][:limit]
        return Found(list(map(partial(_hit, index, asked, _patterns(asked)), shown)), len(matches), left_out)

    return _asked(crawl, query, watch, ask) or Found([], 0)


def matcher(crawl: StoredCrawl, query: str) -> Callable[[str], list[tuple[int, int]]]:
    """A function that gives the start and end of each match in a text, in order and in any of its forms."""
    return partial(spans_in, patterns=_asked(crawl, query, None, lambda _, asked: _patterns(asked)) or [])


def _asked(
    crawl: StoredCrawl, text: str, watch: Watcher | None, ask: Callable[[SearchIndex, Query], T]
) -> T | None:
    """None where the text has no word."""
    if not (query := Query.parse(text)).wanted:
        return None

    def use(index: SearchIndex) -> T:
        if not index.is_current():
            from webcrawler.reports.search.indexing import update  # the HTML parser is slow to import

            update(index, crawl, watch)
        return ask(index, query.with_forms(WordForms(index)))

    return with_index(crawl, words.RULES, use)


def _patterns(query: Query) -> list[re.Pattern[str]]:
    return [term.pattern for term in query.terms[:_MOST_HIGHLIGHTED_TERMS] if term.field != "url"]


def _hit(index: SearchIndex, query: Query, patterns: list[re.Pattern[str]], match: Match) -> Hit:
    snippet, section = passage(*index.text(match.id), patterns, query.names, match.title or "")
    return Hit(match.url, match.title, highlighted(match.title or "", patterns), snippet, section)
