"""What a page's scripts built: as a Scrapy response, and compared with the page's other routes."""

from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from scrapy.http import HtmlResponse, Response

from webcrawler.web import media, urls

_MOST_REMEMBERED = 20_000


class Snapshot(NamedTuple):
    html: bytes = b""  # UTF-8, with open shadow roots as `<template shadowrootmode>`
    text: int | None = None  # a hash of the text that it shows
    headings: Sequence[str] = ()  # their ids
    id_links: Sequence[str] = ()  # links to a route of its own that ends in `?id=...`
    redirect: str | None = None

    def as_response(self, served: Response, url: str) -> Response:
        """A script's navigation is told as a refresh, which the crawl knows for a redirect."""
        headers = served.headers.copy()
        headers.pop("Content-Length", None)
        kind, _ = media.parse_content_type((headers.get("Content-Type") or b"").decode("latin-1"))
        headers["Content-Type"] = f"{kind if kind in media.HTML_TYPES else 'text/html'}; charset=utf-8"
        if self.redirect:
            headers["Refresh"] = f"0; url={self.redirect}"
        flags = [*served.flags, "playwright", "rendered"]
        return HtmlResponse(url, served.status, headers, self.html, flags, encoding="utf-8")


class RouteAnchors:
    """Tells `#/guide?id=install`, a place in `#/guide`, from `#/item?id=7`, a page of its own."""

    def __init__(self) -> None:
        self._seen: dict[str, Snapshot] = {}

    async def find(self, url: str, page: Snapshot, show: Callable[[str], Awaitable[Snapshot]]) -> set[str]:
        """The routes among a page's links that are a place in the same route without its `?id=`."""

        async def view(link: str) -> Snapshot:
            if not (seen := self._seen.get(link)):
                snapshot = page if link == url else await show(link)
                seen = self._seen[link] = Snapshot(text=snapshot.text, headings=snapshot.headings)
            return seen

        if len(self._seen) > _MOST_REMEMBERED:
            self._seen.clear()
        anchors: set[str] = set()
        take_an_id: set[str] = set()
        for link in page.id_links:
            plain, _, place = link.rpartition("?id=")
            if plain in take_an_id:
                continue
            whole = await view(url.partition("#")[0] + urls.route(plain))
            if unquote(place) in whole.headings or (whole.text and whole.text == (await view(link)).text):
                anchors.add(urls.route(link))
            else:
                take_an_id.add(plain)  # or a list of a thousand items would have each rendered twice
        return anchors
