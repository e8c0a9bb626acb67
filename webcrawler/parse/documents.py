"""Turning a document into simple HTML, so that all that reads pages can read it."""

import re
from functools import partial
from html import escape
from typing import NamedTuple

import nh3
import turbohtml

from webcrawler.errors import ErrorCode, FetchError
from webcrawler.parse import pdf, zipped
from webcrawler.web.formats import file_name
from webcrawler.workers.limits import OutOfTimeError, call_within

CONTENT_TYPE = "text/html; charset=utf-8"

_SECONDS = 20
_MEMORY = 512 << 20
_LONGEST_HTML = 32 << 20
_LONGEST_TITLE = 200
_TAGS = """a blockquote br caption code dd div dl dt em figcaption figure h1 h2 h3 h4 h5 h6 hr li ol p pre
    section strong sub sup table tbody td tfoot th thead tr ul"""
# What programs call a document that its author never named.
_NO_TITLE = re.compile(r"|untitled.*|(?:word )?document\d*|powerpoint presentation|slide 1", re.IGNORECASE)


class Converted(NamedTuple):
    html: bytes
    has_text: bool


def convert(url: str, body: bytes, format: str) -> Converted:
    """Raises FetchError for a file that is damaged, encrypted or past a limit."""
    try:
        return call_within(partial(_convert, url, body, format), _SECONDS, _MEMORY)
    except OutOfTimeError:
        raise FetchError(ErrorCode.UNREADABLE, f"the document takes over {_SECONDS} s to read") from None
    except MemoryError:
        message = f"the document takes over {_MEMORY >> 20} MiB of memory to read, or is damaged"
        raise FetchError(ErrorCode.UNREADABLE, message) from None


def _convert(url: str, body: bytes, format: str) -> Converted:
    try:
        title, markup = pdf.read(body) if format == "pdf" else zipped.read(body, format)
    except (FetchError, MemoryError):
        raise
    except Exception:  # each library has its own, and they all mean this
        raise FetchError(ErrorCode.UNREADABLE, f"the {format.upper()} file is damaged") from None
    content = nh3.clean(
        markup,
        tags=set(_TAGS.split()),
        attributes={"a": {"href", "title"}, "td": {"colspan", "rowspan"}, "th": {"colspan", "rowspan"}},
        # No place in the text keeps its name, so a link to one would lead nowhere.
        attribute_filter=lambda tag, name, value: None if value.startswith("#") else value,
        link_rel=None,
    )
    if len(content) > _LONGEST_HTML:
        raise FetchError(ErrorCode.UNREADABLE, f"the document has over {_LONGEST_HTML >> 20} MiB of text")
    blocks = turbohtml.parse_fragment(content).iter_elements(("h1", "h2", "h3", "p", "div", "li", "td"))
    first = next((text for block in blocks if (text := " ".join(block.text.split()))), "")
    if _NO_TITLE.fullmatch(title := " ".join(title.split())):
        title = first if 0 < len(first) <= _LONGEST_TITLE else file_name(url) or first[:_LONGEST_TITLE]
    head = f'<meta charset="utf-8"><title>{escape(title[:1000])}</title>'
    html = f"<!doctype html><html><head>{head}</head><body><main>{content}</main></body></html>"
    return Converted(
        html.encode(errors="replace"), has_text=bool(first or nh3.clean(content, tags=set()).strip())
    )
