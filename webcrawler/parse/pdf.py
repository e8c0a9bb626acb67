"""A PDF file's title, text and links, by PDFium."""

import ctypes
import re
from collections.abc import Iterator
from html import escape
from itertools import pairwise

import pypdfium2
from pypdfium2 import raw

from webcrawler.errors import ErrorCode, FetchError

# PDFium puts one of these where a word was hyphenated at a line's end.
_UNPRINTED = re.compile("[\x00-\x08\x0b-\x1f\xad\ufffe\uffff]")
_FULL_LINE = 0.8  # of the page's longest


def read(body: bytes) -> tuple[str, str]:
    """The title, and a section of markup for each page."""
    try:
        document = pypdfium2.PdfDocument(body)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise FetchError(ErrorCode.ENCRYPTED, "the document is encrypted") from None
        raise
    sections = [_section(document, page) for page in document]
    try:
        return document.get_metadata_value("Title"), "".join(sections)
    except UnicodeError:
        return "", "".join(sections)


def _section(document: pypdfium2.PdfDocument, page: pypdfium2.PdfPage) -> str:
    characters = page.get_textpage()
    rest = escape(_paragraphs(characters.get_text_range()), quote=False)
    parts, unplaced = [], []
    for href, box in _links(document, page):
        label = " ".join(_UNPRINTED.sub("", characters.get_text_bounded(*box)).split())
        before, found, after = rest.partition(escape(label, quote=False)) if label else ("", "", "")
        if found:
            parts.append(f'{before}<a href="{escape(href)}">{found}</a>')
            rest = after
        else:  # its words are in the text already, and must not count twice
            unplaced.append(f'<a href="{escape(href)}" title="{escape(label)}"></a>')
    page.close()
    return "<section><p>" + "".join([*parts, rest, *unplaced]).replace("\n", "</p>\n<p>") + "</p></section>\n"


def _paragraphs(text: str) -> str:
    """One line for each. A PDF knows only lines, so a paragraph ends at a short one before a new sentence."""
    lines = [line for each in _UNPRINTED.sub("", text).split("\n") if (line := " ".join(each.split()))]
    full = _FULL_LINE * max(map(len, lines), default=0)
    return "".join(
        line + ("\n" if len(line) < full and not following[:1].islower() else " ")
        for line, following in pairwise([*lines, ""])
    ).strip()


def _links(
    document: pypdfium2.PdfDocument, page: pypdfium2.PdfPage
) -> Iterator[tuple[str, tuple[float, ...]]]:
    """The address of each link that leaves the file, and the box that it covers."""
    position, link, box = ctypes.c_int(0), raw.FPDF_LINK(), raw.FS_RECTF()
    while raw.FPDFLink_Enumerate(page, position, link):
        action = raw.FPDFLink_GetAction(link)
        if action and raw.FPDFAction_GetType(action) == raw.PDFACTION_URI:
            address = ctypes.create_string_buffer(raw.FPDFAction_GetURIPath(document, action, None, 0))
            raw.FPDFAction_GetURIPath(document, action, address, len(address))
            raw.FPDFLink_GetAnnotRect(link, box)
            if href := _UNPRINTED.sub("", address.value.decode(errors="replace")).replace("\n", ""):
                yield href, (box.left, min(box.bottom, box.top), box.right, max(box.bottom, box.top))
