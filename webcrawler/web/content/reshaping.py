"""Giving main content a shape whose meaning Markdown can hold."""

import re
from itertools import islice, takewhile

from turbohtml import Element, Text

from webcrawler.web.content import MainContent, tables
from webcrawler.web.content.classes import Role
from webcrawler.web.content.code import tidy_code
from webcrawler.web.content.elements import children_of, innermost_first, label, size, text_of
from webcrawler.web.content.links import resolve_links

_ADMONITION_KIND = re.compile(
    r"\b(note|tip|hint|info|important|warning|caution|danger|error)\b", re.IGNORECASE
)
_CAPTION_DEPTH = 3  # levels up to the element that also holds the picture
_LAZY_SOURCES = ("data-src", "data-lazy-src", "data-original")


def reshape(content: MainContent) -> None:
    root, classes = content.root, content.classes
    for admonition in classes.select(root, Role.ADMONITION):
        _quote_admonition(admonition)
    for element in root.select("li > :is(section, h1, h2, h3, h4), div[role=table], div[role=grid]"):
        if element.tag == "div":
            tables.table_from_roles(element)
        else:
            _unlist(element)
    if content.is_article:
        captions = [*root.iter_elements("figcaption"), *classes.select(root, Role.CAPTION)]
        for caption in dict.fromkeys(captions):
            _caption_image(caption, root)
    for element in innermost_first(root, ("pre", "img", "table", "ol")):
        if element.tag == "pre":
            tidy_code(element)
        elif element.tag == "img":
            _load_image(element)
        elif element.tag == "table":
            tables.reshape(element)
        else:
            _number_items(element)
    for signature in classes.select(root, Role.SIGNATURE):
        _set_signature(signature)
    for grid in classes.select(root, Role.GRID):
        tables.table_from_cells(grid)
    for link in root.select("code > a[href]:only-child"):  # Markdown has code in a link, but no link in code
        if isinstance(code := link.parent, Element) and len(code) == 1:
            link.tag, code.tag, code.attrs["href"] = "code", "a", link.attr("href")
    resolve_links(root, content.document)


def _unlist(section: Element) -> None:
    """A list of whole sections is only a way to lay them out."""
    item = section.parent
    if isinstance(item, Element) and isinstance(items := item.parent, Element) and items.tag == "ul":
        for each in items, *children_of(items):
            each.tag = "div" if each.tag in ("ul", "li") else each.tag


def _set_signature(signature: Element) -> None:
    if signature.tag == "dt":
        text = text_of(signature)
        signature.clear()
        signature.append(Element("code", None, [Text(text)]))
    elif signature.tag == "div":
        signature.text = "\n".join(map(str.strip, signature.text.strip().split("\n")))
        signature.tag = "pre"
        signature.attrs["class"] = "language-java"


def _quote_admonition(box: Element) -> None:
    """A quotation, under its title in bold."""
    if box.tag not in ("div", "aside", "details", "section") or not size(box):
        return
    if box.closest("blockquote, td, th, pre") or box.find(["h1", "h2"]):
        return
    title = box.select_one("summary, [class*=title i], [class*=heading i], [class*=label i]")
    if title and text_of(box).startswith(words := text_of(title)) and words:
        if title.tag != "summary":
            title.tag = "dt"
    elif (kind := _ADMONITION_KIND.search(box.attr("class") or "")) and (
        not text_of(box).lower().startswith(kind[1].lower())
    ):
        box.insert(0, label(kind[1].title()))
    box.tag = "blockquote"


def _load_image(image: Element) -> None:
    """Do what a script would, for an image that loads lazily."""
    source = next(filter(None, map(image.attr, (*_LAZY_SOURCES, "src"))), None)
    if not source or source.startswith("data:"):
        source = next(iter((image.attr("srcset") or image.attr("data-srcset") or "").split()), "").rstrip(",")
    alt = " ".join((image.attr("alt") or "").split())
    if image.attr("width") in ("0", "1") and not alt:  # it only counts visitors
        image.extract()
    else:
        image.replace_with(Element("img", {"src": source, "alt": alt}) if source else Text(alt))


def _caption_image(caption: Element, root: Element) -> None:
    """In an article a caption becomes its picture's description, so that it does not break into the text."""
    around = takewhile(lambda each: each != root, islice(caption.ancestors, _CAPTION_DEPTH))
    image = next(filter(None, (each.find("img") for each in around)), None)
    if image and not caption.find("img"):
        alt, text = " ".join((image.attr("alt") or "").split()), " ".join(caption.to_text().split())
        image.attrs["alt"] = text if alt in text else alt if text in alt else f"{alt}: {text}"
        caption.extract()


def _number_items(items: Element) -> None:
    """Markdown counts upwards only."""
    if "reversed" in items.attrs:
        entries = [each for each in children_of(items) if each.tag == "li"]
        start = items.attr("start") or ""
        top = int(start) if start.isascii() and start.isdigit() and len(start) < 9 else len(entries)
        for number, entry in enumerate(entries):
            entry.insert(0, Text(f"({top - number}) "))
        items.tag = "ul"
