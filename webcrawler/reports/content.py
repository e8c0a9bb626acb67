"""The main content of stored pages, with their site's template learnt from a sample of them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from heapq import nlargest

from webcrawler.store import bodies
from webcrawler.store.contents import StoredPage
from webcrawler.store.readable import ReadablePage, readable_pages
from webcrawler.store.reader import StoredCrawl
from webcrawler.web import urls
from webcrawler.web.content import main_content, sketch
from webcrawler.web.content.markdown import MarkdownSection, markdown, markdown_around_urls, markdown_sections
from webcrawler.web.content.template import (
    FEWEST_PAGES,
    FEWEST_PAGES_OF_A_FOLDER,
    Repeats,
    Sketch,
    Template,
    folder_of,
)
from webcrawler.web.content.text import SectionedText, paragraphs, sectioned_text
from webcrawler.web.document import Document
from webcrawler.web.text import decode_plain
from webcrawler.workers.rereading import document_of, reread

_NO_BREAK_SPACE = re.compile(b"&nbsp;")  # twice as quick as `bytes.replace`
_SAMPLE_OF_A_SITE, _SAMPLE_OF_A_FOLDER = 40, 10
_MOST_FOLDERS = 8  # of a site: the largest
_MOST_SAMPLED = 2000  # pages, above which a crawl of many sites takes a smaller sample of each
_LARGEST_SAMPLED_BODY = 1 << 20


def learn_template(crawl: StoredCrawl, pages: Iterable[ReadablePage] | None = None) -> Template:
    """`pages` are the crawl's readable ones, for a caller that has them already."""
    samples = _samples(readable_pages(crawl) if pages is None else pages)
    content_ids = sorted({page.content_id for sample in samples.values() for page in sample})
    sketches = dict(zip(content_ids, reread(crawl, content_ids, _sketch), strict=True))
    repeats: dict[str, Repeats] = {}
    for place, sample in sorted(samples.items()):  # a site comes before its folders
        found = [each for page in sample if (each := sketches[page.content_id])]
        if place.endswith("/"):
            repeats[place] = repeats[urls.origin(place)] | Repeats.among(found, is_folder=True)
        else:
            repeats[place] = Repeats.among(found, is_folder=False)
    return Template(repeats)


def _samples(pages: Iterable[ReadablePage]) -> dict[str, list[ReadablePage]]:
    """By origin and by top folder."""
    sites: defaultdict[str, list[ReadablePage]] = defaultdict(list)
    by_digest: dict[bytes, ReadablePage] = {}
    for page in sorted(pages, key=_lot):
        if by_digest.setdefault(page.digest, page) is page and not page.is_error:
            sites[urls.origin(page.url)].append(page)
    most = max(min(_SAMPLE_OF_A_SITE, _MOST_SAMPLED // max(len(sites), 1)), _SAMPLE_OF_A_FOLDER)
    samples = {}
    for origin, all_pages in sites.items():
        # A wiki's forms and histories outnumber its articles, and say nothing of their template.
        indexable = [page for page in all_pages if not page.noindex]
        site = indexable if len(indexable) >= FEWEST_PAGES else all_pages
        if len(site) < FEWEST_PAGES:
            continue
        samples[origin] = site[:most]
        folders: defaultdict[str, list[ReadablePage]] = defaultdict(list)
        for page in site if most == _SAMPLE_OF_A_SITE else ():
            folders[folder_of(page.url)].append(page)
        for count, folder in nlargest(_MOST_FOLDERS, [(len(each), name) for name, each in folders.items()]):
            if folder != origin and FEWEST_PAGES_OF_A_FOLDER <= count < len(site):
                samples[folder] = folders[folder][:_SAMPLE_OF_A_FOLDER]
    return samples


def _lot(page: ReadablePage) -> bytes:
    """As good as random, but the same in every crawl, so that an unchanged site keeps its template."""
    return bodies.digest(urls.target(page.url).encode())


def _sketch(page: StoredPage) -> Sketch | None:
    document = document_of(page) if len(page.body) <= _LARGEST_SAMPLED_BODY else None
    return sketch(document) if document else None


def main_text(page: StoredPage, template: Template) -> str:
    """One line for each block. A line break within a block is a vertical tab."""
    if document := document_of(page):
        return main_content(document, template).text()
    return paragraphs(decode_plain(page.body, page.content_type))


def sectioned_main_text(page: StoredPage, template: Template) -> SectionedText:
    if document := document_of(page):
        return sectioned_text(main_content(document, template).root)
    return SectionedText(main_text(page, template), [], [], [], [])


def _for_markdown(page: StoredPage) -> Document | None:
    # The library may write a no-break space as an entity, and to mend that takes a second writing.
    return document_of(page._replace(body=_NO_BREAK_SPACE.sub(b" ", page.body)))


def page_markdown(page: StoredPage, template: Template) -> str:
    if document := _for_markdown(page):
        return markdown(main_content(document, template))
    return decode_plain(page.body, page.content_type)


def page_markdown_around_urls(page: StoredPage, template: Template) -> list[str]:
    """The same in pieces, of which every second is the URL of a link or an image."""
    if document := _for_markdown(page):
        return markdown_around_urls(main_content(document, template))
    return [page_markdown(page, template)]


def page_sections(page: StoredPage, template: Template) -> list[MarkdownSection]:
    """The same, cut at its headings."""
    if document := _for_markdown(page):
        return markdown_sections(main_content(document, template))
    return [MarkdownSection(0, "", None, text)] if (text := page_markdown(page, template).strip()) else []
