"""What kind of thing a response is, as a browser decides it (WHATWG Fetch and MIME Sniffing)."""

import re
from functools import lru_cache

HTML_TYPES = frozenset({"text/html", "application/xhtml+xml"})
READABLE_TYPES = HTML_TYPES | {"text/plain"}

_TYPE = re.compile(r"""\s*([\w!#$%&'*+.^`|~-]+/[\w!#$%&'*+.^`|~-]+)""", re.ASCII)
_CHARSET = re.compile(r"""[;\s]charset\s*=\s*["']?([\w.:-]+)""", re.ASCII | re.IGNORECASE)
_LIST_ITEM = re.compile(r'(?:"[^"]*"|[^,])+')
_UNKNOWN_TYPES = frozenset({"unknown/unknown", "application/unknown", "*/*"})
_HTML_START = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?"
    rb"<(?:!--|(?:!doctype\s+html|html|head|script|iframe|h1|div|font|table|a|style|title|b|body|br|p)[\s>])",
    re.IGNORECASE,
)
_BINARY = re.compile(rb"\A(?:%PDF-|%!PS-Adobe-)|[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")
_SNIFFED_BYTES = 1445


@lru_cache(maxsize=256)
def parse_content_type(header: str) -> tuple[str | None, str | None]:
    """The media type and charset that a Content-Type declares. Of several in a list, the last wins."""
    media_type = charset = None
    for item in _LIST_ITEM.findall(header):
        if (match := _TYPE.match(item)) and (name := match[1].lower()) not in _UNKNOWN_TYPES:
            if name != media_type:
                media_type, charset = name, None
            if declared := _CHARSET.search(item):
                charset = declared[1]
    return media_type, charset


def media_type(content_type: str, body: bytes) -> str | None:
    """The declared media type, else the one that the body's first bytes show; None for an empty body."""
    declared, _ = parse_content_type(content_type)
    if declared or not body:
        return declared
    start = body[:_SNIFFED_BYTES]
    if _HTML_START.match(start):
        return "text/html"
    if start.startswith((b"\xfe\xff", b"\xff\xfe")) or not _BINARY.search(start):
        return "text/plain"
    return "application/octet-stream"


def is_style_sheet(url: str, content_type: str) -> bool:
    declared, _ = parse_content_type(content_type)
    is_unsaid = declared in (None, "text/plain", "application/octet-stream")
    return declared == "text/css" or (is_unsaid and url.partition("?")[0].endswith(".css"))


def is_script(content_type: str) -> bool:
    return "javascript" in content_type
