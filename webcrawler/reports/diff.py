"""What changed on a site between two crawls.

A crawl that did not see something is no proof that it is not there, so whatever only one of them could see
is left out.
"""

from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain
from typing import NamedTuple

import orjson

from webcrawler.errors import CrawlError
from webcrawler.reports.baseline import all_crawls, baseline, is_partial
from webcrawler.reports.content import learn_template, main_text
from webcrawler.reports.results import one_a_line
from webcrawler.reports.selection import DEFAULT_PAGES, Flaw, LeftOut, PageFilter, noindex_urls
from webcrawler.reports.text_changes import Line, changed_lines, changed_visible_lines
from webcrawler.store import bodies, comparing
from webcrawler.store.audit import listed_ids
from webcrawler.store.contents import StoredPage, stored_page
from webcrawler.store.readable import readable_pages
from webcrawler.store.reader import StoredCrawl
from webcrawler.web.content.template import NO_TEMPLATE, Template
from webcrawler.web.text import page_text
from webcrawler.workers.rereading import reread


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
    #: The pages whose visible text differs, but only outside their main content.
    template_changed: list[str]
    #: The pages with other text that are not in `changed`.
    left_out: LeftOut
    #: What the pages of either crawl repeat.
    template: Template
    #: The old and the new content id of each page in `changed` and `template_changed`.
    content_ids: dict[str, tuple[int, int]]

    def lines(self, url: str) -> list[Line]:
        """Those that differ, of a page in `changed` or `template_changed`, while the crawl is open."""
        old, new = (stored_page(self.new.db, content_id) for content_id in self.content_ids[url])
        assert old and new
        return changed_lines(old, new, self.template) or changed_visible_lines(old, new)

    def json(self, *, with_text: bool = False) -> Iterator[bytes]:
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
        if with_text:
            lists["text"] = ({"url": url, "lines": list(map(str, self.lines(url)))} for url in self.changed)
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
        self.listed = listed_ids(crawl)
        #: The URLs that it knew of and could not look into.
        self.closed = comparing.unfetched_ids(crawl) | {
            url_id
            for url_id, page in self.pages.items()
            if page.has_error or page.status is None or page.status == 429 or page.status >= 500
        }
        if crawl.options["render"] == "never":
            self.closed |= self.pages.keys() & comparing.rendered_ids(other)
        self.is_partial = is_partial(crawl)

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

    def gone_from(self, other: "_View") -> set[int]:
        """Its pages that `other` lacks though it would have found them."""
        return set() if other.is_partial else self.pages.keys() - other.pages.keys() - self.hidden_from(other)


def out_of_sight(old: StoredCrawl, new: StoredCrawl) -> set[str]:
    """The URLs of the old crawl's pages that the new one did not reach or could not read."""
    before, now = _View(old, new), _View(new, old)
    missed = before.pages.keys() - now.pages.keys() - before.gone_from(now)
    return set(map(new.url, missed | (before.pages.keys() & now.closed)))


def diff(crawl: StoredCrawl, previous: StoredCrawl | None = None, pages: PageFilter = DEFAULT_PAGES) -> Diff:
    """Compare `crawl` with `previous`, or else with its `baseline`. Raises CrawlError where there is none."""
    if not (previous := previous or baseline(crawl)):
        if len(all_crawls(crawl)) > 1:
            raise CrawlError(f"Crawl {crawl.id} is the first in {crawl.folder}. Name another with --from.")
        raise CrawlError(
            f"{crawl.folder} holds only one crawl. Run the same crawl again later, and then compare the two."
        )
    if previous.id == crawl.id:
        raise CrawlError(
            f"Both sides are crawl {crawl.id}. To see the others: webcrawler diff {crawl.folder} --list"
        )
    old, new = _View(previous, crawl), _View(crawl, previous)
    url = cache(crawl.url)

    def wanted(url_ids: Iterable[int]) -> set[int]:
        return {each for each in url_ids if not (pages.match or pages.ignore) or pages.allows(url(each))}

    both = old.pages.keys() & new.pages.keys()
    read_twice = both - old.closed - new.closed
    altered = [each for each in read_twice if old.pages[each].content_id != new.pages[each].content_id]

    gone, come = old.pages.keys() - both, new.pages.keys() - both
    removed = old.gone_from(new)
    # A link that a page did not have before shows its target to be new, whatever else links there.
    newly_linked = set(chain.from_iterable(new.links(each) - old.links(each) for each in altered if come))
    added = come - new.hidden_from(old, but=newly_linked)
    gone, come, removed, added, read_twice = map(wanted, (gone, come, removed, added, read_twice))
    altered = [each for each in altered if each in read_twice]
    texts = _TextChanges(old, new, altered, keeps_noindex=pages.all_pages)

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
        changed=sorted(texts.changed),
        status_changed=sorted(
            StatusChange(url(each), old.pages[each].status, new.pages[each].status)
            for each in wanted(each for each in both if old.pages[each].status != new.pages[each].status)
        ),
        links_added=links_only_in(new, old, added),
        links_removed=links_only_in(old, new, removed),
        keywords_added=Pairs((word, map(url, (has[word] - had[word]) & known)) for word in keywords),
        keywords_removed=Pairs((word, map(url, (had[word] - has[word]) & known)) for word in keywords),
        unreached_now=len(gone) - len(removed),
        unreached_before=len(come) - len(added),
        template_changed=sorted(texts.template_changed),
        left_out=texts.left_out,
        template=texts.template,
        content_ids=texts.content_ids,
    )


def _shared_keywords(old: StoredCrawl, new: StoredCrawl) -> set[str]:
    """The keywords that both looked for, in the same way."""
    if old.options["whole_words"] != new.options["whole_words"]:
        return set()
    return set(old.options["keywords"]) & set(new.options["keywords"])


class _TextChanges:
    """Which of the pages that both crawls read have other text."""

    def __init__(self, old: _View, new: _View, url_ids: list[int], *, keeps_noindex: bool) -> None:
        self._crawl = new.crawl
        versions = {new.crawl.url(each): (old.pages[each], new.pages[each]) for each in url_ids}
        suspects = {
            url: (before.content_id, after.content_id)
            for url, (before, after) in versions.items()
            if before.body_id and after.body_id and before.body_id != after.body_id
        }
        self.template, unlisted = NO_TEMPLATE, set[str]()
        if suspects:
            had, has = readable_pages(old.crawl), readable_pages(new.crawl)
            self.template = learn_template(old.crawl, had) | learn_template(new.crawl, has)
            unlisted = set() if keeps_noindex else noindex_urls(had) & noindex_urls(has)
        differing = self._differing(suspects, partial(main_text, template=self.template))
        self.changed = differing - unlisted
        self.left_out = LeftOut([Flaw.NOINDEX] * len(differing & unlisted))
        others = {url: ids for url, ids in suspects.items() if url not in differing and url not in unlisted}
        self.template_changed = self._differing(others, _visible_text)
        self.content_ids = {url: suspects[url] for url in self.changed | self.template_changed}

    def _differing(self, pairs: dict[str, tuple[int, int]], text_of: Callable[[StoredPage], str]) -> set[str]:
        digests = reread(self._crawl, chain.from_iterable(pairs.values()), partial(_text_digest, text_of))
        return {url for url in pairs if next(digests) != next(digests)}


def _visible_text(page: StoredPage) -> str:
    return page_text(*page)


def _text_digest(text_of: Callable[[StoredPage], str], page: StoredPage) -> bytes:
    return bodies.digest(" ".join(text_of(page).split()).encode())
