"""The one place that decides whether a URL may be requested, whatever for. A refusal has a reason."""

from collections.abc import Iterable

from webcrawler.frontier.queues import HostQueues
from webcrawler.frontier.seen import TAKEN, SeenUrls
from webcrawler.frontier.settings import FrontierSettings
from webcrawler.frontier.traps import Traps
from webcrawler.options.arguments import Options
from webcrawler.options.credentials import Credentials
from webcrawler.store.records import Kind, Reason, Ticket
from webcrawler.store.writer import Writer
from webcrawler.web import urls
from webcrawler.web.formats import format_by_extension
from webcrawler.web.hazards import Hazard, url_hazard
from webcrawler.web.scope import Scope
from webcrawler.web.static import folder, is_static

_EXPLANATIONS = {
    Reason.OFFSITE: "it is outside the hosts to crawl",
    Reason.DENIED: "deny, allow or a middleware rules it out",
    Reason.ROBOTS: "robots.txt forbids it",
    Reason.SIGNOUT: "it would sign the crawl out",
    Reason.UNSAFE: "it would change something, which unsafe_links=true allows",
    Reason.PRIVATE: "it is a private address, and the crawl keeps to public ones",
    Reason.TOO_LONG: "its URL is too long",
    Reason.DEPTH: "it is beyond DEPTH_LIMIT",
}


class Admission:
    def __init__(
        self,
        options: Options,
        settings: FrontierSettings,
        start_origins: Iterable[str],
        credentials: Credentials,
        store: Writer,
    ) -> None:
        self.seen = SeenUrls(store)
        self.queues = HostQueues(store, settings.delay)
        self.scope = Scope([*start_origins, *store.progress.adopted], options.hosts, options.within)
        self.traps = Traps(store.traps) if settings.detects_traps else None
        #: By url id: what a signed-in crawl leaves alone, since a link to it says "sign out" or "delete".
        self.hazards: dict[int, Reason] = {
            ticket.id: reason
            for reason in ((Reason.SIGNOUT, Reason.UNSAFE) if credentials and store.is_resumed else ())
            for ticket in store.frontier.skipped_for(reason)
        }
        #: The url ids that not even its link checks ask for, since each link to them says nofollow.
        self.nofollows: set[int] = set()
        self._options, self._settings, self._credentials = options, settings, credentials
        self._progress = store.progress

    def refusal(self, ticket: Ticket) -> Reason | None:
        """Why this URL is not ours to fetch at all, as far as is known by now."""
        url = ticket.url
        is_named = ticket.is_start and ticket.parent is None
        if len(url) > self._settings.longest_url:
            return Reason.TOO_LONG
        if self._credentials and not is_named and (reason := self._signed_in_refusal(ticket)):
            return reason
        if ticket.kind is Kind.PAGE and not is_named and (reason := self._page_refusal(ticket)):
            return reason
        is_deniable = ticket.kind in (Kind.PAGE, Kind.CHECK, Kind.FILE, Kind.REQUEST) and not is_named
        if is_deniable and self._options.deny and self._options.deny.search(url):
            return Reason.DENIED
        return self._hosts_refusal(ticket)

    def late_refusal(self, ticket: Ticket) -> Reason | None:
        """The last word on a queued URL, by what has been learnt since."""
        if ticket.kind is not Kind.PAGE:
            return ticket.refusal or self.refusal(ticket)
        if ticket.id in self.hazards and ticket.parent:
            return self.hazards[ticket.id]
        return self._hosts_refusal(ticket) or self._trap(ticket)

    def cut(self, ticket: Ticket) -> Reason | None:
        """Why the crawl ends short of a page that is ours to fetch."""
        if self._progress.stopped and not ticket.is_start:
            return Reason.STOPPED
        if self._settings.depth_limit and (ticket.depth or 0) > self._progress.level:
            return Reason.DEPTH
        return self._trap(ticket)

    def needs_robots(self, ticket: Ticket) -> bool:
        """Another site's robots.txt is not read for the sake of a link check or a sitemap."""
        if not self._settings.obeys_robots or ticket.ignores_robots:
            return False
        return ticket.kind not in (Kind.CHECK, Kind.SITEMAP) or self.is_own(ticket.url)

    def is_own(self, url: str) -> bool:
        """Whether it is on a host of the crawl, even if outside `within`."""
        return url in self.scope or self.scope.is_start_site(urls.origin(url))

    def explain(self, url: str, reason: Reason) -> str:
        if reason is Reason.UNREACHABLE and (death := self.queues.host_of(url).death):
            return death
        return _EXPLANATIONS.get(reason, f"it was skipped as {reason}")

    def _signed_in_refusal(self, ticket: Ticket) -> Reason | None:
        if not self._credentials.is_signed_in(url := ticket.url):
            return None
        url_id = self.seen.find(url) or 0
        # A script's button may link to a page that the crawl has, which is safe to ask for again.
        hazard = url_hazard(url, is_page=ticket.kind is Kind.PROBE or self._is_in_a_page_folder(url))
        labelled = None if self.seen[url_id] == TAKEN else self.hazards.get(url_id)
        if hazard is Hazard.SIGNOUT or labelled is Reason.SIGNOUT:
            return Reason.SIGNOUT
        # The way in may carry a token, and the user's own requests are theirs to judge.
        is_meant = self._options.unsafe_links or ticket.is_start or ticket.kind is Kind.REQUEST
        if (hazard or labelled) and not is_meant:
            return Reason.UNSAFE
        return Reason.NOFOLLOW if ticket.kind is Kind.CHECK and url_id in self.nofollows else None

    def _page_refusal(self, ticket: Ticket) -> Reason | None:
        url, allow = ticket.url, self._options.allow
        if ticket.is_start:
            return None if self.scope.may_start_at(url) else Reason.OFFSITE
        if url not in self.scope:
            return Reason.OFFSITE
        if not ticket.may_be_file and is_static(url) and not self._is_wanted_anyway(url):
            return Reason.STATIC
        return Reason.DENIED if allow and not allow.search(url) else None

    def _is_wanted_anyway(self, url: str) -> bool:
        is_document = self._options.keeps("documents") and format_by_extension(url) is not None
        return is_document or self._is_in_a_page_folder(url)

    def _is_in_a_page_folder(self, url: str) -> bool:
        return (
            bool(self._progress.page_folders)
            and is_static(url)
            and folder(url) in self._progress.page_folders
        )

    def _hosts_refusal(self, ticket: Ticket) -> Reason | None:
        # Of a host that is not in memory, `late_refusal` will know more.
        if not (host := self.queues.hosts.in_memory.get(urls.origin(ticket.url))):
            return None
        if host.is_private:
            return Reason.PRIVATE
        if host.death:
            return Reason.UNREACHABLE
        if host.robots and not host.robots.allows(ticket.url) and self.needs_robots(ticket):
            return Reason.ROBOTS
        return None

    def _trap(self, ticket: Ticket) -> Reason | None:
        is_cut = self.traps and ticket.parent and self.traps.cuts(ticket.url, ticket.mark)
        return Reason.TRAP if is_cut else None
