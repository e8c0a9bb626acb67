"""Main content as GitHub Flavored Markdown.

The library writes it. What is here first gives the tree a shape whose meaning Markdown can hold.
"""

import re
from itertools import islice, takewhile
from typing import NamedTuple

from turbohtml import Element, Markdown, Text

from webcrawler.web.content import MainContent, tables
from webcrawler.web.content.classes import Role
from webcrawler.web.content.code import tidy_code
from webcrawler.web.content.elements import HEADINGS, children_of, innermost_first, label, size, words_of
from webcrawler.web.content.formulas import FORMULA
from webcrawler.web.content.links import MARK, mark_links
from webcrawler.web.content.sections import anchor_of

_HEADING_MARK = f"{MARK}h{MARK}"
_BACKSLASH_MARK = f"{MARK}{MARK}b{MARK}{MARK}"

# The library sets a marked URL in angle brackets.
_EMPTY_LINK = re.compile(rf"\[(?<![!\\]\[)\]\(<{MARK}[^{MARK}]*{MARK}>\)")
_UNDERSCORES_IN_A_WORD = re.compile(r"\\_(?<=[^\W_]\\_)(?:\\_)*(?=[^\W_])")
_RAW_HTML = re.compile(r"</(?:table|ul|ol|dl|menu|blockquote|li|div)>")
_HEADING_LINE = re.compile(r"[ >]*(?:[-*+] |\d+[.)] )*(#{1,6}) ")
_ADMONITION_KIND = re.compile(
    r"\b(note|tip|hint|info|important|warning|caution|danger|error)\b", re.IGNORECASE
)
_HARMLESS_ATTRIBUTES = frozenset({"href", "src", "alt", "start", "class", "type", "checked"})
_CAPTION_DEPTH = 3  # levels up to the element that also holds the picture
_LAZY_SOURCES = ("data-src", "data-lazy-src", "data-original")


def _bold(element: Element, text: str) -> str:
    is_plain = "**" not in text and "\n" not in text and not text.startswith(("#", "`")) and text.strip()
    return f"**{text}**" if is_plain else text


def _raised_or_lowered(element: Element, text: str) -> str:
    if "\n" in text:  # blocks, which cannot stand in a line
        text = escaped(element.text)
    return f"<{element.tag}>{text}</{element.tag}>" if text else ""


_OPTIONS = Markdown(
    converters={
        "dt": _bold,
        "summary": _bold,
        "sup": _raised_or_lowered,
        "sub": _raised_or_lowered,
        FORMULA: lambda element, text: element.text,
    },
)


class Section(NamedTuple):
    """A heading and what follows it, up to the next. What comes before the first heading has level 0."""

    level: int
    title: str
    anchor: str | None
    markdown: str


def markdown(content: MainContent) -> str:
    """With absolute links."""
    _reshape(content)
    return _written(content, "")


def markdown_around_urls(content: MainContent) -> list[str]:
    """The Markdown in pieces, of which every second is the URL of a link or an image."""
    _reshape(content)
    return _written(content, MARK).split(MARK)


def markdown_sections(content: MainContent) -> list[Section]:
    _reshape(content)
    headings = [
        each for each in content.root.iter_elements(HEADINGS) if not each.closest("a, pre, code, td, th")
    ]
    names = [(words_of(heading), anchor_of(heading)) for heading in headings]
    for number, heading in enumerate(headings):
        heading.insert(0, Text(f"{_HEADING_MARK}{number}{_HEADING_MARK}"))
    first, *rest = _written(content, "", len(headings)).split(_HEADING_MARK)
    sections = [Section(0, "", None, first)]
    for number_text, text in zip(rest[::2], rest[1::2], strict=True):
        before, _, line_start = sections[-1].markdown.rpartition("\n")
        if found := _HEADING_LINE.match(line_start):
            sections[-1] = sections[-1]._replace(markdown=before)
            sections.append(Section(len(found[1]), *names[int(number_text)], line_start + text))
        else:
            sections[-1] = sections[-1]._replace(markdown=sections[-1].markdown + text)
    return [section._replace(markdown=text) for section in sections if (text := section.markdown.strip("\n"))]


def _written(content: MainContent, around_urls: str, marked_headings: int = 0) -> str:
    root = content.root
    text = root.to_markdown(_OPTIONS)
    has_escapes = "\\_" in text
    is_guarded = has_escapes and "\\_" in root.text  # the page's own, which in code is no escape
    # The library keeps the white space around a URL, which parts its marks from their brackets.
    is_padded = text.count(MARK) != text.count(f"(<{MARK}") + text.count(f"{MARK}>") + 4 * marked_headings
    if is_scrubbed := is_guarded or is_padded or "&#160;" in text or _RAW_HTML.search(text):
        _scrub(root)
        text = root.to_markdown(_OPTIONS)
        # In what stayed HTML.
        text = text.replace(f'="{MARK}', f'="{around_urls}').replace(f'{MARK}"', f'{around_urls}"')
    if has_escapes:
        text = _unescape_words(text)
    if is_scrubbed:
        text = text.replace(_BACKSLASH_MARK, "")
    if "[](<" in text:
        text = _EMPTY_LINK.sub("", text)
    text = text.replace(f"{MARK}>)[", f"{MARK}>) [")  # links that only a style sheet keeps apart
    text = text.replace(f"(<{MARK}", f"({around_urls}").replace(f"{MARK}>", around_urls)
    return text if text.isascii() else text.replace("\xa0", " ").replace("\u200b", "")


def _scrub(root: Element) -> None:
    """For the few pages that need a second writing.

    The library leaves as HTML what Markdown cannot hold, such as lists nested very deep, and that must not
    bring the page's event handlers along.
    """
    for node in root.descendants:
        if isinstance(node, Text):
            node.data = node.data.replace("\xa0", " ").replace("\\", f"\\{_BACKSLASH_MARK}")
        elif isinstance(node, Element):
            for name in set(node.attrs) - _HARMLESS_ATTRIBUTES:
                del node.attrs[name]
            for name in "href", "src":
                if url := node.attr(name):
                    node.attrs[name] = url.strip()


def _reshape(content: MainContent) -> None:
    root, classes = content.root, content.classes
    for signature in classes.select(root, Role.SIGNATURE):
        _set_signature(signature)
    for admonition in classes.select(root, Role.ADMONITION):
        _quote_admonition(admonition)
    for element in root.select(
        "li > :is(section, h1, h2, h3, h4), code > a:only-child, div[role=table], div[role=grid]"
    ):
        _mend(element)
    if content.is_article:
        for caption in dict.fromkeys(
            [*root.iter_elements("figcaption"), *classes.select(root, Role.CAPTION)]
        ):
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
    for grid in classes.select(root, Role.GRID):
        tables.table_from_cells(grid)
    mark_links(root, content.document)


def _mend(element: Element) -> None:
    parent = element.parent
    if not isinstance(parent, Element):
        return
    if element.tag == "a":  # Markdown has code in a link, but no link in code
        if len(parent) == 1 and (href := element.attr("href")) and not parent.closest("pre, a"):
            element.tag, parent.tag, parent.attrs["href"] = "code", "a", href
            del element.attrs["href"]
    elif element.tag == "div":
        tables.table_from_roles(element)
    elif parent.tag == "li" and isinstance(items := parent.parent, Element) and items.tag == "ul":
        for each in items, *children_of(items):  # a list of whole sections is only a way to lay them out
            each.tag = "div" if each.tag in ("ul", "li") else each.tag


def _set_signature(signature: Element) -> None:
    if signature.tag == "dt":
        text = words_of(signature)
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
    if title and words_of(box).startswith(words := words_of(title)) and words:
        if title.tag != "summary":
            title.tag = "dt"
    elif (kind := _ADMONITION_KIND.search(box.attr("class") or "")) and (
        not words_of(box).lower().startswith(kind[1].lower())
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


def escaped(text: str) -> str:
    """Text on one line, none of which Markdown takes for markup."""
    return _unescape_words(Element("p", None, [Text(" ".join(text.split()))]).to_markdown())


def _unescape_words(text: str) -> str:
    """The library escapes every underscore, but one inside a word means nothing to Markdown."""
    return _UNDERSCORES_IN_A_WORD.sub(lambda run: run[0].replace("\\", ""), text)
