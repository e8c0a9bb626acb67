"""Where each page stands in the link graph. Every sequence here is indexed by page id; entry 0 is unused."""

from array import array
from collections import deque
from collections.abc import Sequence
from functools import cached_property
from operator import mul, sub

from webcrawler.reports.graph import Graph

_DAMPING = 0.85
_TOLERANCE = 1e-7  # of the change in all ranks together


class Ranks:
    """Each measure is worked out when it is first asked for. A page's repeats and self-links do not count."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    @cached_property
    def depths(self) -> Sequence[int | None]:
        """The fewest clicks from a start URL, or None where no link leads there. A redirect is no click."""
        graph = self._graph
        redirects = {graph.page_ids[url_id] for url_id in graph.crawl.redirect_ids()}
        depths: list[int | None] = [None] * (len(graph) + 1)
        seen = set(graph.crawl.start_ids())  # url ids, since few of a page's links are new
        waiting = deque((page, 0) for page in graph.pages_among(seen))
        queued = len(waiting)
        while waiting:
            page, depth = waiting.popleft()
            if depths[page] is not None:
                continue
            depths[page] = depth
            if page in redirects:
                waiting.extendleft((target, depth) for target in graph.links(page))
            elif queued < len(graph) and not seen.issuperset(links := graph.link_url_ids(page)):
                new = graph.pages_among(set(links) - seen)
                seen.update(links)
                queued += len(new)
                waiting.extend((target, depth + 1) for target in new)
        return depths

    @cached_property
    def inlinks(self) -> Sequence[int]:
        """How many other pages link to it."""
        return list(map(len, self._links[0]))

    @property
    def outlinks(self) -> Sequence[int]:
        """How many other pages it links to."""
        return self._links[1]

    @cached_property
    def pagerank(self) -> Sequence[float]:
        """These add up to 1. A page without links passes its rank to all pages alike."""
        count, sources = len(self._graph), self._links[0][1:]
        passed_by_link = [_DAMPING / links if links else 0 for links in self.outlinks]
        ranks = [0.0] + [1 / max(count, 1)] * count
        change = float(count)
        while change > _TOLERANCE:
            share_of = list(map(mul, ranks, passed_by_link)).__getitem__
            received = [sum(map(share_of, each)) for each in sources]
            for_all = (1 - sum(received)) / count
            before, ranks = ranks, [0.0, *[rank + for_all for rank in received]]
            change = sum(map(abs, map(sub, ranks, before)))
        return ranks

    @cached_property
    def _links(self) -> tuple[list["array[int]"], list[int]]:
        """For each page, the pages that link to it, and how many it links to."""
        sources = [array("I") for _ in range(len(self._graph) + 1)]
        outlinks = [0]
        for page in self._graph:
            targets = self._graph.neighbours(page)
            outlinks.append(len(targets))
            for target in targets:
                sources[target].append(page)
        return sources, outlinks
