"""The idle step that has the URLs skipped as traps reviewed, and queues those that are cleared."""

from collections.abc import Awaitable, Callable

from webcrawler.frontier.frontier import Frontier
from webcrawler.frontier.probing import probe
from webcrawler.frontier.seen import UNSEEN
from webcrawler.frontier.traps import Cut, ProbeResult, Review, Traps
from webcrawler.records import Fetched, Parsed
from webcrawler.store.records import Reason
from webcrawler.store.writer import Writer


def skip_suspects_as(reason: Reason, frontier: Frontier, store: Writer) -> None:
    """For a crawl that ends before the review: what was only set aside is not to be called a trap."""
    if traps := frontier.admission.traps:
        store.commit()
        for ticket in store.frontier.skipped_for(Reason.TRAP):
            if not traps.is_proven(Cut(ticket.url, ticket.parent or "", ticket.mark)):
                frontier.skip(ticket, reason)


class CutUrls:
    """`parse` must give the page's fingerprint, and say whether it is a shell."""

    def __init__(
        self, frontier: Frontier, store: Writer, traps: Traps, parse: Callable[[Fetched], Awaitable[Parsed]]
    ) -> None:
        self._frontier, self._store, self._traps, self._parse = frontier, store, traps, parse
        self._review = Review(traps, self._probe, self._is_seen)

    async def review(self) -> None:
        frontier, store, progress = self._frontier, self._store, self._store.progress
        queued_before = store.frontier.queued_ever
        while frontier.takes_new_links and store.frontier.queued_ever == queued_before:
            store.commit()
            skipped = store.frontier.skipped_for(Reason.TRAP)
            again = await self._review.run(
                Cut(each.url, each.parent, each.mark) for each in skipped if each.parent
            )
            if not again:
                return
            progress.redundant_parameters = sorted(
                self._review.redundant_parameters.union(progress.redundant_parameters)
            )
            store.traps = self._traps.save()
            self._offer(again)

    def _offer(self, urls: set[str]) -> None:
        """One that is still cut brings its plain form into the queue."""
        self._frontier.offer_again(Reason.TRAP, lambda ticket: ticket.url in urls)

    def _is_seen(self, url: str) -> bool:
        url_id = self._frontier.seen.find(url)
        return url_id is not None and self._frontier.seen[url_id] != UNSEEN

    async def _probe(self, url: str) -> ProbeResult | None:
        if (fetched := await probe(self._frontier, url)) is None:
            self._frontier.check_for_outage()  # which leaves the question to a resumed crawl
            return None
        parsed = await self._parse(fetched)
        # What a script would show is not known, and a probe is not worth a browser.
        if parsed.is_shell or parsed.error_code:
            return None
        return ProbeResult(fetched.url, fetched.status, parsed.page.links, parsed.fingerprint)
