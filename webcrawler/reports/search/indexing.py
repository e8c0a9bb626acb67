"""Bringing the search index up to date with a crawl."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import islice
from urllib.parse import unquote

import orjson
from turbohtml import Element

from webcrawler.reports.content import learn_template, main_text
from webcrawler.reports.search import Watcher, words
from webcrawler.reports.selection import Selection, content_digest
from webcrawler.store import bodies
from webcrawler.store.contents import StoredPage
from webcrawler.store.database import FILE_NAME, explained
from webcrawler.store.readable import ReadablePage, readable_pages, redirect_targets
from webcrawler.store.reader import StoredCrawl
from webcrawler.store.search_index import Entry, SearchIndex, Words
from webcrawler.web import urls
from webcrawler.web.anchors import ids_under
from webcrawler.web.content import main_content
from webcrawler.web.content.template import Template
from webcrawler.web.content.text import SectionedText, sectioned_text
from webcrawler.web.document import Document
from webcrawler.web.titles import own_title
from webcrawler.workers.rereading import document_of, reread

# A page of a large site lends the text of its first links only, which keeps indexing quick.
_MOST_LINKS, _FEWEST_LINKS_OF_A_PAGE = 100_000, 8
_LONGEST_LINK_TEXT = 200
_MOST_TEXTS_OF_A_TARGET = 500
_LANGUAGE = re.compile(r"[a-z]{2,3}(?![a-z])")
_EXTENSION = re.compile(r"\.[a-z]{3,5}$")
_FIRST_WORD = re.compile(r"^[a-z]+[.-]", re.MULTILINE)


def update(index: SearchIndex, crawl: StoredCrawl, watch: Watcher | None) -> None:
    reading = partial(explained, "read", crawl.folder / FILE_NAME)  # so that its faults are not the index's
    with reading():
        pages = sorted(readable_pages(crawl), key=lambda page: (len(page.url), page.url))
        template, redirects = learn_template(crawl, pages), redirect_targets(crawl)
    by_key = {_key(page, template): page for page in pages}
    missing = index.keep_only(by_key)
    content_ids = [by_key[key].content_id for key in missing]
    read = partial(_entry, template, max(_MOST_LINKS // max(len(pages), 1), _FEWEST_LINKS_OF_A_PAGE))

    def entries() -> Iterator[tuple[bytes, str, str | None, Entry]]:
        watched = watch(content_ids) if watch and content_ids else content_ids
        with reading():
            for key, _, entry in zip(missing, watched, reread(crawl, content_ids, read), strict=True):
                if entry:
                    yield key, by_key[key].url, by_key[key].title, _with_title(entry, by_key[key])

    index.add(entries())
    selection, digests = Selection(pages), index.content_digests()
    for page in selection.pages:
        selection.is_duplicate(page, digests.get(page.url))
    index.set_link_texts(_link_texts(index, redirects | selection.originals))
    index.finish((flaw, selection.originals.get(url), url) for url, flaw in selection.flaws.items())


def _key(page: ReadablePage, template: Template) -> bytes:
    """Changes with all that a page's entry is made from."""
    made_from = f"{page.url} {page.title} {template.at(page.url).digest}"
    return bodies.digest(page.digest + made_from.encode())


def _entry(template: Template, most_links: int, page: StoredPage) -> Entry:
    links, ids, language = [], [], ""
    if document := document_of(page):
        root = main_content(document, template).root
        links = list(_links(document, root, most_links))
        ids = ids_under(root)
        found = sectioned_text(root)
        declared = _LANGUAGE.match(((document.tree.root or root).attr("lang") or "").lower())
        language = declared[0] if declared else ""
    else:
        found = SectionedText(main_text(page, template), [], [], [], [])
    headings, terms, names = map("\n".join, (found.headings, found.terms, found.names))
    path = _EXTENSION.sub("", unquote(urls.target(page.url).strip("/")))
    # `class Pot` is also known by its last word, and `c.PyList_New` and `term-tea` without their first.
    last_words = [term.rpartition(" ")[2] for term in found.terms if " " in term]
    aliases = [headings, terms, *last_words, _FIRST_WORD.sub("", names), *ids, path]
    indexed = Words(
        title="",
        url=words.indexed(unquote(page.url.partition("://")[2])),
        headings=words.indexed(f"{headings}\n{terms}"),
        body=words.indexed(found.text),
        names=words.as_names(names),
        aliases=words.as_names("\n".join(aliases)),
    )
    packed = bodies.pack(orjson.dumps([found.text, found.anchors]))
    return Entry(indexed, packed, orjson.dumps(links), content_digest(found.text), language)


def _with_title(entry: Entry, page: ReadablePage) -> Entry:
    title = page.title or ""
    aliases = f"{entry.words.aliases} {words.as_names(own_title(title))}"
    return entry._replace(words=entry.words._replace(title=words.indexed(title), aliases=aliases))


def _links(document: Document, root: Element, most: int) -> Iterator[tuple[str, str]]:
    """The target and text of its links to other pages."""
    outward = (link for link in root.iter_elements("a") if (link.attr("href") or "#")[0] != "#")
    for link in islice(outward, most):
        target = (document.resolve(link.attr("href") or "") or "").partition("#")[0]
        if target != document.url and 0 < len(text := link.text) <= _LONGEST_LINK_TEXT:
            yield target, text.replace("\n", " ")


def _link_texts(index: SearchIndex, leads_to: dict[str, str]) -> Iterator[tuple[str, str, str]]:
    """For each URL, what other pages call it: as words, and as whole names."""
    texts: defaultdict[str, list[str]] = defaultdict(list)
    for links in index.links():
        for target, text in orjson.loads(links):
            texts[leads_to.get(target, target)].append(text)
    for url, labels in texts.items():
        lines = "\n".join(labels[:_MOST_TEXTS_OF_A_TARGET])
        yield url, words.indexed(lines), words.as_names(lines)
