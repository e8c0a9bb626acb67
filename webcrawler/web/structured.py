"""What a page says of itself for programs: JSON-LD, microdata and OpenGraph."""

import re
from typing import Any

import orjson

from webcrawler.web.document import Document

# The protocol's own prefixes, and those that sites use beside them in the same way.
_OPENGRAPH = re.compile(r"(?:og|article|book|profile|music|video|product|payment|fb|twitter):", re.IGNORECASE)
# Templates hide a script in a comment or in CDATA, and end it with a semicolon.
_WRAPPING = re.compile(r"\A(?:\s|<!--|//|/\*|\*/|<!\[CDATA\[)+")
_CLOSING_WRAPPING = re.compile(r"(?:\s|>--|//|/\*|\*/|>\]\]|;)*")  # as read from the end
# They also leave line breaks in strings, where JSON forbids them.
_CONTROLS_AS_SPACES = dict.fromkeys(range(0x20), " ")


def structured_data(document: Document) -> dict[str, Any]:
    """`errors` says what could not be read."""
    errors: list[str] = []
    json_ld = _json_ld(document, errors)
    try:
        microdata = [orjson.loads(item.json()) for item in document.tree.microdata(document.base.href)]
        orjson.dumps([microdata])
    except (RecursionError, orjson.JSONDecodeError, orjson.JSONEncodeError):
        microdata = []
        errors.append("the microdata is nested too deeply")
    return {"json_ld": json_ld, "microdata": microdata, "opengraph": _opengraph(document), "errors": errors}


def _json_ld(document: Document, errors: list[str]) -> list[Any]:
    items = []
    for number, script in enumerate(document.tree.select("script[type*='application/ld+json' i]"), 1):
        text = _WRAPPING.sub("", script.text).translate(_CONTROLS_AS_SPACES)
        closing = _CLOSING_WRAPPING.match(text[::-1])
        if text := text[: len(text) - (closing.end() if closing else 0)]:
            try:
                value = orjson.loads(text)
                orjson.dumps([[value]])  # it reads deeper than it writes
            except (orjson.JSONDecodeError, orjson.JSONEncodeError) as error:
                errors.append(f"JSON-LD script {number} is not valid JSON: {error}")
            else:
                items += value if isinstance(value, list) else [value]
    return items


def _opengraph(document: Document) -> dict[str, list[str]]:
    """A property may repeat, as `og:image` does. turbohtml's own reader keeps one value of each."""
    properties: dict[str, list[str]] = {}
    for meta in document.tree.select("meta[content]"):
        names = f"{meta.attr('property') or ''} {meta.attr('name') or ''}".lower().split()
        for name in dict.fromkeys(filter(_OPENGRAPH.match, names)):
            properties.setdefault(name, []).append(meta.attr("content") or "")
    return properties
