"""The site as a tree that unfolds one branch at a time."""

from functools import partial

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from webcrawler.service.ui.branches import Grouping, branch_at
from webcrawler.service.ui.paging import Part, Position
from webcrawler.service.ui.rendering import render
from webcrawler.service.ui.shown import Shown

router = APIRouter(prefix="/ui")


@router.get("/tree")
def tree(crawl: Shown, by: Grouping = "link", under: str = "", at: Position = 0) -> HTMLResponse:
    """What lies straight below the URL `under`. The script takes a branch from this same screen."""
    top = branch_at(crawl.stored, by, under)
    return render("tree.html", crawl=crawl, by=by, top=top, at=at, part_of=partial(Part, size=100))
