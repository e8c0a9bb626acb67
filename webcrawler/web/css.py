"""The files that a style sheet loads: `url()`, `image-set()` and `@import`."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from webcrawler.web import media

#: Given an address as it is written, returns another, or None to leave it.
Replace = Callable[[str], str | None]

_MAY_LOAD = re.compile(r"url\(|@import|image-set\(", re.IGNORECASE)
_CHARSET_RULE = re.compile(r'\A@charset "[^"]*";')
_TAKE_STRINGS = frozenset({"url", "image-set", "-webkit-image-set"})


def decode_css(body: bytes, content_type: str) -> str:
    """Without its `@charset`, which no longer holds for the text."""
    from tinycss2.bytes import decode_stylesheet_bytes

    text, _ = decode_stylesheet_bytes(body, media.parse_content_type(content_type)[1])
    return _CHARSET_RULE.sub("", text)


def css_addresses(css: str) -> list[str]:
    """As they are written, in order. `css` is a style sheet or a `style` attribute."""
    return [address for address, _ in css_addresses_with_lines(css)]


def css_addresses_with_lines(css: str) -> Iterator[tuple[str, int]]:
    with suppress(RecursionError):  # brackets nested without end
        for token in _addresses(_tokens(css)):
            yield token.value, token.source_line


def rewrite_css(css: str, replace: Replace) -> str:
    if not (tokens := _tokens(css)):
        return css
    import tinycss2
    from tinycss2.serializer import serialize_string_value

    is_changed = False
    with suppress(RecursionError):  # brackets nested without end
        for token in _addresses(tokens):
            if (address := replace(token.value)) is not None:
                # Within a `style` element, a `<` could end it.
                quoted = '"' + serialize_string_value(address).replace("<", "\\3c ") + '"'
                token.value, is_changed = address, True
                token.representation = f"url({quoted})" if token.type == "url" else quoted
        if is_changed:
            return str(tinycss2.serialize(tokens))
    return css


def _tokens(css: str) -> list[Any]:
    """Empty where it cannot load anything."""
    if not _MAY_LOAD.search(css):
        return []
    import tinycss2  # most crawls read no CSS

    return list(tinycss2.parse_component_value_list(css))


def _addresses(tokens: list[Any], *, takes_strings: bool = False) -> Iterator[Any]:
    rule = ""  # the at-rule whose prelude this is
    for token in tokens:
        if token.type == "at-keyword":
            rule = token.lower_value
        elif token.type == "{} block":
            rule = ""
            yield from _addresses(token.content)
        elif token == ";":
            rule = ""
        elif rule not in ("", "import"):  # in `@namespace` and `@supports`, a URL loads nothing
            continue
        elif token.type == "url" or (token.type == "string" and (takes_strings or rule)):
            yield token
        elif token.type == "function":
            yield from _addresses(token.arguments, takes_strings=token.lower_name in _TAKE_STRINGS)
