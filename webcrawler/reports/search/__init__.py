"""Ranked full-text search of a crawl's pages."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from webcrawler.reports.rereading import reread
from webcrawler.reports.search import words
from webcrawler.reports.search.snippets import Part, highlighted, snippet
from webcrawler.store.contents import StoredPage
from webcrawler.store.reader import StoredCrawl
from webcrawler.store.search_index import Entry, SearchIndex, with_index
from webcrawler.web.text import page_text

__all__ = ["Found", "Hit", "Part", "search"]

#: Is given the ids of what is about to be indexed, and passes them on one by one as the work goes.
Watcher = Callable[[list[int]], Iterable[int]]

_MOST_HIGHLIGHTED_TERMS = 32


@dataclass(frozen=True)
class Hit:
    url: str
    title: str | None
    title_parts: list[Part]
    snippet: list[Part]

    def json(self) -> dict[str, str | None]:
        return {"url": self.url, "title": self.title, "snippet": "".join(part.text for part in self.snippet)}


@dataclass(frozen=True)
class Found:
    hits: list[Hit]
    total: int  # of the pages that match, before `limit` and `offset`


def search(
    crawl: StoredCrawl, query: str, limit: int | None = 10, offset: int = 0, watch: Watcher | None = None
) -> Found:
    """The best pages that hold all of `query`, which may be any text. It first indexes what is new."""
    if not (terms := words.terms_of(query)):
        return Found([], 0)
    patterns = [term.pattern for term in terms[:_MOST_HIGHLIGHTED_TERMS]]

    def ask(index: SearchIndex) -> Found:
        if not index.is_current():
            _update(index, crawl, watch)
        hits = [
            Hit(url, title, highlighted(title or "", patterns), snippet(text, patterns))
            for url, title, text in index.best(terms, limit, offset)
        ]
        return Found(hits, index.count(terms))

    return with_index(crawl, words.RULES, _spell, ask)


def _update(index: SearchIndex, crawl: StoredCrawl, watch: Watcher | None) -> None:
    content_ids = index.drop_outdated()
    entries = reread(crawl, content_ids, _entry)
    watched = watch(content_ids) if watch and content_ids else content_ids
    index.add((content_id, entry) for content_id, entry in zip(watched, entries, strict=True) if entry)


def _entry(page: StoredPage) -> Entry:
    return Entry.of(page_text(page.url, page.body, page.content_type), _spell)


def _spell(text: str) -> str:
    return words.spelled(words.composed(text))
