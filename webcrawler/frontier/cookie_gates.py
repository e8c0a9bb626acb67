"""Getting through cookie gates: redirects that set a cookie and lead back to where they began."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from webcrawler.frontier.cookies import CookieJars
from webcrawler.frontier.seen import SeenUrls
from webcrawler.items import Page
from webcrawler.store.records import Ticket

_MOST_PASSES = 3
_PERMANENT = (301, 308)
# Beyond this many held pages, targets go to the head of the queue: an interruption would repeat held pages.
_FEW = 16


class _Held(NamedTuple):
    page: Page
    ticket: Ticket
    location: str  # the target as it was written, tracking parameters and all


class CookieGates:
    """Holds back a page that redirects for now, until it is clear whether the redirects come back to it."""

    def __init__(
        self,
        seen: SeenUrls,
        jars: CookieJars,
        offer_target: Callable[[str, Ticket, bool], bool],
        requeue: Callable[[Ticket], None],
    ) -> None:
        self._seen, self._jars, self._offer_target, self._requeue = seen, jars, offer_target, requeue
        self._held: defaultdict[str, list[_Held]] = defaultdict(list)  # by the URL whose answer they wait for
        self._cookie_setters: set[str] = set()

    def settle(self, page: Page, ticket: Ticket, location: str) -> list[Page]:
        """The pages that are final now that `page` is in. Those behind a gate are queued again."""
        if not location and not self._held:
            return [page]
        chain = [*self._held.pop(page.url, ()), _Held(page, ticket, location)]
        if not (location and (target := page.redirect)):
            return [held.page for held in chain]
        if self._leads_back(chain, target):
            return list(self._come_back(chain, target))
        is_crowded = len(self._held) >= _FEW
        # Few gates open with a permanent redirect, and many sites have thousands: those keep their turn.
        may_be_gate = len(chain) > 1 or page.status not in _PERMANENT or not is_crowded
        # In a long list of starts that redirect, the first real page would else come after them all.
        is_queued = self._offer_target(target, ticket, (may_be_gate or ticket.is_start) and is_crowded)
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
            and self._seen.is_taken(target)
            and self._jars.have_changed(first.page.url, first.ticket.cookies)
        )

    def _come_back(self, chain: list[_Held], target: str) -> Iterator[Page]:
        on_the_way = {held.page.redirect for held in chain if held.page.redirect} - {target}
        location = chain[-1].location.partition("#")[0]
        for page, ticket, _ in chain:
            may_pass = page.url not in on_the_way and ticket.hops < _MOST_PASSES
            if may_pass and self._jars.have_changed(page.url, ticket.cookies):
                self._cookie_setters |= on_the_way
            elif may_pass and page.url == target and location != (ticket.exact_url or page.url):
                ticket.exact_url = location  # the site insists on a parameter that is no part of the identity
            else:
                yield page
                continue
            ticket.hops += 1
            self._requeue(ticket)

    def withdraw(self, url: str) -> list[Ticket]:
        """The tickets of the pages that redirected to `url`, which are not to be stored after all."""
        return [held.ticket for held in self._held.pop(url, ())]

    def release(self) -> list[Page]:
        """The pages whose targets will not be fetched after all."""
        held, self._held = self._held, defaultdict(list)
        return [each.page for chain in held.values() for each in chain]
