"""Main content as GitHub Flavored Markdown.

The library writes it, from a reshaped tree. What is here marks places in its output, and mends the rest.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from turbohtml import Element, Markdown, Text

from webcrawler.web.content import MainContent
from webcrawler.web.content.elements import (
    HEADINGS,
    innermost_first,
    is_block,
    text_of,
)
from webcrawler.web.content.formulas import FORMULA
from webcrawler.web.content.reshaping import reshape
from webcrawler.web.content.sections import anchor_of

# The HTML parser leaves no NUL in a tree, so it can mark places in the output.
_MARK = "\0"
_HEADING_MARK = f"{_MARK}h{_MARK}"
_BACKSLASH_MARK = f"{_MARK}{_MARK}b{_MARK}{_MARK}"

_ESCAPED_UNDERSCORE = re.compile(r"\\_")  # on long text, a pattern is quicker than `in`
_UNDERSCORES_IN_A_WORD = re.compile(r"\\_(?<=[^\W_]\\_)(?:\\_)*(?=[^\W_])")
# The library keeps the white space around a URL, and writes a link that has no text.
_FAULTY_LINK = re.compile(r"\]\((?:<\s|<[^\0\s>]*\s|(?<=[^!]\[\]\()|(?<=^\[\]\())")
_RAW_HTML = re.compile(r"</(?:table|ul|ol|dl|menu|blockquote|li|div)>")
_FLAWS = re.compile("&#160;"), _FAULTY_LINK, _RAW_HTML
_HEADING_LINE = re.compile(r"[ >]*(?:[-*+] |\d+[.)] )*(#{1,6}) ")
_HARMLESS_ATTRIBUTES = frozenset({"href", "src", "alt", "start", "class", "type", "checked"})
_EMPHASIS = {
    **dict.fromkeys(("em", "i"), ("em", "*")),
    **dict.fromkeys(("strong", "b"), ("strong", "**")),
    **dict.fromkeys(("del", "s", "strike"), ("del", "~~")),
}


def _bold(element: Element, text: str) -> str:
    is_plain = "**" not in text and "\n" not in text and not text.startswith(("#", "`")) and text.strip()
    return f"**{text}**" if is_plain else text


def _raised_or_lowered(element: Element, text: str) -> str:
    if "\n" in text:  # blocks, which cannot stand in a line
        text = escaped(element.text)
    return f"<{element.tag}>{text}</{element.tag}>" if text else ""


def _emphasised(element: Element, text: str) -> str:
    """Asterisks need a letter on their inner side, or a space on their outer. Else it stays HTML."""
    tag, mark = _EMPHASIS[element.tag]
    if not text:
        return text
    sides = (element.previous_sibling, -1, 0), (element.next_sibling, 0, -1)
    can_mark = mark[0] not in text and all(
        (text[inner].isalnum() and not isinstance(beside, Element))
        or (beside is None and isinstance(element.parent, Element) and is_block(element.parent))
        or (isinstance(beside, Text) and beside.data != "" and beside.data[outer] in " \n.,:;)")
        for beside, outer, inner in sides
    )
    return f"{mark}{text}{mark}" if can_mark else f"<{tag}>{text}</{tag}>"


_CONVERTERS: dict[str, Callable[[Element, str], str]] = {
    "dt": _bold,
    "summary": _bold,
    "sup": _raised_or_lowered,
    "sub": _raised_or_lowered,
    FORMULA: lambda element, text: element.text,
}
_OPTIONS = Markdown(links=Markdown.Links(autolink=False), converters=_CONVERTERS)
# Where any emphasis holds more than ASCII, the library would write all of the page's as HTML.
_OPTIONS_BEYOND_ASCII = replace(_OPTIONS, converters=_CONVERTERS | dict.fromkeys(_EMPHASIS, _emphasised))


class MarkdownSection(NamedTuple):
    """A heading and what follows it, up to the next. What comes before the first heading has level 0."""

    level: int
    title: str
    anchor: str | None
    markdown: str


def markdown(content: MainContent) -> str:
    """With absolute links."""
    reshape(content)
    return _written(content.root)


def markdown_around_urls(content: MainContent) -> list[str]:
    """The Markdown in pieces, of which every second is the URL of a link or an image."""
    reshape(content)
    for element in content.root.iter_elements(("a", "img")):
        name = "href" if element.tag == "a" else "src"
        if url := element.attr(name):
            element.attrs[name] = f"{_MARK}{url.strip()}{_MARK}"
    # The library sets a marked URL in angle brackets.
    return _written(content.root).replace(f"(<{_MARK}", f"({_MARK}").replace(f"{_MARK}>", _MARK).split(_MARK)


def markdown_sections(content: MainContent) -> list[MarkdownSection]:
    reshape(content)
    headings = [
        each for each in content.root.iter_elements(HEADINGS) if not each.closest("a, pre, code, td, th")
    ]
    names = [(text_of(heading), anchor_of(heading)) for heading in headings]
    for number, heading in enumerate(headings):
        heading.insert(0, Text(f"{_HEADING_MARK}{number}{_HEADING_MARK}"))
    first, *rest = _written(content.root).split(_HEADING_MARK)
    sections = [MarkdownSection(0, "", None, first)]
    for number_text, text in zip(rest[::2], rest[1::2], strict=True):
        before, _, line_start = sections[-1].markdown.rpartition("\n")
        if found := _HEADING_LINE.match(line_start):
            sections[-1] = sections[-1]._replace(markdown=before)
            sections.append(MarkdownSection(len(found[1]), *names[int(number_text)], line_start + text))
        else:
            sections[-1] = sections[-1]._replace(markdown=sections[-1].markdown + text)
    return [section._replace(markdown=text) for section in sections if (text := section.markdown.strip("\n"))]


def _written(root: Element) -> str:
    for anchor in root.select("a:empty, span:empty"):  # between blocks, the library gives each a blank line
        if not anchor.text:
            anchor.extract()
    options = _options_for(root)
    text = root.to_markdown(options)
    has_escapes = _ESCAPED_UNDERSCORE.search(text)
    has_own_escapes = has_escapes and _ESCAPED_UNDERSCORE.search(root.text)  # in code, these must stay
    if is_scrubbed := has_own_escapes or any(flaw.search(text) for flaw in _FLAWS):
        _scrub(root)
        text = root.to_markdown(options)
    if has_escapes:
        text = _unescape_words(text)
    if is_scrubbed:
        text = text.replace(_BACKSLASH_MARK, "")
    return text if text.isascii() else text.replace("\xa0", " ").replace("\u200b", "")


def _options_for(root: Element) -> Markdown:
    emphases = innermost_first(root, _EMPHASIS)
    if all(each.text.isascii() for each in emphases):
        return _OPTIONS
    for emphasis in emphases:
        if any(map(is_block, emphasis.iter_elements())):  # a converter's text must stand in a line
            emphasis.unwrap()
    return _OPTIONS_BEYOND_ASCII


def _scrub(root: Element) -> None:
    """For the few pages that need a second writing.

    It mends spaces, backslashes and faulty links. The library also leaves as HTML what Markdown cannot
    hold, such as lists nested very deep, and that must not bring the page's event handlers along.
    """
    for node in root.descendants:
        if isinstance(node, Text):
            node.data = node.data.replace("\xa0", " ").replace("\\", f"\\{_BACKSLASH_MARK}")
        elif isinstance(node, Element):
            for name in set(node.attrs) - _HARMLESS_ATTRIBUTES:
                del node.attrs[name]
            for name in {"href", "src"} & set(node.attrs):
                node.attrs[name] = (node.attr(name) or "").strip()
            if node.tag == "a" and not node.text.strip() and node.find("img") is None:  # as around an icon
                node.tag = "span"


def escaped(text: str) -> str:
    """Text on one line, none of which Markdown takes for markup."""
    return _unescape_words(Element("p", None, [Text(" ".join(text.split()))]).to_markdown())


def _unescape_words(text: str) -> str:
    """The library escapes every underscore, but one inside a word means nothing to Markdown."""
    return _UNDERSCORES_IN_A_WORD.sub(lambda run: run[0].replace("\\", ""), text)
