"""Markdown as a folder: a file for each page, with front matter, and links between the files."""

import pickle
import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from tempfile import TemporaryFile
from urllib.parse import quote

import orjson

from webcrawler.reports.content import page_markdown_around_urls
from webcrawler.reports.markdown.pages import Conversion
from webcrawler.reports.mirror.names import file_names
from webcrawler.store.bodies import digest
from webcrawler.store.contents import StoredPage
from webcrawler.store.readable import ReadablePage, redirect_targets
from webcrawler.web import urls
from webcrawler.web.content.template import Template
from webcrawler.web.redirects import end_of_redirects

REMOVED_FILE = "removed.txt"

# A JSON string is a YAML string, once these are escaped too.
_NOT_PLAIN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def page_files(conversion: Conversion) -> Iterator[tuple[str, bytes | None]]:
    """Each file's path and content. The content is None for a file that is to stay as it is."""
    # Names are given once, and to the pages of both crawls, so that a page's file can be found in either.
    earlier_pages = conversion.earlier.selection.pages if conversion.earlier else []
    names = _names({page.url for page in (*conversion.selection.pages, *earlier_pages)})
    before = (
        {url: digest(content) for url, content in _files(conversion.earlier, names)}
        if conversion.earlier
        else {}
    )
    for url, content in _files(conversion, names):
        yield names[url], None if before.pop(url, None) == digest(content) else content
    yield from ((names[url], None) for url in before if url in conversion.unseen)
    if removed := [url for url in before if url not in conversion.unseen]:
        yield REMOVED_FILE, "".join(f"{url}\n" for url in removed).encode()


def _names(page_urls: set[str]) -> dict[str, str]:
    names = file_names(dict.fromkeys(page_urls, "text/markdown"))
    is_one_host = len({name.partition("/")[0] for name in names.values()}) == 1
    return {url: name.partition("/")[2] for url, name in names.items()} if is_one_host else names


def _files(conversion: Conversion, names: dict[str, str]) -> Iterator[tuple[str, bytes]]:
    """Each page's URL and file. A link leads to a file only if there is one, so all are made first."""
    with TemporaryFile() as waiting:
        pages = []
        for page, pieces in conversion.written(_in_pieces):
            pages.append(page)
            waiting.write(pieces)
        links = _Links({page.url: names[page.url] for page in pages}, conversion)
        waiting.seek(0)
        for page in pages:
            parts: list[str] = pickle.load(waiting)
            folder = posixpath.dirname(names[page.url])
            parts[1::2] = [links.relative(url, folder) for url in parts[1::2]]
            yield page.url, f"{_front_matter(page)}{''.join(parts)}\n".encode()


def _in_pieces(page: StoredPage, template: Template) -> tuple[str, bytes]:
    parts = page_markdown_around_urls(page, template)
    return "".join(parts), pickle.dumps(parts)


def _front_matter(page: ReadablePage) -> str:
    fields = {"url": page.url, "title": page.title, "description": page.description}
    lines = "".join(f"{name}: {orjson.dumps(value).decode()}\n" for name, value in fields.items() if value)
    escaped = _NOT_PLAIN_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", lines)
    return f"---\n{escaped}---\n\n"


class _Links:
    """Turns a page's URL into its file's path, also through redirects and duplicates."""

    def __init__(self, files: dict[str, str], conversion: Conversion) -> None:
        self._files = files
        self._leads_to = redirect_targets(conversion.crawl) | conversion.selection.originals
        self._ignored_params = conversion.crawl.options.get("ignore_params", ())
        self._path = lru_cache(maxsize=50_000)(self._find_path)

    def relative(self, url: str, folder: str) -> str:
        page, mark, fragment = url.partition("#")
        if mark and url in self._files:  # a script's route
            return self._path(url, folder) or url
        return f"{path}{mark}{fragment}" if (path := self._path(page, folder)) else url

    def _find_path(self, url: str, folder: str) -> str | None:
        if url not in self._files and urls.is_web(url):
            url = urls.identity(url.replace("\\", ""), self._ignored_params)
        url = end_of_redirects(url, self._leads_to, self._files)
        return quote(posixpath.relpath(f"/{name}", f"/{folder}")) if (name := self._files.get(url)) else None
