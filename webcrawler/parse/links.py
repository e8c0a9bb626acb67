"""From a page's hrefs to the identities that it links to."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import repeat
from operator import add
from typing import NamedTuple

from webcrawler.web import urls
from webcrawler.web.document import Document

_CACHED_HREFS = 30_000
_LONGEST_CACHED = 300
# The URL parser leaves such a fragment as it is, so the hrefs that differ only in it are resolved once.
_PLAIN_FRAGMENT = re.compile(r"[!#-;=?-_a-~]*")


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
        return [
            link and (Link(link.url + ending, link.identity) if ending else link)
            for link, ending in zip(*self.resolve_apart(document, hrefs), strict=True)
        ]

    def resolve_apart(self, document: Document, hrefs: list[str]) -> tuple[list[Link | None], Sequence[str]]:
        """The same, but quicker: each link's URL lacks an ending, which the second list has."""
        if not hrefs:
            return [], ()
        if self._cached > _CACHED_HREFS:
            self._known.clear()
            self._cached = 0
        base = document.base.href.partition("#")[0].partition("?")[0]
        on_site = self._known[f"{document.base.protocol}//{document.base.host}", document.query_codec]
        in_folder = self._known[base[: base.rfind("/") + 1], document.query_codec]
        on_page: dict[str, Link] = {}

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

        addresses, endings = _cut_at_fragments(hrefs)
        links = [
            in_folder.get(href) or on_site.get(href) or on_page.get(href) or remember(href)
            for href in addresses
        ]
        return links, endings


def _cut_at_fragments(hrefs: list[str]) -> tuple[Iterable[str], Sequence[str]]:
    """Each href up to and with its `#`, and the rest. One whose fragment is not plain stays whole."""
    paths, marks, fragments = zip(*map(str.partition, hrefs, repeat("#")), strict=True)
    if _PLAIN_FRAGMENT.fullmatch("".join(fragments)):
        return map(add, paths, marks), fragments
    endings = [each if _PLAIN_FRAGMENT.fullmatch(each) else "" for each in fragments]
    return map(str.removesuffix, hrefs, endings), endings


def with_own_route(link: Link, page_url: str, anchors: Collection[str] = ()) -> Link:
    """In a rendered page, a link to a script's route in that same page is a page of its own."""
    if link.identity != page_url.partition("#")[0]:
        return link
    url = link.url.rpartition("?id=")[0] if urls.route(link.url) in anchors else link.url
    return Link(link.url, link.identity + urls.route(url))
