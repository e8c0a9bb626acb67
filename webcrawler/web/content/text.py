"""Main content as plain text: one line for each block, and a vertical tab for a line break within one."""

import re
from typing import NamedTuple

from turbohtml import Element, PlainText, Text

from webcrawler.web.content.code import code_of
from webcrawler.web.content.elements import HEADINGS, innermost_first
from webcrawler.web.content.sections import anchor_of

#: Stands before each heading, and each term with an anchor. The HTML parser leaves none in a page's text.
SECTION_MARK = "\0"

_PLAIN = PlainText(bullet="", layout="strict")
_BLOCKS = ("table", "tr", "td", "th", "ol")  # the library would draw or number these
_RESHAPED = (*_BLOCKS, "br", "pre", "sup", "rt", "del", "s")
_ORDINAL_ENDINGS = frozenset({"st", "nd", "rd", "th", "e", "er", "re", "o", "a"})
_SECTION_TITLE = re.compile(f"{SECTION_MARK}([^\n{SECTION_MARK}]*)")
_PARAGRAPH_END = re.compile(r"\n\s*\n")


class SectionedText(NamedTuple):
    #: With `SECTION_MARK` at the start of each section.
    text: str
    #: Each section's anchor, or None.
    anchors: list[str | None]
    #: The lines of each kind: headings, the terms that the page defines, and those terms' anchors.
    headings: list[str]
    terms: list[str]
    names: list[str]


def plain_text(root: Element) -> str:
    lines = loose_text(root).replace("\xa0", " ").split("\n")
    return "\n".join(filter(None, map(str.strip, lines)))


def loose_text(root: Element) -> str:
    """The same words, with any white space between them."""
    for element in innermost_first(root, _RESHAPED):
        _reshape(element, root)
    return root.to_text(_PLAIN)


def _reshape(element: Element, root: Element) -> None:
    tag = element.tag
    if tag == "br":
        element.replace_with(Text("\v"))
    elif tag == "pre":
        element.text = code_of(element).replace("\n", "\v")
    elif tag == "sup":
        if (text := element.text)[:1].isalnum() and text not in _ORDINAL_ENDINGS:
            element.insert(0, Text("^"))
    elif tag in ("del", "s"):  # an old price stands right against the new one
        element.append(Text(" "))
    elif tag == "rt":  # a reading aid stands above its word, and does not part it
        root.append(Element("div", None, [element.extract()]))
    else:
        element.tag = "ul" if tag == "ol" else "div"


def sectioned_text(root: Element) -> SectionedText:
    anchors, are_headings, terms, names = [], [], [], []
    for element in list(root.iter_elements((*HEADINGS, "dt", "dfn"))):
        is_heading = element.tag in HEADINGS
        anchor = anchor_of(element) if is_heading else element.attr("id")
        if not is_heading and not (term := element.text.strip()).endswith(":"):  # else it is only a label
            terms.append(" ".join(term.partition("(")[0].split()))
            names += [anchor] if anchor else []
        if is_heading or anchor:
            element.insert(0, Text(SECTION_MARK))
            anchors.append(anchor)
            are_headings.append(is_heading)
    text = plain_text(root)
    starts = _SECTION_TITLE.findall(text)
    headings = [start for start, wanted in zip(starts, are_headings, strict=False) if wanted]
    return SectionedText(text, anchors, headings, terms, names)


def paragraphs(text: str) -> str:
    """A plain-text page in the same form."""
    blocks = _PARAGRAPH_END.split(text.replace(SECTION_MARK, " "))
    return "\n".join("\v".join(block.strip().splitlines()) for block in blocks if block.strip())
