"""What changed on a site between two crawls.

A crawl that did not see something is no proof that it is not there, so whatever only one of them could see
is left out.
"""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import NamedTuple

import orjson

from webcrawler.errors import CrawlError
from webcrawler.reports.rereading import reread
from webcrawler.reports.results import one_a_line
from webcrawler.store import bodies, comparing
from webcrawler.store.contents import StoredPage
from webcrawler.store.reader import StoredCrawl
from webcrawler.store.records import CUT_SHORT, Reason
from webcrawler.web.text import page_text


class StatusChange(NamedTuple):
    url: str
    before: int | None
    after: int | None


class Pairs:
    """Sorted pairs, kept by their first part: a site has a hundred times more links than pages."""

    def __init__(self, groups: Iterable[tuple[str, Iterable[str]]]) -> None:
        self.groups = dict(sorted((first, rest) for first, seconds in groups if (rest := sorted(seconds))))

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return ((first, second) for first, seconds in self.groups.items() for second in seconds)

    def __len__(self) -> int:
        return sum(map(len, self.groups.values()))


@dataclass
class Diff:
    """Each list is sorted by URL. Links are `(from, to)`, and keywords `(keyword, url)`."""

    old: StoredCrawl
    new: StoredCrawl
    added: list[str]
    removed: list[str]
    changed: list[str]
    status_changed: list[StatusChange]
    links_added: Pairs
    links_removed: Pairs
    keywords_added: Pairs
    keywords_removed: Pairs
    #: How many pages count as neither removed nor added, because the new or the old crawl could not see them.
    unreached_now: int
    unreached_before: int

    def json(self) -> Iterator[bytes]:
        lists: dict[str, Iterable[object]] = {
            "added": self.added,
            "removed": self.removed,
            "changed": self.changed,
            "status_changed": [change.url for change in self.status_changed],
            "links_added": self.links_added,
            "links_removed": self.links_removed,
            "keywords_added": self.keywords_added,
            "keywords_removed": self.keywords_removed,
        }
        for number, (name, entries) in enumerate(lists.items()):
            yield (b",\n" if number else b"{") + orjson.dumps(name) + b":["
            yield from one_a_line(map(orjson.dumps, entries))
            yield b"]"
        yield b"}\n"


class _View:
    """What one crawl saw of the site, by url id."""

    def __init__(self, crawl: StoredCrawl, other: StoredCrawl) -> None:
        self.crawl = crawl
        self.pages = comparing.versions(crawl)
        self.listed = comparing.listed_ids(crawl)
        skips = dict(comparing.unfetched(crawl))
        #: The URLs that it knew of and could not look into.
        self.closed = skips.keys() | {
            url_id
            for url_id, page in self.pages.items()
            if page.has_error or page.status is None or page.status == 429 or page.status >= 500
        }
        if crawl.options["render"] == "never":
            self.closed |= self.pages.keys() & comparing.rendered_ids(other)
        # A trap is one corner of a site. Beyond any other cut, a page may be anywhere.
        cuts = CUT_SHORT.intersection(skips.values())
        self.is_partial = not crawl.progress.concluded or (not crawl.fin and cuts != {Reason.TRAP})

    def links(self, url_id: int) -> set[int]:
        page = self.pages.get(url_id)
        return set(self.crawl.link_ids(page.content_id)) if page else set()

    def hidden_from(self, other: "_View", *, but: Container[int] = ()) -> set[int]:
        """Its pages that `other` lacks and may have missed: they lie behind what that could not read."""
        missing = self.pages.keys() - other.pages.keys()
        waiting = self.pages.keys() & other.closed
        if not other.listed or other.crawl.progress.sitemap_failed:
            waiting.update(url_id for url_id in (self.listed & missing) - other.listed if url_id not in but)
        unvisited = {url_id for url_id in missing - waiting if url_id not in but}
        hidden = waiting & missing
        while waiting and unvisited:
            behind = self.links(waiting.pop()) & unvisited
            unvisited -= behind
            waiting |= behind
            hidden |= behind
        return hidden

    def keyword_pages(self, keywords: Iterable[str]) -> dict[str, set[int]]:
        pages: dict[str, set[int]] = {keyword: set() for keyword in keywords}
        for url_id, counts in self.crawl.keyword_counts():
            for keyword in counts.keys() & pages.keys():
                pages[keyword].add(url_id)
        return pages


def diff(crawl: StoredCrawl) -> Diff:
    """Compare `crawl` with the one before it. Raises CrawlError where there is none."""
    if not (previous := crawl.previous()):
        raise CrawlError(
            f"{crawl.folder} holds only one crawl. Run the same crawl again later, and then compare the two."
        )
    old, new = _View(previous, crawl), _View(crawl, previous)
    url = cache(crawl.url)
    both = old.pages.keys() & new.pages.keys()
    read_twice = both - old.closed - new.closed
    altered = [each for each in read_twice if old.pages[each].content_id != new.pages[each].content_id]

    gone, come = old.pages.keys() - both, new.pages.keys() - both
    removed = set() if new.is_partial else gone - old.hidden_from(new)
    # A link that a page did not have before shows its target to be new, whatever else links there.
    newly_linked = set(chain.from_iterable(new.links(each) - old.links(each) for each in altered if come))
    added = come - new.hidden_from(old, but=newly_linked)

    def links_only_in(view: _View, other: _View, own_pages: set[int]) -> Pairs:
        sources = chain(altered, own_pages)
        return Pairs((url(each), map(url, view.links(each) - other.links(each))) for each in sources)

    keywords = _shared_keywords(previous, crawl)
    had, has = old.keyword_pages(keywords), new.keyword_pages(keywords)
    known = read_twice | added | removed
    return Diff(
        old=previous,
        new=crawl,
        added=sorted(map(url, added)),
        removed=sorted(map(url, removed)),
        changed=sorted(map(url, _with_other_text(old, new, altered))),
        status_changed=sorted(
            StatusChange(url(each), old.pages[each].status, new.pages[each].status)
            for each in both
            if old.pages[each].status != new.pages[each].status
        ),
        links_added=links_only_in(new, old, added),
        links_removed=links_only_in(old, new, removed),
        keywords_added=Pairs((word, map(url, (has[word] - had[word]) & known)) for word in keywords),
        keywords_removed=Pairs((word, map(url, (had[word] - has[word]) & known)) for word in keywords),
        unreached_now=len(gone) - len(removed),
        unreached_before=len(come) - len(added),
    )


def _shared_keywords(old: StoredCrawl, new: StoredCrawl) -> set[str]:
    """The keywords that both looked for, in the same way."""
    if old.options["whole_words"] != new.options["whole_words"]:
        return set()
    return set(old.options["keywords"]) & set(new.options["keywords"])


def _with_other_text(old: _View, new: _View, url_ids: list[int]) -> Iterator[int]:
    suspects = [
        url_id
        for url_id in url_ids
        if (before := old.pages[url_id].body_id) and (after := new.pages[url_id].body_id) and before != after
    ]
    content_ids = (view.pages[url_id].content_id for url_id in suspects for view in (old, new))
    digests = reread(new.crawl, content_ids, _text_digest)
    return (url_id for url_id in suspects if next(digests) != next(digests))


def _text_digest(page: StoredPage) -> bytes:
    return bodies.digest(" ".join(page_text(page.url, page.body, page.content_type).split()).encode())
