"""The link graph as GraphML: a node for each page, and an edge to each other page that it links to."""

from collections.abc import Iterator
from html import escape

from webcrawler.reports.exports.format import Format
from webcrawler.reports.graph import Graph
from webcrawler.reports.ranks import Ranks
from webcrawler.web.harmless import for_xml

_ATTRIBUTES = {
    "url": "string",
    "title": "string",
    "status": "int",
    "click_depth": "int",
    "inlinks": "int",
    "pagerank": "double",
}


def graphml(graph: Graph) -> Iterator[bytes]:
    yield b'<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    for name, kind in _ATTRIBUTES.items():
        yield f'<key id="{name}" for="node" attr.name="{name}" attr.type="{kind}"/>\n'.encode()
    yield b'<graph edgedefault="directed">\n'
    ranks = Ranks(graph)
    for page in graph:
        yield _node(page, graph, ranks).encode()
    for page in graph:
        edge = b'<edge source="%d" target="%%d"/>\n' % page
        yield b"".join([edge % target for target in sorted(graph.neighbours(page))])
    yield b"</graph>\n</graphml>\n"


def _node(page: int, graph: Graph, ranks: Ranks) -> str:
    facts = graph.crawl.facts(graph.url_ids[page])
    values = (
        facts.url,
        facts.title,
        facts.status,
        ranks.depths[page],
        ranks.inlinks[page],
        ranks.pagerank[page],
    )
    data = "".join(
        f'<data key="{name}">{escape(for_xml(str(value)), quote=False)}</data>'
        for name, value in zip(_ATTRIBUTES, values, strict=True)
        if value is not None
    )
    return f'<node id="{page}">{data}</node>\n'


FORMATS = [
    Format(
        name="graphml",
        title="Link graph",
        help="The link graph, for Gephi or networkx",
        position=20,
        file_name="site.graphml",
        media_type="application/graphml+xml",
        write=lambda export: graphml(export.graph),
    ),
]
