"""`-a check=`: testing assets and other sites' links without making pages of them."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import replace
from typing import TypeVar

from webcrawler.errors import ErrorCode, FetchError
from webcrawler.frontier.dispatcher import RefusedError, next_hop
from webcrawler.frontier.frontier import Frontier
from webcrawler.records import Fetched
from webcrawler.store import bodies
from webcrawler.store.checks import LinkResult
from webcrawler.store.records import Kind, Reason, Ticket
from webcrawler.store.writer import Writer
from webcrawler.web import media, urls
from webcrawler.web.addresses import is_private
from webcrawler.web.assets import is_cloudflare_link
from webcrawler.web.heads import content_type, join_head
from webcrawler.web.not_found import is_probe

T = TypeVar("T")

_AT_ONCE_ON_ANOTHER_SITE = 4
# Each costs two whole timeouts, so a host that never answers is not asked for all its URLs.
_MOST_TIMEOUTS_IN_A_ROW = 4
_MOST_INTRANET_HOSTS = 1000
_LARGEST_BODY = 4_000_000
_NOT_SENT = {ErrorCode.PRIVATE: Reason.PRIVATE, ErrorCode.SKIPPED: Reason.DENIED}


class LinkChecker:
    """Works through the queue of checks: many hosts side by side, and a few requests to each."""

    def __init__(self, frontier: Frontier, store: Writer) -> None:
        self._frontier, self._seen, self._is_own = frontier, frontier.seen, frontier.admission.is_own
        self._store, self._checks = store, store.checks
        self._in_hand: set[int] = set()  # the url ids being tested, so that no two checks ask for the same
        self._bodies_wanted: set[int] = set()

    def want(self, url: str, source_id: int | None, *, with_body: bool = False) -> None:
        """Queue a URL, unless it is a page. After an interruption, those that were answered stay so.

        `with_body` keeps the HTML at the end of its redirects, for the audit to read.
        """
        if self._seen.is_taken(url) or is_cloudflare_link(url):
            return
        url_id = self._seen.number(url)
        self._checks.want(url_id, urls.origin(url), source_id)
        if self._is_off_limits(url):
            self._checks.record(url_id, LinkResult(skipped=Reason.OFFSITE))
        elif with_body:
            self._bodies_wanted.add(url_id)

    def _is_off_limits(self, url: str) -> bool:
        return not (self._frontier.settings.checks_other_sites or self._is_own(url))

    def count_waiting(self) -> int:
        self._store.commit()
        if self._store.failure:
            raise self._store.failure
        return self._checks.count_waiting()

    async def check_all(self) -> None:
        while self.count_waiting() and not self._store.progress.stopped:
            await self._share_out(self._checks.waiting_origins(), self._check_host, is_own=True)

    async def _share_out(
        self, jobs: Iterator[T], do: Callable[[T], Awaitable[None]], *, is_own: bool
    ) -> None:
        async def work() -> None:
            while not self._store.progress.stopped and (job := next(jobs, None)):
                await do(job)

        workers = self._frontier.settings.concurrency if is_own else _AT_ONCE_ON_ANOTHER_SITE
        await asyncio.gather(*(work() for _ in range(workers)))

    async def _check_host(self, origin: str) -> None:
        timeouts = 0

        async def check(ticket: Ticket) -> None:
            nonlocal timeouts
            if timeouts < _MOST_TIMEOUTS_IN_A_ROW:
                timed_out = await self._check(ticket)
                timeouts = timeouts + 1 if timed_out else 0
            elif not self._checks.is_done(ticket.id):
                self._checks.record(ticket.id, LinkResult(skipped="unresponsive"))

        await self._share_out(self._checks.waiting(origin), check, is_own=self._is_own(f"{origin}/"))

    async def _check(self, ticket: Ticket) -> bool:
        """Test one URL. True if it timed out."""
        claims: set[int] = set()
        if self._is_page(ticket):
            self._checks.forget(ticket.id)
        for attempt in self._tries(ticket):
            steps, is_settled = await self._walk(attempt, claims)
            if is_settled:
                break
        # All at once, so that an interruption leaves no half of a redirect chain.
        for url_id, check in steps.items():
            self._checks.record(url_id, check)
        self._in_hand -= claims
        return any(check.error_code == ErrorCode.TIMEOUT for check in steps.values())

    def _tries(self, ticket: Ticket) -> list[Ticket]:
        """By HEAD, and again by GET where that fails."""
        ticket = replace(ticket, kind=Kind.CHECK, body_prefix=0)
        if ticket.id in self._bodies_wanted:
            return [replace(ticket, body_prefix=_LARGEST_BODY)]
        return [replace(ticket, method="HEAD"), ticket]

    def _is_page(self, ticket: Ticket) -> bool:
        return self._seen.is_taken(ticket.url)

    async def _answered(self, ticket: Ticket, fetched: Fetched, check: LinkResult) -> LinkResult:
        """What to record of the response at the end of the redirects."""
        return (
            check._replace(body=self._page_of(fetched, is_probe(ticket.url))) if ticket.body_prefix else check
        )

    async def _walk(self, ticket: Ticket, claims: set[int]) -> tuple[dict[int, LinkResult], bool]:
        """What each URL on the way through the redirects answered, and whether that needs no confirming."""
        steps: dict[int, LinkResult] = {}
        was_given_cookie = False
        # A cookie gate leads back to a URL that now answers otherwise. Any other way back is a loop.
        while (was_given_cookie or ticket.id not in steps) and ticket.hops <= urls.MOST_REDIRECTS:
            if not self._claim(ticket, claims):
                return steps, True
            was_given_cookie &= ticket.id not in steps
            check, fetched, hop = await self._ask(ticket)
            steps[ticket.id] = check
            was_given_cookie |= bool(fetched and b"Set-Cookie" in fetched.headers)
            if not hop:
                is_told_to_slow_down = check.status == 429 and not self._is_own(ticket.url)
                return steps, is_told_to_slow_down or not (check.error or (check.status or 0) >= 400)
            hop.hops, ticket = ticket.hops + 1, hop
        return steps, False

    def _claim(self, ticket: Ticket, claims: set[int]) -> bool:
        """False where the answer is another's to get: a page's, or another check's."""
        if ticket.id in claims:
            return True
        if self._is_page(ticket) or self._checks.is_done(ticket.id):
            return False
        if ticket.id in self._in_hand:
            self.want(ticket.url, ticket.parent_id)  # in case that check never records it
            return False
        self._in_hand.add(ticket.id)
        claims.add(ticket.id)
        return True

    async def _ask(self, ticket: Ticket) -> tuple[LinkResult, Fetched | None, Ticket | None]:
        """The outcome of one request, its response, and the request that it redirects to."""
        if self._is_off_limits(ticket.url):
            return LinkResult(skipped=Reason.OFFSITE), None, None
        is_patient = (
            ticket.method == "GET" and ticket.url in self._frontier.scope and not is_probe(ticket.url)
        )
        ticket.max_retries = None if is_patient or ticket.kind is Kind.FILE else 0
        try:
            fetched = await self._frontier.dispatcher.fetch(ticket)
        except FetchError as error:
            if reason := error.reason if isinstance(error, RefusedError) else _NOT_SENT.get(error.code):
                return LinkResult(skipped=reason), None, None
            return LinkResult(error=str(error), error_code=error.code), None, None
        intranet = self._store.progress.intranet_hosts
        if fetched.ip_address and len(intranet) < _MOST_INTRANET_HOSTS and is_private(fetched.ip_address):
            intranet[urls.host_and_port(ticket.url)[0]] = None  # its answer shows no way to the internet
        check = LinkResult(fetched.status, head=join_head(fetched.protocol, fetched.status, fetched.headers))
        try:
            # The walk counts for itself, since the audit needs to see one redirect too many.
            hop = next_hop(replace(ticket, hops=0), fetched)
        except FetchError as error:
            is_fault = error.code is not ErrorCode.NON_WEB_REDIRECT  # as an app's own scheme is not
            return (
                check._replace(error=str(error), error_code=error.code) if is_fault else check,
                fetched,
                None,
            )
        if not hop:
            return await self._answered(ticket, fetched, check), fetched, None
        # Short of a page, the target stays as it is: a site may redirect only to add a tracking parameter.
        if self._seen.is_taken(page := urls.identity(hop.url, self._frontier.options.ignore_params)):
            hop.url = page
        hop.id, hop.stored = self._seen.number(hop.url), None
        return check._replace(redirect_id=hop.id), fetched, hop

    def _page_of(self, fetched: Fetched, takes_text: bool) -> bytes | None:
        """The packed body, if it is a whole HTML page. With `takes_text` it may be plain text, or empty."""
        media_type = media.media_type(content_type(fetched.headers), fetched.body)
        is_text = takes_text and (media_type == "text/plain" or not fetched.body)
        is_page = fetched.status == 200 and (is_text or media_type in media.HTML_TYPES)
        is_whole = len(fetched.body) < _LARGEST_BODY and "dataloss" not in fetched.flags
        return bodies.pack(fetched.body) if is_page and is_whole else None
