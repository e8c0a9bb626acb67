"""A page's way through the frontier: it is offered, leased for download, and completed."""

from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import replace

import can_ada

from webcrawler.errors import ErrorCode, ResumableError
from webcrawler.frontier.admission import Admission
from webcrawler.frontier.cookie_gates import CookieGates
from webcrawler.frontier.cookies import CookieJars
from webcrawler.frontier.dispatcher import Dispatcher
from webcrawler.frontier.outages import is_turned_away
from webcrawler.frontier.seen import SETTLED, TAKEN, UNSEEN
from webcrawler.frontier.settings import FrontierSettings
from webcrawler.items import Page
from webcrawler.options.arguments import Options
from webcrawler.options.credentials import Credentials
from webcrawler.options.starts import Starts
from webcrawler.records import Parsed
from webcrawler.store.records import Kind, Reason, Ticket, Visit
from webcrawler.store.writer import Writer
from webcrawler.supervisor import Supervisor
from webcrawler.web import urls

_MOST_SECOND_CHANCES = 3


class Frontier:
    """Requests that are for no page go to `dispatcher.fetch` or `dispatcher.follow`, and share the queues."""

    def __init__(
        self,
        options: Options,
        settings: FrontierSettings,
        starts: Starts,
        credentials: Credentials,
        store: Writer,
        supervisor: Supervisor,
    ) -> None:
        self.options, self.settings, self.credentials = options, settings, credentials
        self.admission = admission = Admission(options, settings, starts.public_origins, credentials, store)
        self.dispatcher = Dispatcher(admission, settings, store, supervisor)
        self.seen, self.queues, self.scope = admission.seen, admission.queues, admission.scope
        self.unless_closing = supervisor.unless_closing
        self.jars = CookieJars(credentials, admission, store)
        self.cookie_gates = CookieGates(self.seen, self.jars, self._offer_redirect, self.dispatcher.requeue)
        #: How many more pages `limit` allows.
        self.allowance = (options.limit or float("inf")) - store.progress.pages
        #: Awaited in turn whenever the queue has run dry, until one has queued something.
        self.idle_steps: list[Callable[[], Awaitable[None]]] = [
            self._offer_named_starts,
            self._offer_adopted,
            self._offer_next_level,
        ]
        #: The spider's rule for a URL that no rule has seen on a page. None leaves it out.
        self.rule_for: Callable[[str], int | None] = lambda url: 0
        self._has_new_hosts = False
        self._starts, self._store = starts, store
        self._progress = store.progress
        if store.is_resumed and not store.progress.concluded:
            store.forget_dead_hosts()
            self.offer_again(Reason.UNREACHABLE)
            # An interruption may have come halfway through a level.
            self.offer_again(Reason.DEPTH, self._is_within_level)

    @property
    def reads_sitemaps(self) -> bool:
        return self.options.sitemaps and self.options.follow and not self.settings.depth_limit

    @property
    def takes_new_links(self) -> bool:
        return self.allowance > 0 and not self._progress.stopped

    def add_review(self, step: Callable[[], Awaitable[None]]) -> None:
        """An idle step for skipped URLs, which must have its say before the next level of depth begins."""
        self.idle_steps.insert(self.idle_steps.index(self._offer_next_level), step)

    # Offering.

    def ticket(self, url: str, source: Ticket | None = None) -> Ticket:
        """A ticket for the page that `source` links to."""
        ticket = Ticket(url, self.seen.number(url))
        if source:
            ticket.depth = None if source.depth is None else source.depth + 1
            ticket.mark, ticket.referrer_policy = source.link_mark, source.link_referrer_policy
            is_page = source.kind is Kind.PAGE
            ticket.parent, ticket.parent_id = (
                (source.url, source.id) if is_page else (source.parent, source.parent_id)
            )
        return ticket

    def offer(self, ticket: Ticket, *, first: bool = False, is_admitted: bool = False) -> bool:
        """Queue a page, unless it is taken. Where it is skipped instead, the ticket has its `refusal`."""
        if self.seen[ticket.id] == TAKEN:
            return False
        if reason := (not is_admitted and self.admission.refusal(ticket)) or self.admission.cut(ticket):
            self.skip(ticket, reason)
            return False
        self.seen.mark(ticket.id, None)
        self.queues.add_page(ticket, first=first)
        self._store.commit_if_full()
        return True

    def skip(self, ticket: Ticket, reason: Reason) -> None:
        ticket.refusal, ticket.attempts, ticket.not_before = reason, 0, 0
        self.seen.mark(ticket.id, reason)
        self._store.frontier.add(ticket, reason)
        self._store.commit_if_full()
        if ticket.is_start and not self._progress.start_error:
            self._progress.start_error = f"{ticket.url[:200]}: {self.admission.explain(ticket.url, reason)}"
        if reason is Reason.TRAP:
            self.offer_plain_form(ticket)

    def offer_plain_form(self, ticket: Ticket) -> None:
        """Where a URL has parameters that were found to be redundant, offer it without them."""
        traps = self.admission.traps
        if traps and (url := traps.parameters.plain_form(ticket.url)) != ticket.url:
            url_id = self.seen.number(url)
            if self.seen[url_id] < SETTLED:
                self.offer(replace(ticket, url=url, id=url_id, refusal=None, exact_url=None, carrier=None))

    def offer_starts(self) -> None:
        for url in self.take_starts():
            self.offer(self.as_start(self.ticket(url)))

    def take_starts(self) -> Iterator[str]:
        """The start URLs, for the caller to offer, unless that has been done."""
        if not self._progress.seeded:
            yield from self._starts.identities()
            self._progress.seeded = True

    def offer_unlinked(self, ticket: Ticket) -> None:
        """Offer a URL that is on no page, if one of the spider's rules takes it."""
        if self._is_taken_by_a_rule(ticket):
            self.offer(ticket)
        elif self.seen[ticket.id] == UNSEEN:
            self.skip(ticket, Reason.DENIED)

    def _is_taken_by_a_rule(self, ticket: Ticket) -> bool:
        if ticket.rule is None and not ticket.request:
            ticket.rule = self.rule_for(ticket.url)
        return ticket.rule is not None or bool(ticket.request)

    def set_hosts(self, hosts: Iterable[str]) -> None:
        self.scope.set_hosts(hosts)
        self._has_new_hosts = True

    def as_start(self, ticket: Ticket) -> Ticket:
        ticket.depth, ticket.is_start = 0, True
        self._store.frontier.add_start(ticket.id)
        return ticket

    def adopt(self, url: str) -> None:
        """Take in the site of a start that was not known when the crawl began."""
        if self.scope.adopt(origin := urls.origin(url)):
            self._progress.adopted.append(origin)

    def _offer_redirect(self, url: str, source: Ticket, first: bool) -> bool:
        """A redirect is no click: its target stands in for the page that redirected."""
        if source.is_start and not self.options.hosts:
            self.adopt(url)
        ticket = self.ticket(url, source)
        ticket.depth, ticket.is_start, ticket.priority = source.depth, source.is_start, source.priority
        ticket.rule, ticket.request = source.rule, source.request
        ticket.redirects, ticket.ignores_robots = source.link_redirects, source.ignores_robots
        ticket.may_be_file = bool(source.request) and source.rule is None
        return self.offer(ticket, first=first)

    def feed(self, source: Ticket | None, hrefs: Iterable[str]) -> None:
        """Queue URLs that the user's code names, by way of the page `source` if there is one."""
        base = can_ada.parse(source.url) if source else None
        for href in hrefs:
            url = urls.resolve(href, base) if base else urls.parse_typed(href)
            if url and urls.is_web(url):
                ticket = self.ticket(urls.identity(url, self.options.ignore_params), source)
                ticket.mark, ticket.may_be_file = 0, True
                self.offer(ticket)
        self.dispatcher.wake()

    def offer_again(self, reason: Reason, is_wanted: Callable[[Ticket], bool] = lambda ticket: True) -> None:
        """Offer the URLs that were skipped for `reason` once more."""
        self._store.commit()
        for ticket in filter(is_wanted, self._store.frontier.skipped_for(reason)):
            # It got past the test for files once, unless that is what stopped it, or what it never reached.
            ticket.may_be_file = reason is not Reason.OFFSITE
            self.offer(ticket)

    async def _offer_named_starts(self) -> None:
        """They come after what a spider's own `start` asks for, which may be a sign-in."""
        if self.options.root_url or self.options.urls:
            self.offer_starts()

    async def _offer_adopted(self) -> None:
        """Links to a site may have been seen before a start URL redirected there."""
        if (self._progress.adopted or self._has_new_hosts) and self.options.follow:
            self.offer_again(
                Reason.OFFSITE, lambda ticket: ticket.url in self.scope and self._is_taken_by_a_rule(ticket)
            )

    async def _offer_next_level(self) -> None:
        """Under DEPTH_LIMIT a level waits for the one above, so that the shortest way is found first."""
        if self._progress.level < self.settings.depth_limit:
            self._progress.level += 1
            self.offer_again(Reason.DEPTH, self._is_within_level)

    def _is_within_level(self, ticket: Ticket) -> bool:
        return (ticket.depth or 0) <= self._progress.level

    async def refill(self) -> bool:
        """When the queue has run dry: queue what had to wait for that. True if there was anything."""
        self.dispatcher.retries.outages.requeue_mistaken()
        self.check_for_outage()
        before = self._store.frontier.queued_ever
        for step in self.idle_steps:
            await step()
            if self._store.frontier.queued_ever > before or self.queues.other_count:
                return True
        return False

    def check_for_outage(self) -> None:
        """Raises CrawlError where no start site is left: the rest must not pass for the whole."""
        self._store.commit()
        if self._progress.started and (dead := self._store.frontier.dead_hosts):
            served = list(filter(self.scope.is_start_site, self._store.pages.origins()))
            if served and all(origin in dead for origin in served):
                verb = "resume the crawl of" if self._store.is_resumed else "go on with"
                raise ResumableError(f"Cannot {verb} {served[0]} for now: {dead[served[0]]}.")

    # Downloading.

    @property
    def has_work(self) -> bool:
        return bool(self.queues.other_count or (self.queues.page_count and self.allowance > 0))

    def lease(self, *, new_pages: bool = True) -> Ticket | None:
        """The next ticket to download. One for the user's own request comes out even with a `refusal`."""
        while leased := self.dispatcher.next_ticket(new_pages=new_pages and self.allowance > 0):
            ticket, is_new_page = leased
            self.allowance -= is_new_page
            if ticket.refusal and ticket.kind is Kind.PAGE:
                self.take_back(ticket, ticket.refusal)
            if ticket.refusal and (ticket.request or ticket.kind is Kind.REQUEST):
                return ticket
            if is_new_page and ticket.not_before:  # a retry that was waiting when the crawl was interrupted
                self.queues.add_other(ticket)
            elif not ticket.refusal:
                return self.dispatcher.send(ticket)
        return None

    def take_back(self, ticket: Ticket, reason: Reason) -> None:
        """Skip a page that was leased and then not fetched."""
        self.allowance += 1
        self.skip(ticket, reason)

    async def accept_failure(self, ticket: Ticket, status: int | None, code: ErrorCode | None = None) -> bool:
        """Whether a failure is the page's own. If it is the host's, the page goes back into the queue."""
        is_doubtful = ticket.wall or is_turned_away(status, code)
        if not is_doubtful or ticket.second_chances >= _MOST_SECOND_CHANCES:
            return True
        if await self.unless_closing(self.dispatcher.retries.is_page_at_fault(ticket)):
            return True
        ticket.second_chances += 1
        ticket.attempts, ticket.failed_at, ticket.given_up = 0, 0, None
        self.dispatcher.requeue(ticket)
        self.dispatcher.wake()
        return False

    # Completing. `discovery.discover` comes first.

    def want_file(self, url: str, source_id: int | None) -> None:
        """Queue a file to keep, for when the pages are done."""
        self._store.checks.want(self.seen.number(url), urls.origin(url), source_id)

    def complete(self, visit: Visit, parsed: Parsed, *, follow_redirect: bool = True) -> list[Page]:
        """Once its links are offered: the pages that may now be stored. A redirect may have to wait."""
        page, ticket = parsed.page, visit.ticket
        self._store.staged[page.url] = visit
        new_links, ticket.new_links = ticket.new_links or {}, None
        for link in new_links.values():
            if self.seen[link.id] == UNSEEN:  # until a rule takes it on another page
                self.skip(link, Reason.DENIED)
        if page.redirect and follow_redirect:
            ticket.link_redirects = (*ticket.redirects[-urls.MOST_REDIRECTS :], (page.url, page.status or 0))
        elif page.redirect:
            target = self.ticket(page.redirect, ticket)
            if self.seen[target.id] == UNSEEN:
                self.skip(target, Reason.NOFOLLOW)
        return self.cookie_gates.settle(page, ticket, parsed.location if follow_redirect else "")

    def store(self, page: Page) -> None:
        """Have a completed page take its ticket's place, in the store's next commit."""
        if visit := self._store.staged.pop(page.url, None):
            self._store.add(page, visit)
            has_failed = page.failed and visit.error_code is not ErrorCode.NEEDS_BROWSER
            if has_failed or not page.redirect:
                self.note_outcome(visit.ticket, (page.error or f"it answered {page.status}") * has_failed)

    def note_started(self) -> None:
        """The user's code has had an answer that it wanted, whatever became of the start URLs."""
        self._progress.started = True

    def note_outcome(self, ticket: Ticket, problem: str) -> None:
        """One start that works is enough. If none does, the first problem is the crawl's."""
        if ticket.is_start and problem:
            self._progress.start_error = self._progress.start_error or f"{ticket.url}: {problem}"
        elif ticket.is_start:
            self._progress.started = True
