"""From a page's hrefs to the identities that it links to."""

from collections.abc import Collection
from typing import NamedTuple

from webcrawler.web import urls
from webcrawler.web.document import Document

_CACHED_HREFS = 50_000


class Link(NamedTuple):
    url: str  # as the visit log shows it
    identity: str


class LinkResolver:
    """Resolves hrefs, remembering them by folder: the pages of one folder mostly share their links."""

    def __init__(self, ignore_params: Collection[str] = ()) -> None:
        self._ignore_params = ignore_params
        self._folders: dict[tuple[str, str | None], dict[str, Link]] = {}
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
            self._folders.clear()
            self._cached = 0
        base = document.base.href.partition("#")[0].partition("?")[0]
        known = self._folders.setdefault((base.rpartition("/")[0], document.query_codec), {})
        links = list(map(known.get, hrefs))
        for position, link in enumerate(links):
            if link is None:
                url = document.resolve(hrefs[position])
                links[position] = link = self.link(url)
                # `#top` and `?page=2` mean something else on the folder's other pages.
                if link and url and not url.startswith(base) and len(url) < 300:
                    known[hrefs[position]] = link
                    self._cached += 1
        return links


def with_own_route(link: Link, page_url: str, anchors: Collection[str] = ()) -> Link:
    """In a rendered page, a link to a script's route in that same page is a page of its own."""
    if link.identity != page_url.partition("#")[0]:
        return link
    url = link.url.rpartition("?id=")[0] if urls.route(link.url) in anchors else link.url
    return Link(link.url, link.identity + urls.route(url))
