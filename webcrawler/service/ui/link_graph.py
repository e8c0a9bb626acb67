"""The link graph as a picture. Pages are gathered into a few sections, so that a large site is readable."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from webcrawler.service.cache import cached_by_state
from webcrawler.service.ui.branches import Branch, Grouping, branch_at
from webcrawler.service.ui.graph_drawing import Edge, column, ring
from webcrawler.service.ui.page_lists import inlinks_of, links_of, pages_of
from webcrawler.service.ui.paging import Position
from webcrawler.service.ui.rendering import render
from webcrawler.service.ui.shown import Shown
from webcrawler.store.browsing import PageRow
from webcrawler.store.reader import StoredCrawl

router = APIRouter(prefix="/ui")

_MOST_SECTIONS = 20
_STRONG_OUT, _STRONG_IN = 2, 1


@dataclass(eq=False)
class PageGroup:
    name: str
    pages: list[PageRow]
    #: The branch that opening it shows, and from which of its children on. None for a single page.
    opens: tuple[str, int] | None = None
    is_remainder: bool = False
    #: By another section's number, how many links lead there and come from there.
    links_out: Counter[int] = field(default_factory=Counter)
    links_in: Counter[int] = field(default_factory=Counter)

    @property
    def failures(self) -> int:
        return sum(page.failed for page in self.pages)


@router.get("/graph")
def graph(crawl: Shown, by: Grouping = "path", under: str = "", at: Position = 0) -> HTMLResponse:
    """The sections below the URL `under`, from the `at`th largest on."""
    branch = branch_at(crawl.stored, by, under)
    while not branch.page and len(branch.children) == 1 and branch.children[0].children:
        [branch] = branch.children
    sections = _sections(crawl.stored, by, branch.url, at)
    sizes, edges = [len(each.pages) for each in sections], list(_edges_between(sections))
    trail = [branch]
    while (parent := trail[0].parent) and (parent.url or len(parent.children) > 1):
        trail.insert(0, parent)
    return render(
        "graph.html",
        crawl=crawl,
        by=by,
        trail=trail,
        sections=sections,
        drawings={"wide": ring(sizes, edges, has_hub=bool(branch.page)), "narrow": column(sizes, edges)},
    )


@cached_by_state(most=16)
def _sections(crawl: StoredCrawl, by: Grouping, under: str, at: int) -> list[PageGroup]:
    branch, inlinks = branch_at(crawl, by, under), inlinks_of(crawl)
    children = sorted(
        branch.children, key=lambda each: (-each.size, -inlinks[each.page.url_id] if each.page else 0)
    )
    shown, rest = children[at : at + _MOST_SECTIONS], children[at + _MOST_SECTIONS :]
    sections = [PageGroup(branch.name, [branch.page])] if branch.page else []
    sections += [
        PageGroup(each.name, _pages_in([each]), (each.url, 0) if each.children else None) for each in shown
    ]
    if rest:
        sections.append(PageGroup(f"{len(rest):,} more", _pages_in(rest), (under, at + _MOST_SECTIONS), True))
    inside = {page.url_id for section in sections for page in section.pages}
    if outside := [page for page in pages_of(crawl).values() if page.url_id not in inside]:
        sections.append(PageGroup("Rest of the site", outside, ("", 0), True))
    _count_links(crawl, sections)
    return sections


def _edges_between(sections: list[PageGroup]) -> Iterator[Edge]:
    """Menus link everything to everything, so only each section's heaviest few count as strong."""

    def heaviest(counts: Counter[int], most: int) -> list[int]:
        return sorted(counts, key=lambda each: (sections[each].is_remainder, -counts[each]))[:most]

    for source, section in enumerate(sections):
        for target, count in section.links_out.items():
            is_strong = target in heaviest(section.links_out, _STRONG_OUT)
            is_strong |= source in heaviest(sections[target].links_in, _STRONG_IN)
            yield Edge(count, source, target, is_strong)


def _pages_in(branches: list[Branch]) -> list[PageRow]:
    return [each.page for branch in branches for each in branch.walk() if each.page]


def _count_links(crawl: StoredCrawl, sections: list[PageGroup]) -> None:
    number_of = {page.url_id: number for number, each in enumerate(sections) for page in each.pages}
    links = links_of(crawl)
    for number, section in enumerate(sections):
        counts: Counter[int | None] = Counter()
        for page in section.pages:
            counts.update(map(number_of.get, links[page.url_id]))
        for target, count in counts.items():
            if target is not None and target != number:
                section.links_out[target] = sections[target].links_in[number] = count
