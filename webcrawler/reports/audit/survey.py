"""What the checks know about a crawl: its pages, its links, and one reading of every page's markup."""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import cache, cached_property, partial
from operator import attrgetter
from pathlib import Path
from typing import Any, Protocol, TypeVar

from webcrawler.reports.audit.destinations import Destinations
from webcrawler.reports.audit.markup import CONTENT_INSPECTORS, Inspection, Inspector, Markup
from webcrawler.reports.content import learn_template
from webcrawler.reports.graph import Graph
from webcrawler.store import audit as stored
from webcrawler.store.audit import PageSummary, nested_assets
from webcrawler.store.reader import StoredCrawl
from webcrawler.store.url_ids import UrlIds
from webcrawler.web import media, urls
from webcrawler.web.content.template import NO_TEMPLATE
from webcrawler.web.formats import DOCUMENT_TYPES
from webcrawler.web.heads import joined_values
from webcrawler.web.scope import site_of
from webcrawler.web.shells import is_shell
from webcrawler.workers.rereading import reread_together

T = TypeVar("T")

_PROOF_OF_OWNERSHIP = re.compile(r"/(?:google|yandex_)[\da-f]{16}\.html$")


class Folder(Protocol):
    """The folder of files that a crawl read in place of a server."""

    root: Path
    base_url: str
    alias_status: int  # of a redirect between two names of one file

    def file_of(self, url: str) -> Path | None: ...

    def shown(self, text: str) -> str: ...


class Survey:
    """Pages and links are url ids throughout. A redirect is not counted among the pages that link."""

    def __init__(
        self,
        crawl: StoredCrawl,
        inspectors: Collection[Inspector],
        is_ignored: Callable[[str], bool],
        folder: Folder | None = None,
    ) -> None:
        self.crawl, self.folder, self.is_ignored = crawl, folder, is_ignored
        #: Every page with a body, by URL.
        self.summaries = summaries = {
            page.url_id: page for page in sorted(stored.page_summaries(crawl), key=attrgetter("url"))
        }
        self.url: Callable[[int], str] = cache(  # so that all findings share one copy
            lambda url_id: summaries[url_id].url if url_id in summaries else crawl.url(url_id)
        )
        self.destinations = Destinations(crawl, self.url, folder.alias_status if folder else None)
        self._start_reading(inspectors)

        self.url_ids = UrlIds(crawl.db)
        self.graph = Graph(crawl)
        self.starts, self.listed = set(crawl.start_ids()), stored.listed_ids(crawl)
        #: What some page other than itself links to.
        self.linked: set[int] = set()
        #: By page, in page order: the other URLs that it links to or loads.
        self._links: dict[int, array[int]] = {}
        for page_id, page in enumerate(self.graph.url_ids[1:], 1):
            if not self.destinations.answer(page).redirect_id:
                self._add_links(page, set(self.graph.link_url_ids(page_id)))
        #: By page: the assets that it and its style sheets and scripts load, where the crawl tested those.
        self.loads: dict[int, array[int]] = {}
        if _assets in self._inspectors:
            self._add_assets()

        #: The pages that scripts build, and that no browser was there to read.
        self.unrendered = {page for page in self.readings(_is_shell) if not self.summaries[page].rendered}
        #: The HTML pages whose markup shows what a visitor sees.
        self.readable = self._of_types(media.HTML_TYPES) - self.unrendered
        #: The PDFs and the like that were read as pages. They have a title, text and links, but no markup.
        self.documents = self._of_types(DOCUMENT_TYPES.values())

    def _start_reading(self, inspectors: Collection[Inspector]) -> None:
        """Workers read the pages' markup from now on. The first call of `readings` waits for them."""
        crawl, folder = self.crawl, self.folder
        template = NO_TEMPLATE if CONTENT_INSPECTORS.isdisjoint(inspectors) else learn_template(crawl)
        own: list[Inspector] = [_assets] if "assets" in crawl.options["check"] else []
        if crawl.options["render"] == "never" or stored.has_unread_pages(crawl):  # else the crawl saw to them
            own.append(_is_shell)
        #: In a folder, the URLs that fail or redirect. Noting their lines now spares a second reading.
        self.suspects = set(map(self.url, self.destinations.not_plain())) if folder else set()
        self.lines_of_suspects = partial(Markup.lines_naming, targets=self.suspects)
        own += [self.lines_of_suspects] if self.suspects else []
        inspection = Inspection(
            [*own, *inspectors], crawl.options["ignore_params"], template, with_lines=bool(self.suspects)
        )
        self._inspectors = inspection.inspectors
        # By URL, as a folder's pages share most of their links.
        content_ids = [page.content_id for page in self.summaries.values()] if self._inspectors else []
        self._unread = reread_together(crawl, content_ids, inspection, is_read_late=True)

    def _add_links(self, page: int, targets: set[int]) -> None:
        targets.discard(page)
        self.linked |= targets
        self._links.setdefault(page, array("I")).fromlist(list(targets))

    def _add_assets(self) -> None:
        nested, assets = nested_assets(self.crawl), self.readings(_assets)
        for page in self.summaries:
            named = filter(None, map(self.url_ids.find, assets.pop(page, ())))
            if url_ids := [*named, *nested.get(page, ())]:
                for url_id in url_ids:  # which grows by what its style sheets load
                    url_ids += [each for each in nested.get(url_id, ()) if each not in url_ids]
                self.loads[page] = array("I", url_ids)
                self._add_links(page, set(url_ids))

    def _of_types(self, content_types: Collection[str]) -> set[int]:
        return {url_id for url_id, page in self.summaries.items() if page.content_type in content_types}

    @cached_property
    def _readings(self) -> dict[Inspector, dict[int, Any]]:
        found: dict[Inspector, dict[int, Any]] = {each: {} for each in self._inspectors}
        for page, values in zip(self.summaries, self._unread, strict=True):
            for kept, value in zip(found.values(), values or (), strict=False):
                if value:
                    kept[page] = value
        return found

    def readings(self, inspector: Callable[[Markup], T]) -> dict[int, T]:
        """What one of a check's `reads` made of each HTML page. Empty values are left out."""
        return self._readings[inspector] if inspector in self._inspectors else {}

    def read_again(self, pages: Collection[int], inspector: Callable[[Markup], T]) -> Iterator[tuple[int, T]]:
        """A closer look at some HTML pages, for what would cost too much on all."""
        read = Inspection([inspector], self.crawl.options["ignore_params"], with_lines=bool(self.folder))
        readings = reread_together(self.crawl, [self.summaries[page].content_id for page in pages], read)
        return ((page, values[0]) for page, values in zip(pages, readings, strict=True) if values)

    def identity(self, url: str | None) -> str | None:
        """What the crawl knows a resolved URL by, unless that is invalid or not http(s)."""
        return urls.identity(url, self.crawl.options["ignore_params"]) if url and urls.is_web(url) else None

    @cached_property
    def loaded(self) -> set[int]:
        """The assets that any page loads."""
        return set().union(*self.loads.values())

    @cached_property
    def pages(self) -> dict[int, PageSummary]:
        """The pages to judge, by URL: readable, not ignored, and meant for visitors."""
        return {
            url_id: page
            for url_id, page in self.summaries.items()
            if url_id in self.readable
            and not (self.is_ignored(page.url) or _PROOF_OF_OWNERSHIP.search(page.url))
        }

    @cached_property
    def indexed_pages(self) -> dict[int, PageSummary]:
        return {url_id: page for url_id, page in self.pages.items() if self.is_indexed(page)}

    @cached_property
    def indexed_by_site(self) -> list[list[PageSummary]]:
        """The same and then the documents that search engines would list, for each site."""
        documents = (page for page in self.summaries.values() if page.url_id in self.documents)
        found = defaultdict(list)
        for page in *self.indexed_pages.values(), *filter(self.is_indexed, documents):
            found[site_of(urls.origin(page.url))].append(page)
        return list(found.values())

    def is_indexed(self, page: PageSummary) -> bool:
        """Whether a search engine would list it: it is not `noindex`, another's copy or a script's route."""
        is_set_aside = page.noindex or self.other_canonical(page) or urls.route(page.url)
        return not (is_set_aside or self.is_ignored(page.url))

    def other_canonical(self, page: PageSummary) -> str | None:
        """The page's canonical URL, unless that is a name of the page itself."""
        if page.canonical in (None, page.url):
            return None
        target = self.url_ids.find(page.canonical or "")
        return None if target and self.destinations.way(target) == [page.url_id] else page.canonical

    def why_not_indexed(self, url_id: int) -> tuple[str, str] | None:
        """What keeps a search engine from listing this very URL: in full, and in words that fit any URL."""
        way, failure = self.destinations.way(url_id), self.destinations.failure(url_id)
        if broken := self.destinations.loop(url_id) or (failure and failure.is_certain and failure.detail):
            return f"is broken ({broken})", "is broken"
        if len(way) > 1:
            return f"redirects to {self.url(way[-1])}", "redirects"
        if (page := self.summaries.get(way[0])) and page.noindex:
            return "is noindex", "is noindex"
        if page and (other := self.other_canonical(page)):
            return f"names {other} as canonical", "names another URL as canonical"
        return None

    @cached_property
    def _heads(self) -> dict[int, bytes]:
        return dict(stored.served_heads(self.crawl))

    def header(self, url_id: int, name: bytes) -> str:
        """The values in lower case, of a page or checked link that answered 200. Or nothing."""
        if name not in (head := self._heads.get(url_id, b"")):
            return ""
        return b", ".join(joined_values(head, name)).decode("latin-1").lower()

    @cached_property
    def why_no_server_facts(self) -> str | None:
        """Why the server's headers, times and certificate cannot be judged, if they cannot."""
        if self.folder:
            return "they depend on the server, and a folder has none"
        if any(page.seconds is None for page in self.pages.values()):
            return "the version that made this crawl did not record what they need"
        return None

    @cached_property
    def skip_reasons(self) -> dict[int, str]:
        return stored.skip_reasons(self.crawl)

    def linking_pages(self, targets: Collection[int]) -> dict[int, list[int]]:
        """For each target, the other pages that link to it, in page order."""
        found: dict[int, list[int]] = {target: [] for target in targets}
        wanted = set(targets)
        for page, linked in self._links.items() if wanted else ():
            for target in wanted.intersection(linked):
                found[target].append(page)
        return found


def _is_shell(page: Markup) -> bool:
    return is_shell(page.tree)


def _assets(page: Markup) -> list[str]:
    return page.assets
