"""Each page's main content as Markdown, one JSON object a line."""

from collections.abc import Iterator

import orjson

from webcrawler.reports.graph import Graph
from webcrawler.reports.rereading import document_of, reread
from webcrawler.store.contents import StoredPage
from webcrawler.web.text import HIDDEN, decode_plain


def markdown(graph: Graph) -> Iterator[bytes]:
    texts = reread(graph.crawl, map(graph.content_id, graph), _main_markdown)
    for page, text in zip(graph, texts, strict=True):
        facts = graph.crawl.facts(graph.url_ids[page])
        if text is not None and not facts.redirect:
            yield orjson.dumps({"url": facts.url, "title": facts.title, "markdown": text}) + b"\n"


def _main_markdown(page: StoredPage) -> str:
    if not (document := document_of(page)):
        return decode_plain(page.body, page.content_type)
    tree = document.tree.remove(HIDDEN)
    # What the page itself marks is surer than a guess, and a short page gives a guess nothing to go by.
    main = tree.select_one("main, [role=main]") or tree.main_content() or tree
    main.rewrite_links(document.resolve)
    return main.to_markdown().strip()
