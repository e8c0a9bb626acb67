from pathlib import Path
from tempfile import TemporaryDirectory

import networkx
import pytest
from hypothesis import given, settings

# The public `pagerank` needs SciPy; this is the same measure in plain Python.
from networkx.algorithms.link_analysis.pagerank_alg import _pagerank_python

from tests.reports.written import SITE, sites, write_crawl
from webcrawler.reports.graph import Graph
from webcrawler.reports.ranks import Ranks
from webcrawler.store.reader import open_crawl


@settings(max_examples=150)
@given(sites())
def test_depths_inlinks_and_pagerank_agree_with_networkx(site):
    pages, starts = site
    expected = networkx.DiGraph()
    expected.add_nodes_from(item.url for item, _ in pages)
    for item, _ in pages:
        targets = [link for link in item.links if link in expected and link != item.url]
        expected.add_edges_from([(item.url, link) for link in targets], clicks=0 if item.redirect else 1)
    depths = networkx.multi_source_dijkstra_path_length(expected, {SITE + s for s in starts}, weight="clicks")
    steps = networkx.multi_source_dijkstra_path_length(expected, {SITE + s for s in starts})

    with TemporaryDirectory() as folder, open_crawl(write_crawl(Path(folder), pages, starts)) as crawl:
        graph = Graph(crawl)
        assert graph.most_steps == max(steps.values())
        ranks = Ranks(graph)

        def by_url(values):
            return {graph.url(page): values[page] for page in graph}

        assert by_url(ranks.depths) == {url: depths.get(url) for url in expected}
        assert by_url(ranks.inlinks) == dict(expected.in_degree)
        assert by_url(ranks.outlinks) == dict(expected.out_degree)
        pagerank = _pagerank_python(expected, tol=1e-12, max_iter=1000)
        assert by_url(ranks.pagerank) == pytest.approx(pagerank, abs=1e-6)
