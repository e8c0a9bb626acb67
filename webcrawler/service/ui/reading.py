"""The screens that show stored pages: keyword hits, and any one page."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from webcrawler.service.hits import Term, hits_of
from webcrawler.service.refusals import NotFound
from webcrawler.service.ui.paging import Part, Position
from webcrawler.service.ui.rendering import link, render
from webcrawler.service.ui.shown import Shown, ShownCrawl, labels_of
from webcrawler.service.viewer import marked_page, sandboxed
from webcrawler.store.history import PageLabel
from webcrawler.web.marks import anchor

router = APIRouter(prefix="/ui")

LAST = -1
Words = Annotated[list[str], Query(default_factory=list)]


@dataclass(frozen=True)
class Reader:
    """A stored page in its frame, open at one of its hits."""

    url: str
    label: PageLabel
    frame: str | None  # None where no text was stored
    hit: int = 0
    hits: int = 0

    @classmethod
    def open(cls, crawl: ShownCrawl, url: str, words: list[str], hit: int) -> "Reader":
        if not (label := labels_of(crawl.stored).get(url)):
            raise NotFound("This crawl has no such page.")
        if not label.has_body:
            return cls(url, label, None)
        hits = marked_page(crawl.stored, label.content_id, _terms(crawl, words))[1].places
        hit = hits if hit == LAST else min(max(hit, 1), hits)
        frame = link("frame", crawl=crawl.name, content=label.content_id, mark=words)
        return cls(url, label, f"{frame}#{anchor(hit)}" if hit else frame, hit, hits)


def _terms(crawl: ShownCrawl, words: list[str]) -> tuple[Term, ...]:
    """No words means the crawl's keywords."""
    return tuple(Term(word, crawl.stored.options["whole_words"]) for word in words or crawl.keywords)


@router.get("/hits")
def hits(crawl: Shown, keyword: str = "", at: Position = 0, hit: int = 1) -> HTMLResponse:
    """Hit number `hit` of page `at`, among the pages with `keyword`, or else with any."""
    every = hits_of(crawl.stored).pages
    pages = [page for page in every if keyword in page.counts] if keyword else every
    at = min(at, len(pages) - 1)
    reader = Reader.open(crawl, pages[at].url, [keyword] if keyword else [], hit) if pages else None
    return render(
        "hits.html",
        crawl=crawl,
        keyword=keyword,
        pages_with_any=len(every),
        pages=Part(pages, max(at, 0)),
        labels=labels_of(crawl.stored),
        at=at,
        reader=reader,
        last=LAST,
    )


@router.get("/page")
def page(crawl: Shown, url: str, mark: Words, hit: int = 1) -> HTMLResponse:
    return render("page.html", crawl=crawl, mark=mark, reader=Reader.open(crawl, url, mark, hit))


@router.get("/frame")
def frame(crawl: Shown, content: Annotated[int, Query(ge=0, lt=2**63)], mark: Words) -> HTMLResponse:
    return sandboxed(marked_page(crawl.stored, content, _terms(crawl, mark))[0])
