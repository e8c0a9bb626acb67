"""From a page's hrefs to the identities that it links to."""

import re
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from webcrawler.web import urls
from webcrawler.web.document import Document

_CACHED_HREFS = 30_000
_LONGEST_CACHED = 300
# The URL parser leaves such a fragment as it is, so the hrefs that differ only in it are resolved once.
_PLAIN_FRAGMENT = re.compile(r"[!#-;=?-_a-~]+")


class Link(NamedTuple):
    url: str  # as the visit log shows it
    identity: str


class LinkResolver:
    """Resolves hrefs and remembers them, since the pages of a site, and more so of a folder, share links."""

    def __init__(self, ignore_params: Collection[str] = ()) -> None:
        self._ignore_params = ignore_params
        self._known: defaultdict[tuple[str, str | None], dict[str, Link]] = defaultdict(dict)
        self._cached = 0

    def link(self, url: str | None) -> Link | None:
        """The link to a resolved URL, unless that is invalid or not http(s)."""
        if url is None or not urls.is_web(url):
            return None
        return Link(
            urls.without_userinfo(url) if "@" in url else url, urls.identity(url, self._ignore_params)
        )

    def resolve(self, document: Document, hrefs: list[str]) -> list[Link | None]:
        """The link that each of a document's hrefs makes, or None."""
        if self._cached > _CACHED_HREFS:
            self._known.clear()
            self._cached = 0
        base = document.base.href.partition("#")[0].partition("?")[0]
        on_site = self._known[f"{document.base.protocol}//{document.base.host}", document.query_codec]
        in_folder = self._known[base[: base.rfind("/") + 1], document.query_codec]
        on_page: dict[str, Link] = {}

        def resolve_new(href: str) -> Link | None:
            address, hash_mark, fragment = href.partition("#")
            if not (fragment and _PLAIN_FRAGMENT.fullmatch(fragment)):
                return remember(href)
            address += hash_mark
            link = on_page.get(address) or in_folder.get(address) or on_site.get(address) or remember(address)
            return link and Link(link.url + fragment, link.identity)

        def remember(href: str) -> Link | None:
            url = document.resolve(href)
            link = self.link(url)
            if url and link and len(url) < _LONGEST_CACHED:
                if href.startswith(("/", "http://", "https://")):
                    on_site[href] = link
                else:  # `#top` and `?page=2` mean something else on the folder's other pages
                    (on_page if url.startswith(base) else in_folder)[href] = link
                self._cached += 1
            return link

        return [in_folder.get(href) or on_site.get(href) or resolve_new(href) for href in hrefs]


def with_own_route(link: Link, page_url: str, anchors: Collection[str] = ()) -> Link:
    """In a rendered page, a link to a script's route in that same page is a page of its own."""
    if link.identity != page_url.partition("#")[0]:
        return link
    url = link.url.rpartition("?id=")[0] if urls.route(link.url) in anchors else link.url
    return Link(link.url, link.identity + urls.route(url))
