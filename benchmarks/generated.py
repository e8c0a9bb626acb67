"""Seeded sites of any size, written once into the cache."""

import itertools
import json
import random
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import mkdtemp

from benchmarks import CACHE, BenchmarkError
from benchmarks.nginx import Site

Files = Iterator[tuple[str, str]]  # path and text

SYLLABLES = [consonant + vowel for consonant in "bdfghklmnprstvwz" for vowel in "aeiou"]
VOCABULARY = 20_000
SECTION_PAGES = 1000
# All sections share one set of files, and the section's name, put into the text, makes each page its own.
SHARED_LEAVES = r"""
location ~ ^/(?<section>\w+)/(?<leaf>\d+\.html)$ {
    alias "ROOT/leaves/$leaf";
    sub_filter SECTION $section;
    sub_filter_once off;
    sub_filter_last_modified on;
}
"""


def word(number: int) -> str:
    """A different word for each number."""
    rest, last = divmod(number, len(SYLLABLES))
    return (word(rest) if rest else "") + SYLLABLES[last]


class Author:
    """Writes pages whose words are spread as a language's are, so that they compress and index like text."""

    def __init__(self) -> None:
        self.random = random.Random(1)
        self._words = [word(rank + len(SYLLABLES)) for rank in range(VOCABULARY)]
        self._weights = list(itertools.accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))

    def text(self, words: int) -> str:
        return " ".join(self.random.choices(self._words, cum_weights=self._weights, k=words))

    def body(self, title: str, links: Iterable[str], paragraphs: int) -> str:
        prose = "".join(f"<p>{self.text(100)}.</p>\n" for _ in range(paragraphs))
        items = "".join(f'<li><a href="{link}">{self.text(2)}</a></li>\n' for link in links)
        return f"<main><h1>{title}</h1>\n{prose}</main><ul>\n{items}</ul>"

    def page(self, title: str, links: Iterable[str], paragraphs: int) -> str:
        return document(title, self.body(title, links, paragraphs))

    def links(self, number: int, pages: int, count: int) -> list[int]:
        """Up to ten children, which make every page reachable from page 0, and then pages at random."""
        children = range(pages)[number * 10 + 1 : number * 10 + 11]
        return [*children, *self.random.choices(range(pages), k=count - len(children))]


def document(title: str, body: str) -> str:
    head = f'<head><meta charset="utf-8"><title>{title}</title></head>'
    return f"<!doctype html>\n<html>{head}<body>{body}</body></html>\n"


def _cached(name: str, files: Files) -> Path:
    root = CACHE / "sites" / name
    if not root.exists():
        root.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(mkdtemp(dir=root.parent))
        for path, text in files:
            (draft / path).parent.mkdir(parents=True, exist_ok=True)
            (draft / path).write_text(text)
        draft.rename(root)
    return root


def small_site(pages: int) -> Site:
    """Pages of 9 kB and 50 links."""

    def files() -> Files:
        author = Author()
        for number in range(pages):
            links = [f"/page/{target}.html" for target in author.links(number, pages, 50)]
            yield f"page/{number}.html", author.page(word(number), links, paragraphs=12)

    title = f"small site of {pages:,}" if pages > 1 else "one-page site"
    return Site(title, _cached(f"small-{pages}", files()), "/page/0.html")


def scripted_site(pages: int, one_in: int = 10) -> Site:
    """One page in `one_in` is an empty shell, so the pages below it are found only by running its script."""

    def files() -> Files:
        author = Author()
        for number in range(pages):
            children = range(pages)[number * 5 + 1 : number * 5 + 6]
            body = author.body(word(number), [f"/{target}.html" for target in (0, *children)], paragraphs=4)
            if number % one_in == one_in - 1:
                yield f"{number}.js", f'document.querySelector("#root").innerHTML = {json.dumps(body)};'
                body = f'<div id="root"></div><script src="/{number}.js"></script>'
            yield f"{number}.html", document(word(number), body)

    title = f"{pages:,} pages, {pages // one_in:,} of them built by scripts"
    return Site(title, _cached(f"scripted-{pages}-{one_in}", files()), "/0.html")


def pdf_site(pages: int) -> Site:
    """An index, and PDF files that each have 20 pages of 500 words."""

    def files() -> Files:
        author, names = Author(), [f"{word(number)}.pdf" for number in range(1, pages)]
        yield "index.html", author.page("Reports", names, paragraphs=1)
        for name in names:
            yield name, _pdf([[author.text(10) for _ in range(50)] for _ in range(20)])

    return Site(f"{pages - 1:,} PDF files", _cached(f"pdf-{pages}", files()))


def _pdf(sheets: list[list[str]]) -> str:
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(sheets)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(sheets)}"
        "/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for lines in sheets:
        stream = "BT /F 10 Tf 72 750 Td " + " ".join(f"({line}) Tj 0 -14 Td" for line in lines) + " ET"
        objects.append(f"<</Type/Page/Parent 2 0 R/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
    file, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        table += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{each}\nendobj\n"
    return f"{file}{table}trailer\n<</Size {len(objects) + 1}/Root 1 0 R>>\nstartxref\n{len(file)}\n%%EOF\n"


def huge_site(pages: int, *, wide: bool = False) -> Site:
    """Sections of 1,000 pages of 2 kB and 10 links. Each leads to the next, so the queue stays short.

    In a `wide` site the first page lists every section, and each section all its pages, to fill the queue.
    """
    if pages % SECTION_PAGES:
        raise BenchmarkError(f"--pages has to be a multiple of {SECTION_PAGES} here.")
    sections = [word(number + len(SYLLABLES)) for number in range(pages // SECTION_PAGES)]
    leaves = range(1, SECTION_PAGES)

    def files() -> Files:
        author = Author()
        for leaf in leaves:
            links = [f"{target or 'index'}.html" for target in author.links(leaf, SECTION_PAGES, 10)]
            yield f"leaves/{leaf}.html", author.page(f"SECTION{word(leaf)}", links, paragraphs=3)
        indexes = [f"/{section}/index.html" for section in sections]
        for number, section in enumerate(sections):
            onward = indexes if wide and number == 0 else indexes[number + 1 : number + 2]
            own = [f"{leaf}.html" for leaf in (leaves if wide else leaves[:10])]
            yield f"{section}/index.html", author.page(section, [*onward, *own], paragraphs=3)

    root = _cached(f"{'wide' if wide else 'long'}-{pages}", files())
    title = f"{'wide' if wide else 'generated'} site of {pages:,}"
    return Site(title, root, f"/{sections[0]}/index.html", SHARED_LEAVES.replace("ROOT", str(root)))
