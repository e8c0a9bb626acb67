"""What is done with a page's response: it is parsed, rendered if it needs that, and given to extractors."""

from collections.abc import Awaitable, Callable, Collection
from functools import partial

from scrapy.http import Response

from webcrawler import meta
from webcrawler.browser.renderer import Renderer
from webcrawler.errors import ErrorCode, FetchError
from webcrawler.extract.extraction import Extraction
from webcrawler.extract.preselection import UsualQueries
from webcrawler.frontier.discovery import discover
from webcrawler.frontier.frontier import Frontier
from webcrawler.parse.options import Hints
from webcrawler.parse.pool import ParserPool
from webcrawler.records import Parsed
from webcrawler.responses import to_fetched
from webcrawler.store.records import Ticket, Visit
from webcrawler.web import urls

Accept = Callable[[Ticket, Parsed], Awaitable[bool]]


class Visitor:
    def __init__(
        self,
        frontier: Frontier,
        parser: ParserPool,
        renderer: Renderer,
        extraction: Extraction,
        accept: Accept | None,
    ) -> None:
        """`accept` is there in a signed-in crawl, and says whether an answer is the page's own."""
        self._accept, self._usual = accept, UsualQueries()
        self._frontier, self._parser, self._renderer, self._extraction = (
            frontier,
            parser,
            renderer,
            extraction,
        )

    async def accept_error(self, ticket: Ticket, served: Response) -> bool:
        """Whether an error or a wall is the page's own. If not, it is asked for again. Raises CrawlError."""
        if (
            self._accept
            and served.status >= 300
            and not await self._accept(ticket, await self._parse(ticket, served))
        ):
            return False
        return await self._frontier.accept_failure(ticket, served.status)

    async def visit(self, ticket: Ticket, served: Response) -> tuple[Response, Parsed, Visit] | None:
        """The response is the rendered one, where there is one. Raises CrawlError or CrawlClosingError.

        None where the answer came of a session that has ended, and the page is asked for again.
        """
        parsed = await self._parse(ticket, served)
        if self._renderer.wants(served, parsed):
            try:
                return await self._visit_in_browser(ticket, served, parsed.capture.head)
            except FetchError as error:
                parsed.fail(error.code, str(error))
        if self._accept and served.status < 400 and not await self._accept(ticket, parsed):
            return None
        visit = self._discover(ticket, served, parsed)
        if meta.EXTRACTORS in served.meta:
            await self._extract(ticket, served, parsed, is_live=False)
        return served, parsed, visit

    async def _visit_in_browser(
        self, ticket: Ticket, served: Response, head: bytes | None
    ) -> tuple[Response, Parsed, Visit] | None:
        async with self._renderer.render(served) as (response, route_anchors, tab):
            parsed = await self._parse(ticket, response, route_anchors, served.body)
            if self._accept and not await self._accept(ticket, parsed):
                return None
            visit = self._discover(ticket, response, parsed)
            visit.capture.head = head  # it goes with the body as served
            if is_live := self._renderer.is_asked_for(response) and not parsed.page.redirect:
                await tab.lend(response, self._extract(ticket, response, parsed, is_live=True))
        if not is_live:
            await self._extract(ticket, response, parsed, is_live=False)
        return response, parsed, visit

    async def _parse(
        self,
        ticket: Ticket,
        response: Response,
        anchors: Collection[str] = (),
        served_body: bytes | None = None,
    ) -> Parsed:
        traps = self._frontier.admission.traps
        hints = self.hints(ticket, bool(traps and traps.wants_text(ticket.url, ticket.mark)))
        if "rendered" in response.flags:
            hints = hints._replace(may_be_shell=False, route_anchors=anchors, served_body=served_body)
        if response.meta.get(meta.EXTRACTORS):
            hints = hints._replace(queries=self._usual.queries)
        return await self._parser.parse(to_fetched(response, ticket.url), hints)

    def hints(self, ticket: Ticket, wants_fingerprint: bool) -> Hints:
        """For the page as it is served."""
        return Hints(
            stored_digest=ticket.stored.digest if ticket.stored else None,
            wants_fingerprint=wants_fingerprint,
            may_be_shell=self._frontier.options.render == "auto",
            is_signed_in=bool(self._accept) and self._frontier.scope.is_start_site(urls.origin(ticket.url)),
        )

    def _discover(self, ticket: Ticket, response: Response, parsed: Parsed) -> Visit:
        if ticket.given_up:
            parsed.fail(ErrorCode.GIVEN_UP, ticket.given_up)
        visit, known = discover(self._frontier, ticket, parsed), response.meta
        known[meta.NEW_LINKS] = list(ticket.new_links or ())
        visit.seconds, visit.capture.variant = known.get("download_latency"), ticket.variant
        visit.certificate_expires = known.get("certificate_expires")
        return visit

    async def _extract(self, ticket: Ticket, response: Response, parsed: Parsed, *, is_live: bool) -> None:
        if 200 <= response.status < 300:
            extractors = [
                each for each in response.meta.get(meta.EXTRACTORS, ()) if is_live or not each.render
            ]
            if extractors and "rendered" not in response.flags:
                response = self._usual.watched(response, parsed.answers or {})
            data = await self._extraction.run(extractors, response, partial(self._frontier.feed, ticket))
            for topic, values in data.items():
                parsed.page.data.setdefault(topic, []).extend(values)
