"""Telling `#/guide?id=install`, a place in `#/guide`, from `#/item?id=7`, a page of its own."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple
from urllib.parse import unquote

from webcrawler.browser.errors import RenderError
from webcrawler.browser.snapshots import Snapshot
from webcrawler.web import urls

_MOST_REMEMBERED = 20_000


class _View(NamedTuple):
    text: int | None  # its hash, or None for a route that shows nothing
    headings: frozenset[str] = frozenset()

    @classmethod
    def of(cls, snapshot: Snapshot) -> "_View":
        return cls(None if snapshot.redirect else hash(snapshot.text), frozenset(snapshot.headings))


class RouteAnchors:
    def __init__(self) -> None:
        self._views: dict[str, _View] = {}

    async def find(
        self, url: str, snapshot: Snapshot, show: Callable[[str], Awaitable[Snapshot]]
    ) -> set[str]:
        """The routes among a page's links that show the same text as they do without their `?id=`."""
        document = url.partition("#")[0]
        own_links = [link for link in snapshot.id_links if link.startswith(f"{document}#")]
        if len(self._views) > _MOST_REMEMBERED:
            self._views.clear()
        if own_links:
            self._views[url] = _View.of(snapshot)

        anchors: set[str] = set()
        take_an_id: set[str] = set()
        for link in own_links:
            plain, _, place = link.rpartition("?id=")
            if plain in take_an_id:
                continue
            view = await self._view(document + urls.route(plain), show)
            if unquote(place) in view.headings or (
                view.text is not None and view.text == (await self._view(link, show)).text
            ):
                anchors.add(urls.route(link))
            else:
                take_an_id.add(plain)  # or a list of a thousand items would have each rendered twice
        return anchors

    async def _view(self, url: str, show: Callable[[str], Awaitable[Snapshot]]) -> _View:
        if not (view := self._views.get(url)):
            try:
                view = _View.of(await show(url))
            except RenderError:
                view = _View(None)
            self._views[url] = view
        return view
