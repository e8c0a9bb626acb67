"""The site map as a tree that unfolds one branch at a time."""

from typing import Literal, NamedTuple

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from webcrawler.reports import site_map
from webcrawler.reports.graph import Graph
from webcrawler.service.cache import cached_by_state
from webcrawler.service.refusals import NotFound
from webcrawler.service.ui.paging import Part, Position
from webcrawler.service.ui.rendering import render
from webcrawler.service.ui.shown import Shown, labels_of
from webcrawler.store.reader import StoredCrawl

router = APIRouter(prefix="/ui")

Shape = Literal["link", "path"]


class Branch(NamedTuple):
    number: int
    url: str
    below: int  # pages, at any depth


class SiteTree:
    """Pages are numbered from 1, parents first, so those below a page are the next ones. 0 is the top."""

    def __init__(self, rows: site_map.Tree) -> None:
        self._urls, self._below = [""], [0]
        above = [0]
        for level, url in rows:
            self._close(above, keep=level + 1)
            above.append(len(self._urls))
            self._urls.append(url)
            self._below.append(0)
        self._close(above, keep=0)

    def _close(self, above: list[int], keep: int) -> None:
        while len(above) > keep:
            number = above.pop()
            self._below[number] = len(self._urls) - number - 1

    def children(self, parent: int) -> list[Branch]:
        if parent >= len(self._urls):
            raise NotFound("The tree has no such branch.")
        children, number = [], parent + 1
        while number <= parent + self._below[parent]:
            children.append(Branch(number, self._urls[number], self._below[number]))
            number += self._below[number] + 1
        return children


@cached_by_state(most=4)
def _tree_of(crawl: StoredCrawl, by: Shape) -> SiteTree:
    return SiteTree((site_map.by_link if by == "link" else site_map.by_path)(Graph(crawl)))


@router.get("/tree")
def tree(crawl: Shown, by: Shape = "link", under: Position = 0, at: Position = 0) -> HTMLResponse:
    """The pages straight below page number `under`. The script takes a branch from this same screen."""
    site_tree = _tree_of(crawl.stored, by)
    return render(
        "tree.html",
        crawl=crawl,
        by=by,
        under=under,
        at=at,
        labels=labels_of(crawl.stored),
        part_below=lambda parent, position=0: Part(site_tree.children(parent), position, size=100),
    )
