"""The files that a browser loads to show a page: images, scripts, styles, fonts and media.

Finding them and rewriting their addresses are one walk, so that a copy rewrites just what was fetched.
"""

import re
from collections.abc import Callable, Iterable
from functools import partial

import can_ada
import turbohtml
from turbohtml import Element

from webcrawler.web import media, urls
from webcrawler.web.css import Replace, css_addresses, decode_css, rewrite_css
from webcrawler.web.document import Document, has_rel

#: Where scripts keep the address of a picture that loads lazily, and the attribute that they copy it to.
LAZY_ATTRIBUTES = {
    **dict.fromkeys(("data-src", "data-lazy-src", "data-original"), "src"),
    **dict.fromkeys(("data-srcset", "data-lazy-srcset"), "srcset"),
}
_ATTRIBUTES = {
    "audio": ("src",),
    "embed": ("src",),
    "image": ("href", "xlink:href"),
    "img": ("src", "srcset", *LAZY_ATTRIBUTES),
    "input": ("src",),
    "link": ("href", "imagesrcset"),
    "object": ("data",),
    "script": ("src",),
    "source": ("src", "srcset", *LAZY_ATTRIBUTES),
    "track": ("src",),
    "use": ("href", "xlink:href"),
    "video": ("src", "poster", "data-src"),
}
_LOADERS = ", ".join([*_ATTRIBUTES, "style", "[style]", ":is(body, table, tr, td, th)[background]"])
_LOADING_RELS = (
    *("stylesheet", "icon", "apple-touch-icon", "apple-touch-icon-precomposed", "mask-icon"),
    *("manifest", "preload", "modulepreload"),
)
# A candidate's URL runs to white space, so it may hold commas. Those at its end part it from the next.
_CANDIDATE = re.compile(r"([\s,]*)(\S*[^\s,])(,+|(?:\([^)]*\)|[^,])*)", re.ASCII)
_PLACEHOLDER = re.compile(r"\{\{|\$\{")
# A module's imports stand at its start. Further down, the same words are as likely to be an example.
_IMPORT = re.compile(
    r"""(?:[\s;]|//[^\n]*+|/\*(?s:.*?)\*/)*+(?:import|export)\s*+(?:[\w$*{},\s]+?from\s*)?["']([^"'\n]+)["']"""
)


def assets(document: Document) -> list[str]:
    """The distinct http(s) URLs, in page order."""
    written: list[str] = []
    rewrite_assets(document.tree, written.append)
    for module in document.tree.select("script[type=module i]:not([src])"):
        written += _imports(module.text)
    return _resolved(written, document.resolve)


def assets_of_file(url: str, body: bytes, content_type: str) -> list[str]:
    """What a style sheet or a script's module loads in turn."""
    resolve = partial(urls.resolve, base=can_ada.parse(url))
    if media.is_style_sheet(url, content_type):
        return _resolved(css_addresses(decode_css(body, content_type)), resolve)
    return (
        _resolved(_imports(body.decode(errors="replace")), resolve) if media.is_script(content_type) else []
    )


def rewrite_assets(tree: turbohtml.Document, replace: Replace) -> None:
    """Pass each asset's address, as it is written, through `replace`."""

    def replace_file(address: str) -> str | None:
        return replace(address) if _names_a_file(address) else None

    for element in tree.select(_LOADERS):
        own = _ATTRIBUTES.get(element.tag, ()) if _loads(element) else ()
        for attribute in (*own, "style", "background"):
            if (value := element.attr(attribute)) and (
                new := _rewritten(attribute, value, replace_file)
            ) != value:
                element.attrs[attribute] = new
        if element.tag == "style" and (css := rewrite_css(element.text, replace_file)) != element.text:
            element.text = css


def _rewritten(attribute: str, value: str, replace: Replace) -> str:
    if attribute == "style":
        return rewrite_css(value, replace)
    if attribute.endswith("srcset"):
        return _CANDIDATE.sub(lambda each: each[1] + (replace(each[2]) or each[2]) + each[3], value)
    return replace(value) or value


def _loads(element: Element) -> bool:
    if element.tag == "link":
        return any(has_rel(element, rel) for rel in _LOADING_RELS)
    return element.tag != "input" or (element.attr("type") or "").lower() == "image"


def _imports(script: str) -> list[str]:
    found, position = [], 0
    while statement := _IMPORT.match(script, position):
        found.append(statement[1])
        position = statement.end()
    # A bare name, such as `react`, is no address.
    return [each for each in found if each.startswith(("./", "../", "/", "http://", "https://"))]


def _resolved(written: Iterable[str], resolve: Callable[[str], str | None]) -> list[str]:
    resolved = (resolve(address) for address in dict.fromkeys(written) if _names_a_file(address))
    return list(dict.fromkeys(url for url in resolved if url and urls.is_web(url)))


def _names_a_file(address: str) -> bool:
    """Not the page itself, nor data in place, nor a blank that a script fills in."""
    if address.startswith("data:"):
        return False
    return bool(address.partition("#")[0].strip()) and not _PLACEHOLDER.search(address)


def is_cloudflare_link(url: str) -> bool:
    """Cloudflare puts these into pages, and its scripts rewrite them before anyone can click."""
    return url.split("/", 4)[3:4] == ["cdn-cgi"]
