"""From a page's hrefs to the identities that it links to."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import repeat
from operator import add
from typing import NamedTuple

from webcrawler.web import urls
from webcrawler.web.document import Document

_CACHED_HREFS = 30_000
_LONGEST_CACHED = 300
# The URL parser leaves such a fragment as it is, so the hrefs that differ only in it are resolved once.
_PLAIN_FRAGMENT = re.compile(r"[!#-;=?-_a-~]*")


class ResolvedLink(NamedTuple):
    url: str  # as the visit log shows it
    identity: str


class _KnownLinks(dict[str, ResolvedLink | None]):
    """By href. Only one that is missing takes a step of Python."""

    resolve_new: Callable[[str], ResolvedLink | None]

    def __missing__(self, href: str) -> ResolvedLink | None:
        link = self[href] = self.resolve_new(href)
        return link


class LinkResolver:
    """Resolves hrefs and remembers them, since the pages of a site, and more so of a folder, share links."""

    def __init__(self, ignore_params: Collection[str] = ()) -> None:
        self._ignore_params = ignore_params
        self._known: defaultdict[tuple[str, str | None], _KnownLinks] = defaultdict(_KnownLinks)
        self._cached = 0

    def link(self, url: str | None) -> ResolvedLink | None:
        """The link to a resolved URL, unless that is invalid or not http(s)."""
        if url is None or not urls.is_web(url):
            return None
        return ResolvedLink(
            urls.without_userinfo(url) if "@" in url else url, urls.identity(url, self._ignore_params)
        )

    def resolve(self, document: Document, hrefs: list[str]) -> list[ResolvedLink | None]:
        """The link that each of a document's hrefs makes, or None."""
        return [
            link and (ResolvedLink(link.url + ending, link.identity) if ending else link)
            for link, ending in zip(*self.resolve_apart(document, hrefs), strict=True)
        ]

    def resolve_apart(
        self, document: Document, hrefs: list[str]
    ) -> tuple[list[ResolvedLink | None], Sequence[str]]:
        """The same, but quicker: each link's URL lacks an ending, which the second list has."""
        if not hrefs:
            return [], ()
        if self._cached > _CACHED_HREFS:
            self._known.clear()
            self._cached = 0
        base = document.base.href.partition("#")[0].partition("?")[0]
        on_site = self._known[f"{document.base.protocol}//{document.base.host}", document.query_codec]
        in_folder = self._known[base[: base.rfind("/") + 1], document.query_codec]
        only_here = []

        def resolve_new(href: str) -> ResolvedLink | None:
            if href in on_site:
                return on_site[href]
            url = document.resolve(href)
            link = self.link(url)
            if len(url or href) > _LONGEST_CACHED:
                only_here.append(href)
            elif href.startswith(("/", "http://", "https://")):
                on_site[href] = link
            elif not url or url.startswith(base):  # `#top` and `?page=2` mean something else on other pages
                only_here.append(href)
            return link

        addresses, endings = _cut_at_fragments(hrefs)
        size, in_folder.resolve_new = len(in_folder), resolve_new
        try:
            return list(map(in_folder.__getitem__, addresses)), endings
        finally:
            del in_folder.resolve_new
            for href in only_here:
                del in_folder[href]
            self._cached += len(in_folder) - size


def _cut_at_fragments(hrefs: list[str]) -> tuple[Iterable[str], Sequence[str]]:
    """Each href up to and with its `#`, and the rest. One whose fragment is not plain stays whole."""
    if "#" not in "".join(hrefs):
        return hrefs, [""] * len(hrefs)
    paths, marks, fragments = zip(*map(str.partition, hrefs, repeat("#")), strict=True)
    if _PLAIN_FRAGMENT.fullmatch("".join(fragments)):
        return map(add, paths, marks), fragments
    endings = [each if _PLAIN_FRAGMENT.fullmatch(each) else "" for each in fragments]
    return map(str.removesuffix, hrefs, endings), endings


def with_own_route(link: ResolvedLink, page_url: str, anchors: Collection[str] = ()) -> ResolvedLink:
    """In a rendered page, a link to a script's route in that same page is a page of its own."""
    if link.identity != page_url.partition("#")[0]:
        return link
    url = link.url.rpartition("?id=")[0] if urls.route(link.url) in anchors else link.url
    return ResolvedLink(link.url, link.identity + urls.route(url))
