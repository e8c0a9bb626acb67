"""Reading stored pages in a frame, hit by hit."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query
from fastapi.responses import HTMLResponse

from webcrawler.service.cache import cached_by_state
from webcrawler.service.hits import HitPage, Term, hits_of, matchers_for
from webcrawler.service.ui.page_lists import page_at, pages_of
from webcrawler.service.ui.paging import Part, Position
from webcrawler.service.ui.rendering import link, render
from webcrawler.service.ui.shown import Shown, ShownCrawl
from webcrawler.service.viewer import Sought, view_of
from webcrawler.store.browsing import PageRow
from webcrawler.store.contents import stored_page
from webcrawler.store.reader import StoredCrawl
from webcrawler.web.keywords import fold
from webcrawler.web.marks import Place, anchor, merged
from webcrawler.web.text import page_text

router = APIRouter(prefix="/ui")

LAST = -1
Texts = Annotated[list[str], Query(default_factory=list)]


@dataclass(frozen=True)
class Marking:
    """What a screen's address says to mark. Where it says nothing, that is the crawl's keywords."""

    mark: Texts
    element: Texts
    q: str = ""
    link: str = ""

    def sought(self, crawl: ShownCrawl) -> Sought:
        whole_words = crawl.stored.options["whole_words"]
        terms = tuple(Term(word, whole_words) for word in self.mark or crawl.keywords)
        return Sought(self.q, self.link, tuple(self.element), terms)

    @property
    def query(self) -> dict[str, Any]:
        return vars(self)


Marked = Annotated[Marking, Depends()]


@dataclass(frozen=True)
class Pane:
    """A stored page in its frame, open at one of its hits."""

    page: PageRow
    frame: str | None = None  # None where no text was stored
    text_frame: str | None = None
    hit: int = 0
    hits: int = 0

    @classmethod
    def open(cls, crawl: ShownCrawl, url: str, marking: Marking, hit: int | Place) -> "Pane":
        """`hit` is a number, or else the text around the wanted one."""
        page = page_at(crawl.stored, url)
        if not page.body_id:
            return cls(page)
        places = view_of(crawl.stored, page.content_id, marking.sought(crawl), "page").places
        if isinstance(hit, Place):
            likenesses = list(map(hit.likeness, places))
            hit = likenesses.index(max(likenesses)) + 1 if places else 0
        hit = len(places) if hit == LAST else min(max(hit, 1), len(places))
        frame = link("frame", crawl=crawl.key, content=page.content_id, **marking.query)
        fragment = f"#{anchor(hit)}" if hit else ""
        return cls(page, frame + fragment, f"{frame}&text=true{fragment}", hit, len(places))


@router.get("/hits")
def hits(crawl: Shown, keyword: str = "", at: Position = 0, hit: int = 1) -> HTMLResponse:
    """Hit number `hit` of page `at`, among the pages with `keyword`, or else with any."""
    every = hits_of(crawl.stored).pages
    pages = [page for page in every if keyword in page.counts] if keyword else every
    at = min(at, len(pages) - 1)
    marking = Marking([keyword] if keyword else [], [])
    return render(
        "hits.html",
        crawl=crawl,
        keyword=keyword,
        pages_with_any=len(every),
        listed=Part(pages, max(at, 0)),
        count_of=lambda page: page.counts[keyword] if keyword else _places_in(crawl.stored, page),
        pages=pages_of(crawl.stored),
        at=at,
        pane=Pane.open(crawl, pages[at].url, marking, hit) if pages else None,
        last=LAST,
    )


def _places_in(crawl: StoredCrawl, page: HitPage) -> int:
    """As many as there are steps in the page: the hits of two keywords are one where they overlap."""
    if len(page.counts) == 1:
        return sum(page.counts.values())
    return _count_places(crawl, page.content_id, tuple(Term(word, page.whole_words) for word in page.counts))


@cached_by_state(most=1000)
def _count_places(crawl: StoredCrawl, content_id: int, terms: tuple[Term, ...]) -> int:
    page = stored_page(crawl.db, content_id)
    text = fold(page_text(page.url, page.body, page.content_type)) if page else ""
    return len(merged((start, end) for each in matchers_for(terms) for _, start, end in each.hits(text)))


@router.get("/frame")
def frame(
    crawl: Shown, content: Annotated[int, Query(ge=0, lt=2**63)], marking: Marked, text: bool = False
) -> HTMLResponse:
    return view_of(crawl.stored, content, marking.sought(crawl), "text" if text else "page").answer()
