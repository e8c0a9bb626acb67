"""Making a stored page or style sheet work from its file in a mirror."""

import posixpath
from collections.abc import Collection, Mapping
from functools import lru_cache, partial
from html import escape
from urllib.parse import quote

import can_ada
import turbohtml
from turbohtml import Element

from webcrawler.store.contents import StoredPage
from webcrawler.web import directives, urls
from webcrawler.web.assets import LAZY_ATTRIBUTES, rewrite_assets
from webcrawler.web.css import Replace, decode_css, rewrite_css
from webcrawler.web.document import Document, parse

_ADDRESSES = {"a": "href", "area": "href", "link": "href", "frame": "src", "iframe": "src", "form": "action"}
# They describe the file as it was served, or forbid what is loaded from a disk.
_OUTDATED = (
    "meta[charset], meta[http-equiv=content-type i], meta[http-equiv=content-security-policy i], "
    "link[rel~=preconnect i], link[rel~=dns-prefetch i], link[rel~=prefetch i]"
)
_CODE = "script:not([type*=json i]), link[rel~=modulepreload i], link[as=script i]"


class Rewriter:
    """`paths` has each URL's own file, and `targets` the URL that a redirect ends at."""

    def __init__(
        self,
        paths: Mapping[str, str],
        targets: Mapping[str, str],
        rendered: Collection[str],
        ignore_params: Collection[str],
    ) -> None:
        self._paths, self._targets = paths, targets
        self._rendered, self._ignore_params = rendered, ignore_params

    def address(self, url: str | None, folder: str) -> str | None:
        """How a file in `folder` names a URL: by its file, or in full where it has none."""
        if url is None or not urls.is_web(url):
            return None
        page = urls.identity(url, self._ignore_params)
        _, hash_mark, fragment = url.partition("#")
        if (route := urls.route(url)) and page + route in self._paths:
            page, hash_mark, fragment = page + route, "", ""
        if not (path := self._paths.get(self._targets.get(page, page))):
            return urls.without_userinfo(url)
        return _relative(path, folder) + hash_mark + fragment

    def page(self, stored: StoredPage) -> bytes:
        document, folder = Document(*stored), posixpath.dirname(self._paths[stored.url])
        # The page's scripts need the templates that a Document leaves out.
        tree = parse(stored.body, stored.content_type) if document.has_templates else document.tree
        has_base = document.base.href != stored.url
        known: dict[str, str | None] = {}

        def replace(href: str) -> str | None:
            address, hash_mark, fragment = href.partition("#")
            if fragment.startswith(("/", "!")):
                return self.address(document.resolve(href), folder)
            if hash_mark and not address and not has_base:
                return None
            if address not in known:  # most of a page's links differ only in their fragment
                known[address] = self.address(document.resolve(address), folder)
            return (new := known[address]) and new + hash_mark + fragment

        tree.remove(_OUTDATED)
        if stored.url in self._rendered:  # they would build the page again, without its server
            tree.remove(_CODE)
        links = [
            (element, name, href)
            for element in tree.iter_elements(tuple(_ADDRESSES))
            if (href := element.attr(name := _ADDRESSES[element.tag]))
            or (href := element.attr(name := "xlink:href"))
        ]
        rewrite_assets(tree, replace)
        for element, name, href in links:
            if (new := replace(href)) and new != href:
                element.attrs[name] = new
        _adapt_to_disk(tree, replace)
        return tree.encode()

    def style_sheet(self, url: str, body: bytes, content_type: str) -> bytes:
        resolve, folder = partial(urls.resolve, base=can_ada.parse(url)), posixpath.dirname(self._paths[url])
        css = rewrite_css(
            decode_css(body, content_type),
            lambda href: self.address(resolve(href), folder) if href[:1] not in ("", "#") else None,
        )
        return css.encode() if css.isascii() else f'@charset "utf-8";{css}'.encode(errors="replace")


def forwarding_page(address: str) -> bytes:
    link = escape(address)
    return (
        f'<!doctype html><meta charset="utf-8"><meta http-equiv="refresh" content="0; url={link}">'
        f'<title>Moved</title><p>This page is at <a href="{link}">{link}</a>.</p>\n'
    ).encode()


def _adapt_to_disk(tree: turbohtml.Document, replace: Replace) -> None:
    # A file has no origin, so it fails every check between origins. Nor is a rewritten one's hash the same.
    for element in tree.select("[integrity], [crossorigin]"):
        element.attrs.pop("integrity", None)
        element.attrs.pop("crossorigin", None)
    for base in tree.select("base[href]"):
        del base.attrs["href"]
    for lazy, eager in LAZY_ATTRIBUTES.items():
        for picture in tree.select(f":is(img, source)[{lazy}]:not([{lazy}=''])"):
            picture.attrs[eager] = picture.attr(lazy)
    for meta in tree.select("meta[http-equiv=refresh i]"):
        if (refresh := directives.parse_refresh(meta.attr("content") or "")) and refresh.href:
            meta.attrs["content"] = f"{refresh.seconds:.0f}; url={replace(refresh.href) or refresh.href}"
    if head := tree.find("head"):
        head.insert(0, Element("meta", {"charset": "utf-8"}))


@lru_cache(maxsize=50_000)
def _relative(path: str, folder: str) -> str:
    return quote(posixpath.relpath(f"/{path}", f"/{folder}"), safe="/@=+")
