"""The idle step that has the URLs skipped as traps reviewed, and queues those that are cleared."""

from collections.abc import Awaitable, Callable

from webcrawler.frontier.frontier import Frontier
from webcrawler.frontier.probing import probe
from webcrawler.frontier.seen import UNSEEN
from webcrawler.frontier.traps import Answer, Cut, Traps, review
from webcrawler.records import Fetched, Parsed
from webcrawler.store.records import Reason, Ticket
from webcrawler.store.writer import Writer


class CutUrls:
    """`parse` must give the page's fingerprint, and say whether it is a shell."""

    def __init__(
        self, frontier: Frontier, store: Writer, traps: Traps, parse: Callable[[Fetched], Awaitable[Parsed]]
    ) -> None:
        self._frontier, self._store, self._traps, self._parse = frontier, store, traps, parse

    async def review(self) -> None:
        frontier, store, traps = self._frontier, self._store, self._traps
        # A parameter's verdict may leave a URL to be judged by its next parameter, or by its series.
        while frontier.takes_new_links:
            store.commit()
            cuts = [
                Cut(each.url, each.parent, each.mark)
                for each in store.frontier.skipped_for(Reason.TRAP)
                if each.parent
            ]
            if not cuts:
                return
            known_before, queued_before = traps.state.model_copy(deep=True), store.frontier.queued_ever
            names = await review(traps, cuts, self._probe, self._is_seen)
            store.progress.redundant_parameters = sorted(names.union(store.progress.redundant_parameters))
            store.traps = traps.save()
            frontier.offer_again(Reason.TRAP, self._is_cleared)
            if store.frontier.queued_ever > queued_before or traps.state == known_before:
                return

    def _is_cleared(self, ticket: Ticket) -> bool:
        if self._traps.cuts(ticket.url, ticket.mark):
            self._frontier.offer_plain_form(ticket)
            return False
        return True

    def _is_seen(self, url: str) -> bool:
        url_id = self._frontier.seen.find(url)
        return url_id is not None and self._frontier.seen[url_id] != UNSEEN

    async def _probe(self, url: str) -> Answer | None:
        if (fetched := await probe(self._frontier, url)) is None:
            self._frontier.check_for_outage()  # which leaves the question to a resumed crawl
            return None
        parsed = await self._parse(fetched)
        # What a script would show is not known, and a probe is not worth a browser.
        if parsed.is_shell or parsed.error_code:
            return None
        return Answer(fetched.url, fetched.status, parsed.page.links, parsed.fingerprint)
