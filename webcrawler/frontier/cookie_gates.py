"""Getting through cookie gates: redirects that set a cookie and lead back to where they began."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from scrapy import Request
from scrapy.crawler import Crawler

from webcrawler import meta
from webcrawler.download.cookies import CookiesMiddleware
from webcrawler.frontier.gate import Gate
from webcrawler.items import Page

_PASSES = "webcrawler_gate_passes"
_MOST_PASSES = 3
_PERMANENT = (301, 308)
# Beyond this many held pages, targets go to the head of the queue: an interruption would repeat held pages.
_FEW = 16


class _Held(NamedTuple):
    page: Page
    request: Request


class CookieGates:
    """Holds back a page that redirects for now, until it is clear whether the redirects come back to it."""

    def __init__(self, crawler: Crawler, gate: Gate) -> None:
        self._crawler = crawler
        self._gate = gate
        self._held: defaultdict[str, list[_Held]] = defaultdict(list)  # by the URL whose answer they wait for
        self._cookie_setters: set[str] = set()

    def settle(self, page: Page, request: Request) -> list[Page | Request]:
        """The pages that are final now that `page` is in, and requests for those to be asked again."""
        if not page.redirect and not self._held:
            return [page]
        chain = [*self._held.pop(page.url, ()), _Held(page, request)]
        if not (target := page.redirect):
            return [held.page for held in chain]
        if self._leads_back(chain, target):
            return list(self._come_back(chain, target))
        is_crowded = len(self._held) >= _FEW
        # Few gates open with a permanent redirect, and many sites have thousands: those keep their turn.
        may_be_gate = len(chain) > 1 or page.status not in _PERMANENT or not is_crowded
        is_queued = self._gate.admit_redirect(
            target, request.meta[meta.TICKET], first=may_be_gate and is_crowded
        )
        if may_be_gate and (is_queued or target in self._held):
            self._held[target] += chain
            return []
        return [held.page for held in chain]

    def _leads_back(self, chain: list[_Held], target: str) -> bool:
        if target in self._cookie_setters or any(held.page.url == target for held in chain):
            return True
        # A gate that many pages share leads back to just one of them, whose answer may still be on its way.
        first = chain[0]
        return (
            len(chain) > 1
            and first.page.status not in _PERMANENT
            and self._gate.seen.is_taken(target)
            and self._has_new_cookies(first.request)
        )

    def _come_back(self, chain: list[_Held], target: str) -> Iterator[Page | Request]:
        on_the_way = {held.page.redirect for held in chain if held.page.redirect} - {target}
        for page, request in chain:
            passes = request.meta.get(_PASSES, 0)
            if page.url not in on_the_way and passes < _MOST_PASSES and self._has_new_cookies(request):
                self._cookie_setters |= on_the_way
                yield request.replace(meta=request.meta | {_PASSES: passes + 1})
            else:
                yield page

    def _has_new_cookies(self, request: Request) -> bool:
        cookies = self._crawler.get_downloader_middleware(CookiesMiddleware)
        return cookies is not None and cookies.header_for(request) != request.meta.get(meta.COOKIES_SENT, b"")

    def release(self) -> list[Page]:
        """The pages whose targets will not be fetched after all."""
        held, self._held = self._held, defaultdict(list)
        return [each.page for chain in held.values() for each in chain]
