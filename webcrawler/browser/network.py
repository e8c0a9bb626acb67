"""Making a page's requests for it, by the crawl's rules and through the crawl's own downloader."""

import asyncio

from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from webcrawler.browser import handler
from webcrawler.browser.cache import FileCache
from webcrawler.browser.calls import Answer, Call
from webcrawler.context import CrawlContext
from webcrawler.frontier.errands import Errands, TooManyRedirectsError
from webcrawler.frontier.queues import Host
from webcrawler.frontier.robots import learn_robots
from webcrawler.web import urls

_SHARED_KINDS = ("script", "stylesheet")
# POST is how many sites read their data. The other methods only ever change something.
_METHODS = ("GET", "HEAD", "POST")


class Network:
    """Calls wait their turn as errands, so that pace, retries, cookies, proxies and the guard all apply."""

    def __init__(self, crawler: Crawler, context: CrawlContext) -> None:
        self._context = context
        self._crawler = crawler
        self._errands = Errands(crawler)
        self._cache = FileCache(self._follow)
        self._reading_robots: dict[Host, asyncio.Task[None]] = {}

    async def fetch(self, call: Call) -> Answer:
        """The answer at the end of any redirects. Raises the download's error, or IgnoreRequest."""
        if call.kind in _SHARED_KINDS and call.method == "GET":
            self._check_credentials(call)
            return await self._cache.get(call)
        return await self._follow(call)

    async def _follow(self, call: Call) -> Answer:
        """Chromium would follow a redirect without asking us, so it never gets to see one."""
        for _ in range(urls.MOST_REDIRECTS):
            answer = Answer.of(await self.ask(call))
            if not (target := answer.redirect_from(call.url)):
                return answer._replace(headers={n: v for n, v in answer.headers.items() if n != "location"})
            if urls.origin(target) != urls.origin(call.url):
                call.headers.pop("authorization", None)
            if call.method == "POST" and answer.status not in (307, 308):
                call.method, call.body = "GET", b""
                call.headers.pop("content-type", None)
            call.url = target
        raise TooManyRedirectsError("too many redirects")

    async def ask(self, call: Call) -> Response:
        """One request and its response."""
        call.url = urls.without_userinfo(call.url.partition("#")[0])
        await self._check(call)
        if urls.origin(call.url) != urls.origin(call.page_url):
            call.headers.pop("cookie", None)  # a browser would share a renewed session with other ports
        self._crawler.stats.inc_value("browser/request_count")
        is_post = call.method == "POST"
        call.is_queued = True
        try:
            return await self._errands.fetch(
                call.url,
                call.method,
                download_handler=handler.NAME,
                dont_retry=is_post,
                dont_cache=is_post,
                **{handler.CALL: call},
            )
        finally:
            call.is_queued = False

    async def _check(self, call: Call) -> None:
        gate = self._context.gate
        if call.method not in _METHODS:
            raise IgnoreRequest(f"a crawl sends no {call.method}")
        if len(call.url) > urls.MAX_URL_LENGTH:
            raise IgnoreRequest("its URL is too long")
        if call.kind == "document" and call.url not in gate.scope:
            raise IgnoreRequest("it is on another site")
        self._check_credentials(call)
        if gate.obeys_robots:
            host = self._context.queues.host_of(call.url)
            if host.robots is None:
                await self._await_robots(host)
            if host.robots and not host.robots.allows(call.url):
                self._crawler.stats.inc_value("browser/robots_forbidden", count=not host.robots.problem)
                raise IgnoreRequest(host.robots.problem or "robots.txt forbids it")

    def _check_credentials(self, call: Call) -> None:
        """Playwright lets a page read any answer, so the sign-in must not be lent to a stranger's page."""
        credentials = self._context.credentials
        if credentials.headers_for(call.url) and not credentials.headers_for(call.page_url):
            raise IgnoreRequest("another site's page may not use the crawl's credentials")

    async def _await_robots(self, host: Host) -> None:
        async def learn_rules() -> None:
            await learn_robots(self._errands, host, self._context.user_agent)
            del self._reading_robots[host]

        if host not in self._reading_robots:
            self._reading_robots[host] = self._context.run_task(learn_rules())
        await asyncio.shield(self._reading_robots[host])
