"""The one place that decides which URLs are fetched, wherever they come from. The rest get a reason."""

from collections.abc import Iterable

from scrapy.settings import BaseSettings

from webcrawler.frontier.queues import Host, HostQueues
from webcrawler.frontier.seen import SIGNOUT, TAKEN, UNSEEN, SeenUrls
from webcrawler.frontier.traps import Traps
from webcrawler.options.arguments import Options
from webcrawler.options.credentials import Credentials
from webcrawler.records import Parsed
from webcrawler.store.records import Reason, Ticket
from webcrawler.store.writer import Writer
from webcrawler.web import urls
from webcrawler.web.scope import Scope
from webcrawler.web.signout import is_signout_url
from webcrawler.web.static import is_static

_WHY_NO_START = {
    Reason.OFFSITE: "the start URL redirects there, and hosts does not list it",
    Reason.DENIED: "deny, or a middleware, rules it out",
    Reason.SIGNOUT: "the start URL redirects there, which would sign out",
    Reason.PRIVATE: "it is a private address, and the crawl started on a public one",
    Reason.TOO_LONG: f"it is longer than {urls.MAX_URL_LENGTH:,} characters",
}


class Gate:
    def __init__(
        self,
        options: Options,
        settings: BaseSettings,
        scope: Scope,
        credentials: Credentials,
        store: Writer,
        queues: HostQueues,
    ) -> None:
        self.seen = SeenUrls(store)
        self.scope = scope
        self.traps = Traps(store.traps) if settings.getbool("TRAPS_ENABLED") else None
        self.depth_limit = settings.getint("DEPTH_LIMIT")
        self.obeys_robots = settings.getbool("ROBOTSTXT_OBEY")
        #: How many more pages `limit` allows.
        self.allowance = (options.limit or float("inf")) - store.progress.pages
        self._options = options
        self._credentials = credentials
        self._store = store
        self._progress = store.progress
        self._queues = queues
        self._late_signouts: set[int] = set()
        for origin in self._progress.adopted:
            scope.adopt(origin)

    # Where URLs come from.

    def admit_starts(self, identities: Iterable[str]) -> None:
        for position, url in enumerate(identities):
            ticket = Ticket(url, self.seen.number(url), depth=0, is_start=True)
            self._store.frontier.add_start(ticket.id, position)
            self._admit(ticket)
        self._progress.seeded = True

    def sift(self, source: Ticket, reading: Parsed) -> tuple[list[int], list[str]]:
        """The url ids of a page's links, and the new links among them that the spider's rules may follow."""
        url_ids = self.seen.number_all(reading.page.links)
        if reading.signouts:
            self._note_signouts(source, reading.signouts)
        followable = []
        for url, url_id in () if reading.page.redirect else self.seen.unsettled(reading.page.links, url_ids):
            ticket = self._linked(url, url_id, source)
            if reason := self._refusal(ticket):
                self.skip(ticket, reason)
                continue
            may_follow = self._options.follow and url not in reading.nofollow
            if may_follow:
                followable.append(url)
            if self.seen[url_id] == UNSEEN:  # until a rule, or another link, takes it
                self.skip(ticket, Reason.DENIED if may_follow else Reason.NOFOLLOW)
        if self.traps:
            brought = (
                [reading.page.redirect]
                if reading.page.redirect and self.seen[url_ids[0]] != TAKEN
                else followable
            )
            source.link_mark = self.traps.observe(source.url, source.mark, reading.fingerprint, brought)
        return url_ids, followable

    def admit_link(
        self, url: str, source: Ticket | None, rule: int | None, request: str | None
    ) -> Ticket | None:
        ticket = self._linked(url, self.seen.number(url), source)
        ticket.rule, ticket.request = rule, request
        return self._admit(ticket)

    def admit_redirect(self, url: str, source: Ticket, *, first: bool = False) -> Ticket | None:
        """A redirect is no click: its target stands in for the page that redirected."""
        if source.is_start and not self._options.hosts and self.scope.adopt(urls.origin(url)):
            self._progress.adopted.append(urls.origin(url))
        ticket = self._linked(url, self.seen.number(url), source)
        ticket.depth, ticket.is_start = source.depth, source.is_start
        ticket.rule, ticket.request = source.rule, source.request
        return self._admit(ticket, first=first)

    def admit_listed(self, url: str) -> None:
        """A URL from a sitemap."""
        ticket = Ticket(url, self.seen.number(url))
        self._store.frontier.add_listed(ticket.id)
        self._admit(ticket)

    def admit_fed(self, url: str, source: Ticket | None) -> None:
        """A URL that an extractor asks for by name, which may well be a file."""
        ticket = self._linked(url, self.seen.number(url), source)
        ticket.mark = 0
        self._admit(ticket, files_too=True)

    def admit_waiting(self) -> bool:
        """When the queue has run dry: queue what had to wait for that. True if there was anything."""
        self._store.commit()
        before = self._queues.ticket_count
        if self._progress.adopted and self._options.follow:
            # Links to a site may have been seen before a start URL redirected there.
            for ticket in self._store.frontier.skipped_for(Reason.OFFSITE):
                if ticket.url in self.scope:
                    self._admit(ticket)
        if self._queues.ticket_count == before and self._progress.level < self.depth_limit:
            self._progress.level += 1
            self.admit_level()
        return self._queues.ticket_count > before

    def admit_level(self) -> None:
        """Under DEPTH_LIMIT a level waits for the one above, so that the shortest way is found first."""
        for ticket in self._store.frontier.skipped_for(Reason.DEPTH):
            if (ticket.depth or 0) <= self._progress.level:
                self._admit(ticket)

    # The decisions.

    def _linked(self, url: str, url_id: int, source: Ticket | None) -> Ticket:
        if not source:
            return Ticket(url, url_id)
        depth = None if source.depth is None else source.depth + 1
        return Ticket(url, url_id, depth, source.url, source.id, mark=source.link_mark)

    def _admit(self, ticket: Ticket, *, first: bool = False, files_too: bool = False) -> Ticket | None:
        if self.seen[ticket.id] == TAKEN:
            return None
        if reason := self._refusal(ticket, files_too=files_too) or self._cut(ticket):
            self.skip(ticket, reason)
            return None
        self.seen.mark(ticket.id, None)
        self._queues.add_ticket(ticket, first=first)
        self._store.commit_if_full()
        return ticket

    def _refusal(self, ticket: Ticket, *, files_too: bool = False) -> Reason | None:
        """Why this URL is not ours to fetch at all."""
        url, allow, deny = ticket.url, self._options.allow, self._options.deny
        if len(url) > urls.MAX_URL_LENGTH:
            return Reason.TOO_LONG
        is_named = ticket.is_start and ticket.parent is None
        if self._credentials and not is_named and self.would_sign_out(url):
            return Reason.SIGNOUT
        if not ticket.is_start:
            if url not in self.scope:
                return Reason.OFFSITE
            if not files_too and is_static(url):
                return Reason.STATIC
            if allow and not allow.search(url):
                return Reason.DENIED
        elif not is_named and not self.scope.may_start_at(url):
            return Reason.OFFSITE
        if deny and not is_named and deny.search(url):
            return Reason.DENIED
        return self._hosts_refusal(self._queues.host_of(url), url)

    def _hosts_refusal(self, host: Host, url: str) -> Reason | None:
        if host.robots and host.robots.is_private:
            return Reason.PRIVATE
        if host.robots and self.obeys_robots and not host.robots.allows(url):
            return Reason.ROBOTS
        return None

    def _cut(self, ticket: Ticket) -> Reason | None:
        """Why the crawl ends short of this URL."""
        if self._progress.stopped and not ticket.is_start:
            return Reason.STOPPED
        if self.depth_limit and (ticket.depth or 0) > self._progress.level:
            return Reason.DEPTH
        return Reason.TRAP if self._is_trapped(ticket) else None

    def _is_trapped(self, ticket: Ticket) -> bool:
        return bool(self.traps and ticket.parent and self.traps.cuts(ticket.url, ticket.mark))

    def lets_out(self, ticket: Ticket, host: Host) -> bool:
        """The last word on a queued URL, by what has been learnt since. A yes uses up one of `limit`."""
        reason = self._hosts_refusal(host, ticket.url)
        if ticket.id in self._late_signouts:
            reason = Reason.SIGNOUT
        elif not reason and self._is_trapped(ticket):
            reason = Reason.TRAP
        if reason:
            self.skip(ticket, reason)
            return False
        self.allowance -= 1
        return True

    def take_back(self, ticket: Ticket, reason: Reason) -> None:
        """Skip a URL that was let out and then not fetched."""
        self.allowance += 1
        self.skip(ticket, reason)

    def skip(self, ticket: Ticket, reason: Reason) -> None:
        self.seen.mark(ticket.id, reason)
        self._store.frontier.add(ticket, reason)
        self._store.commit_if_full()
        if ticket.is_start and not self._progress.start_error:
            self._progress.start_error = f"{ticket.url[:200]}: {self._explain(ticket, reason)}"

    def _explain(self, ticket: Ticket, reason: Reason) -> str:
        robots = self._queues.host_of(ticket.url).robots
        if reason == Reason.ROBOTS and robots:
            why = robots.problem or "robots.txt forbids it"
            # `localhost:8000` is taken as https.
            return why + ". A site without TLS needs http:// in its URL" * why.startswith("TLS handshake")
        return _WHY_NO_START.get(reason, f"it was skipped as {reason}")

    def would_sign_out(self, url: str) -> bool:
        if not self._credentials.is_signed_in(url):
            return False
        # An app's script or style sheet may be named after its sign-out button.
        is_code = url.partition("?")[0].endswith((".js", ".mjs", ".css"))
        return (is_signout_url(url) and not is_code) or self.seen[self.seen.number(url)] == SIGNOUT

    def _note_signouts(self, source: Ticket, labelled: Iterable[str]) -> None:
        for url in filter(self._credentials.is_signed_in, labelled):
            url_id = self.seen.number(url)
            if self.seen[url_id] == TAKEN:  # by a link that did not say so
                self._late_signouts.add(url_id)
            elif self.seen[url_id] != SIGNOUT:
                self.skip(self._linked(url, url_id, source), Reason.SIGNOUT)
