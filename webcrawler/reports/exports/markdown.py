"""Each page's main content as Markdown, one JSON object a line."""

from collections.abc import Iterator

import nh3
import orjson
import turbohtml

from webcrawler.reports.exports.format import JSON_LINES, Format
from webcrawler.reports.graph import Graph
from webcrawler.reports.rereading import document_of, reread
from webcrawler.store.contents import StoredPage
from webcrawler.web.text import HIDDEN, decode_plain

_SURROUNDINGS = (
    "nav, aside, :is(header, footer):not(article *, section *), "
    "[role=navigation], [role=banner], [role=contentinfo], [role=complementary], [role=search], "
    ".navbar, .navheader, .navfooter, .breadcrumb, .breadcrumbs"
)
_LEAST_SHARE = 1 / 3
_KEPT_ATTRIBUTES = {
    "a": {"href"},
    "img": {"src", "alt"},
    "ol": {"start"},
    **{cell: {"colspan", "rowspan"} for cell in ("td", "th")},
    **{code: {"class"} for code in ("pre", "code")},  # it names the language
}


def markdown(graph: Graph) -> Iterator[bytes]:
    texts = reread(graph.crawl, map(graph.content_id, graph), _main_markdown)
    for page, text in zip(graph, texts, strict=True):
        facts = graph.crawl.facts(graph.url_ids[page])
        if text is not None and not facts.redirect:
            yield orjson.dumps({"url": facts.url, "title": facts.title, "markdown": text}) + b"\n"


def _main_markdown(page: StoredPage) -> str:
    if not (document := document_of(page)):
        return decode_plain(page.body, page.content_type)
    main = _main_content(document.tree.remove(HIDDEN))
    main.rewrite_links(document.resolve)
    # What Markdown cannot express, such as a table with merged cells, stays HTML.
    harmless = nh3.clean(main.html, attributes=_KEPT_ATTRIBUTES, link_rel=None)
    return turbohtml.parse(harmless.replace("&nbsp;", " ")).to_markdown().strip()


def _main_content(tree: turbohtml.Node) -> turbohtml.Node:
    """What the page marks as that; else the library's guess, unless it is a mere scrap of the page."""
    if (marked := tree.select_one("main, [role=main]")) and _words(marked):
        return marked
    guess = tree.remove(_SURROUNDINGS).main_content()
    return guess if guess and _words(guess) >= _LEAST_SHARE * _words(tree) else tree


def _words(node: turbohtml.Node) -> int:
    return len(node.text.split())


FORMATS = [
    Format(
        name="markdown",
        title="Markdown",
        help="JSON Lines of each page's main content as Markdown",
        position=30,
        file_name="markdown.jsonl",
        media_type=JSON_LINES,
        write=lambda export: markdown(export.graph),
    ),
]
