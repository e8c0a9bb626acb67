"""Going through the pages of a Markdown export, and telling what differs from the crawl before."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TypeVar

from webcrawler.reports.baseline import baseline
from webcrawler.reports.content import learn_template
from webcrawler.reports.diff import out_of_sight
from webcrawler.reports.graph import Graph
from webcrawler.reports.selection import PageFilter, Selection, content_digest
from webcrawler.store.contents import StoredPage
from webcrawler.store.readable import ReadablePage, readable_pages
from webcrawler.store.reader import StoredCrawl
from webcrawler.web.content.template import Template
from webcrawler.workers.rereading import reread

T = TypeVar("T")

#: Gives a page's text, by which duplicates are known, and what to export of it. It runs in a worker.
PageWriter = Callable[[StoredPage, Template], tuple[str, T]]


@dataclass
class Conversion:
    """One export of a crawl's Markdown."""

    crawl: StoredCrawl
    wanted: PageFilter
    note: Callable[[str], None]
    only_changes: bool = False

    @cached_property
    def readable(self) -> list[ReadablePage]:
        """In the order of page ids, which starts at the start page and follows its links."""
        page_ids = Graph(self.crawl).page_ids
        return sorted(readable_pages(self.crawl), key=lambda page: page_ids[page.url_id])

    @cached_property
    def selection(self) -> Selection:
        return Selection(self.readable, self.wanted)

    def written(self, write: PageWriter[T]) -> Iterator[tuple[ReadablePage, T]]:
        """Each page that is not left out, with what `write` makes of it."""
        pages = self.selection.pages
        read = partial(_read, write, learn_template(self.crawl, self.readable))
        for page, found in zip(
            pages, reread(self.crawl, [each.content_id for each in pages], read), strict=True
        ):
            if found and not self.selection.is_duplicate(page, found[0]):
                yield page, found[1]
        if left_out := self.selection.left_out.sentence():
            self.note(left_out)
        if not pages and (self.wanted.match or self.wanted.ignore):
            self.note("--match and --ignore leave no page.")

    @cached_property
    def earlier(self) -> "Conversion | None":
        """The same export of the crawl before, where only changes are asked for and there is one."""
        if not self.only_changes:
            return None
        if not (crawl := baseline(self.crawl)):
            self.note("There is no earlier crawl, so every page counts as changed.")
            return None
        return replace(self, crawl=crawl, note=lambda line: None, only_changes=False)

    @cached_property
    def unseen(self) -> set[str]:
        """The earlier crawl's URLs that this one could not look at. They have not gone, for all it knows."""
        return out_of_sight(self.earlier.crawl, self.crawl) if self.earlier else set()


def _read(write: PageWriter[T], template: Template, page: StoredPage) -> tuple[bytes | None, T]:
    text, made = write(page, template)
    # Its links to itself are no difference between two copies of a page.
    return content_digest(text.replace(page.url, "")), made
