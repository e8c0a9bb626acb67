"""The three result files, each as a stream of bytes that depends on the site alone."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

import orjson

from webcrawler.reports import site_map
from webcrawler.reports.files import write_atomically
from webcrawler.reports.graph import Graph
from webcrawler.store.reader import StoredCrawl

# Deeper nesting than this overflows the stack of common JSON parsers.
_MOST_LEVELS = 100


def write_results(crawl: StoredCrawl) -> None:
    """Replace the folder's result files. Raises CrawlError."""
    graph = Graph(crawl)
    streams: dict[str, Callable[[Graph], Iterator[bytes]]] = {"result.json": result, "site-map.json": trees}
    if crawl.options["keywords"]:
        streams["keywords.json"] = keywords
    for name, stream in streams.items():
        write_atomically(crawl.folder / name, stream(graph))
    if not crawl.options["keywords"]:
        (crawl.folder / "keywords.json").unlink(missing_ok=True)  # an earlier crawl's


def result(graph: Graph) -> Iterator[bytes]:
    yield b'{"pages":['
    yield from one_a_line(
        orjson.dumps({"id": n, "url": graph.url(n), "code": graph.status(n)}) for n in graph
    )
    yield b'],"links":['
    yield from one_a_line(filter(None, (_links_from(page, graph) for page in graph)))
    yield b'],"count":%d,"fin":%s}\n' % (len(graph), orjson.dumps(graph.crawl.fin))


def _links_from(page: int, graph: Graph) -> bytes:
    if not (targets := graph.links(page)):
        return b""
    # A site has a hundred times more links than pages, so they are spelled out in one replace.
    opening = b'{"from":%d,"to":' % page
    return opening + orjson.dumps(sorted(targets))[1:-1].replace(b",", b"}," + opening) + b"}"


def trees(graph: Graph) -> Iterator[bytes]:
    yield b'{"by_link":'
    yield from _nested(site_map.by_link(graph))
    yield b',\n"by_path":'
    yield from _nested(site_map.by_path(graph))
    yield b"}\n"


def _nested(tree: site_map.Tree) -> Iterator[bytes]:
    yield b"{"
    open_pages = 0
    for level, url in tree:
        ending = open_pages - min(level, _MOST_LEVELS - 1)
        yield b"}" * ending + (b",\n" if ending else b"\n") + orjson.dumps(url) + b":{"
        open_pages += 1 - ending
    yield b"}" * (open_pages + 1)


def keyword_pages(graph: Graph) -> Mapping[str, Sequence[int]]:
    """For each of the crawl's keywords, the ids of the pages that have it, in order."""
    pages = {keyword: array("I") for keyword in graph.crawl.options["keywords"]}
    for url_id, counts in graph.crawl.keyword_counts():
        page = graph.page_ids[url_id]
        for keyword in counts:
            pages[keyword].append(page)
    return {keyword: array("I", sorted(ids)) for keyword, ids in pages.items()}


def keywords(graph: Graph) -> Iterator[bytes]:
    quoted_url = lru_cache(maxsize=100_000)(lambda page: orjson.dumps(graph.url(page)))
    yield b'{"keywords":{'
    for number, (keyword, pages) in enumerate(keyword_pages(graph).items()):
        yield (b",\n" if number else b"\n") + orjson.dumps(keyword) + b":["
        batches = (pages[start : start + 1000] for start in range(0, len(pages), 1000))
        yield from one_a_line(b",\n".join(map(quoted_url, batch)) for batch in batches)
        yield b"]"
    yield b"}}\n"


def one_a_line(entries: Iterable[bytes]) -> Iterator[bytes]:
    """The inside of a JSON array."""
    separator = b"\n"
    for entry in entries:
        yield separator + entry
        separator = b",\n"
