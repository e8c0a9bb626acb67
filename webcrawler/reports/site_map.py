"""The site as a tree, by its links or by its paths. A tree is each page's level and URL, parents first."""

from array import array
from collections.abc import Iterator

from webcrawler.reports.graph import Graph

Tree = Iterator[tuple[int, str]]


def by_link(graph: Graph) -> Tree:
    """Each page under the first page that links to it, in id order. Start URLs are at the top."""
    parents = _link_parents(graph)
    first_child, next_sibling = array("I", bytes(4 * len(parents))), array("I", bytes(4 * len(parents)))
    for page in range(len(graph), 0, -1):
        next_sibling[page], first_child[parents[page]] = first_child[parents[page]], page
    waiting = [(0, first_child[0])]
    while waiting:
        level, page = waiting.pop()
        if page:
            yield level, graph.url(page)
            waiting += (level, next_sibling[page]), (level + 1, first_child[page])


def _link_parents(graph: Graph) -> "array[int]":
    """The breadth-first walk settles most pages. The rest may link in a ring, which a tree cannot hold."""
    parents = graph.reached_from[:]
    tops = array("I", range(len(parents)))
    for source in range(graph.reachable + 1, len(parents)):
        top = source
        while tops[top] != top:
            tops[top] = top = tops[tops[top]]
        for page in graph.links(source):
            if page > graph.reachable and not parents[page] and page != top:
                parents[page], tops[page] = source, top
    return parents


def by_path(graph: Graph) -> Tree:
    """Each page under the nearest page whose URL is a prefix of its own, cut at `/`, `?` or `#`."""
    above: list[str] = []
    for url in graph.crawl.urls_by_path():
        while above and not _lies_below(url, above[-1]):
            above.pop()
        yield len(above), url
        above.append(url)


def _lies_below(url: str, prefix: str) -> bool:
    return url.startswith(prefix) and (prefix.endswith("/") or url[len(prefix)] in "/?#")
