"""Making a page's requests for it, as tickets of the frontier."""

from functools import partial

from scrapy.crawler import Crawler

from webcrawler.browser.cache import FileCache
from webcrawler.browser.calls import OUR_HEADERS, Call, Reply
from webcrawler.errors import ErrorCode, FetchError
from webcrawler.frontier.dispatcher import RefusedError
from webcrawler.frontier.frontier import Frontier
from webcrawler.frontier.queues import URGENT
from webcrawler.options.credentials import Credentials
from webcrawler.records import Fetched
from webcrawler.store.checks import LinkResult
from webcrawler.store.records import Kind, Reason, Ticket
from webcrawler.store.writer import Writer
from webcrawler.web import urls
from webcrawler.web.cookies import are_related

SHARED_KINDS = ("script", "stylesheet")
# POST is how many sites read their data. The other methods only ever change something.
_METHODS = ("GET", "HEAD", "POST")


class Network:
    """So admission, pace, retries, cookies, proxies and the guard all apply. Its calls raise FetchError."""

    def __init__(self, crawler: Crawler, frontier: Frontier, credentials: Credentials, store: Writer) -> None:
        self._store = store
        self._crawler, self._frontier, self._credentials = crawler, frontier, credentials
        self._cache = FileCache(self._follow)

    async def fetch(self, call: Call) -> Reply:
        """The answer at the end of any redirects, which Chromium would follow without asking us."""
        if call.kind in SHARED_KINDS and call.method == "GET":
            self._check_credentials(call, call.url)
            return await self._cache.get(call)
        return await self._follow(call)

    async def ask(self, call: Call) -> Fetched:
        """One request and its response."""
        self._check(call, ticket := _ticket(call))
        return await self._frontier.dispatcher.fetch(ticket)

    async def _follow(self, call: Call) -> Reply:
        try:
            fetched = await self._frontier.dispatcher.follow(_ticket(call), partial(self._check, call))
        except RefusedError as error:
            self._crawler.stats.inc_value("browser/robots_forbidden", error.reason is Reason.ROBOTS)
            if error.reason is Reason.UNREACHABLE:
                self._note_asset(call, None)
            raise
        except FetchError as error:
            if error.code is not ErrorCode.SKIPPED:
                self._note_asset(call, None)
            raise
        self._note_asset(call, fetched)
        fetched.headers.pop(b"Location", None)
        return Reply.of(fetched)

    def _note_asset(self, call: Call, fetched: Fetched | None) -> None:
        """Data counts as it came, since only the script knows how to ask for it. The rest is asked again."""
        options, seen = self._frontier.options, self._frontier.seen
        is_kept = options.keeps("assets")
        if call.method != "GET" or call.kind == "document" or not (is_kept or "assets" in options.check):
            return
        url, status = urls.identity(call.url, options.ignore_params), fetched.status if fetched else 0
        if status in (401, 403) or seen.is_taken(url):  # the first is how a script learns who is signed in
            return
        self._frontier.want_file(url, seen.find(call.page_url))
        if fetched and status < 300 and call.kind not in SHARED_KINDS:
            result = LinkResult(status, head=fetched.head)
            self._store.checks.record(
                seen.number(url), self._store.with_body(result, fetched) if is_kept else result
            )

    def _check(self, call: Call, ticket: Ticket) -> None:
        if call.method not in _METHODS:
            raise FetchError(ErrorCode.SKIPPED, f"a crawl sends no {call.method}")
        if call.kind == "document" and ticket.url not in self._frontier.scope:
            raise FetchError(ErrorCode.SKIPPED, "it is on another site")
        self._check_credentials(call, ticket.url)
        self._crawler.stats.inc_value("browser/request_count")
        call.ticket = ticket

    def _check_credentials(self, call: Call, url: str) -> None:
        """Playwright lets a page read any answer, so the sign-in must not be lent to a stranger's page."""
        credentials = self._credentials
        is_lent = credentials.headers_for(url) and not credentials.headers_for(call.page_url)
        if is_lent or (credentials.has_session and self._lends_session(url, call.page_url)):
            raise FetchError(ErrorCode.SKIPPED, "another site's page may not use the crawl's credentials")

    def _lends_session(self, url: str, page_url: str) -> bool:
        if self._frontier.scope.is_start_site(urls.origin(page_url)) or not self._credentials.is_signed_in(
            url
        ):
            return False
        host, page_host = (urls.host_and_port(each)[0] for each in (url, page_url))
        return not (self._credentials.is_signed_in(page_url) and are_related(host, page_host))


def _ticket(call: Call) -> Ticket:
    url = urls.without_userinfo(call.url.partition("#")[0])
    headers = {name: value for name, value in call.headers.items() if name not in OUR_HEADERS}
    if urls.origin(url) != urls.origin(call.page_url):
        headers.pop("cookie", None)  # a browser would share a renewed session with other ports
    ticket = Ticket(url, kind=Kind.SUBRESOURCE, priority=URGENT - 1, method=call.method, headers=headers)
    ticket.body, ticket.max_retries = call.body, 0 if call.method == "POST" else None
    return ticket
