"""A crawl's pages as a tree: by the links that lead to them, or in the folders of their addresses."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from webcrawler.reports import site_map
from webcrawler.reports.graph import Graph
from webcrawler.service.cache import cached_by_state
from webcrawler.service.refusals import NotFound
from webcrawler.service.ui.page_lists import pages_of
from webcrawler.service.ui.rendering import readable, short_url
from webcrawler.store.browsing import PageRow
from webcrawler.store.reader import StoredCrawl
from webcrawler.web import urls

Grouping = Literal["link", "path"]


@dataclass(eq=False, repr=False, slots=True)
class Branch:
    url: str  # empty for the top, which holds the start pages or the sites
    page: PageRow | None  # None for a folder that has no page of its own
    parent: "Branch | None" = None
    children: list["Branch"] = field(default_factory=list)
    name: str = ""
    level: int = 0
    below: int = 0  # pages, at any depth

    def walk(self) -> Iterator["Branch"]:
        """Itself and all below it, parents first. A chain may be far too deep for recursion."""
        waiting = [self]
        while waiting:
            yield (branch := waiting.pop())
            waiting += branch.children

    @property
    def size(self) -> int:
        return self.below + bool(self.page)


def branch_at(crawl: StoredCrawl, by: Grouping, url: str) -> Branch:
    if not (branch := _branches_of(crawl, by).get(url)):
        raise NotFound("The tree has no such branch.")
    return branch


@cached_by_state(most=4)
def _branches_of(crawl: StoredCrawl, by: Grouping) -> dict[str, Branch]:
    top = _by_link(crawl) if by == "link" else _by_path(pages_of(crawl))
    branches = list(top.walk())
    for branch in branches:
        for child in branch.children:
            child.parent, child.level = branch, branch.level + 1
            if by == "path" and branch is not top:
                child.name = readable(child.url.removeprefix(branch.url).removeprefix("/") or "/")
            else:
                child.name = short_url(child.url, crawl.options["start_url"])
    for branch in reversed(branches):
        branch.below = sum(child.size for child in branch.children)
    return {branch.url: branch for branch in branches}


def _by_link(crawl: StoredCrawl) -> Branch:
    pages, above = pages_of(crawl), [Branch("", None)]
    for level, url in site_map.by_link(Graph(crawl)):
        above[level + 1 :] = [Branch(url, pages[url])]
        above[level].children.append(above[-1])
    return above[0]


def _by_path(pages: Mapping[str, PageRow]) -> Branch:
    top = Branch("", None)
    branches = {"": top} | {url: Branch(url, page) for url, page in pages.items()}
    for url in pages:
        child = branches[url]
        while (above := _above(child.url, pages)) not in branches:
            child = branches[above] = Branch(above, None, children=[child])
        branches[above].children.append(child)
    for branch in top.walk():
        branch.children = sorted(map(_past_lone_folders, branch.children), key=lambda each: not each.children)
    return top


def _above(url: str, pages: Mapping[str, PageRow]) -> str:
    """The address one step up. A page `/a` stands for the folder `/a/` where that is no page itself."""
    if (bare := url.partition("#" if "#" in url else "?")[0]) != url:
        return bare
    if urls.target(url) == "/":
        return ""
    folder = url.removesuffix("/").rpartition("/")[0]
    return folder if folder in pages and f"{folder}/" not in pages else f"{folder}/"


def _past_lone_folders(branch: Branch) -> Branch:
    """A folder that holds just one thing is not worth a click."""
    while not branch.page and len(branch.children) == 1:
        [branch] = branch.children
    return branch
