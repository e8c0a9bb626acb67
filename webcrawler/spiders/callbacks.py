"""What happens when a ticket's download has ended, and how the user's callbacks get their turn."""

from collections.abc import AsyncIterator
from functools import cached_property
from inspect import isawaitable
from typing import Any, cast

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import HtmlResponse, Response
from scrapy.spidermiddlewares.httperror import HttpError, HttpErrorMiddleware
from scrapy.spiders import CrawlSpider
from scrapy.utils.misc import arg_to_iter
from twisted.python.failure import Failure

from webcrawler import meta, signals
from webcrawler.errors import CrawlClosingError, CrawlError, ErrorCode
from webcrawler.frontier.discovery import discover
from webcrawler.frontier.frontier import Frontier
from webcrawler.handlers.errors import fetch_error, request_failure
from webcrawler.items import Page
from webcrawler.parts import has_users_spider
from webcrawler.records import Parsed
from webcrawler.responses import to_fetched
from webcrawler.spiders.requests import TicketRequests, is_from_a_rule, moved
from webcrawler.spiders.visitor import Visitor
from webcrawler.store.records import Kind, Reason, Ticket, Visit
from webcrawler.supervisor import Supervisor


class Callbacks:
    def __init__(
        self,
        crawler: Crawler,
        frontier: Frontier,
        visitor: Visitor,
        requests: TicketRequests,
        supervisor: Supervisor,
    ) -> None:
        self._crawler, self._spider = crawler, cast("CrawlSpider", crawler.spider)
        self._frontier, self._visitor, self._requests, self._supervisor = (
            frontier,
            visitor,
            requests,
            supervisor,
        )
        self._follows_redirects = crawler.settings.getbool("REDIRECT_ENABLED")
        # As a spider middleware, it would keep error pages from the store.
        self._http_errors = HttpErrorMiddleware(crawler.settings)
        self._http_errors.crawler = crawler

    @cached_property
    def _has_only_our_code(self) -> bool:
        """Whether no callback or spider middleware could add to a page's outputs, or look at them."""
        has_callbacks = has_users_spider(self._crawler) or any(rule.callback for rule in self._spider.rules)
        middlewares = self._crawler.engine.scraper.spidermw.middlewares
        return not has_callbacks and all(
            type(each).__module__.startswith("webcrawler.") for each in middlewares
        )

    def on_response(self, response: Response, cb_kwargs: dict[str, Any]) -> Any:
        """Returns what a callback may."""
        ticket: Ticket = response.meta[meta.TICKET]
        if ticket.kind is Kind.PAGE:
            return self._page(ticket, response, cb_kwargs)
        if ticket.kind is Kind.REQUEST:
            return self._answered(ticket, response, cb_kwargs)
        self._frontier.dispatcher.resolve(ticket, to_fetched(response))
        return None

    async def _answered(
        self, ticket: Ticket, response: Response, cb_kwargs: dict[str, Any]
    ) -> AsyncIterator[Any]:
        """Until its callback is through, a resume would make the request again."""
        self._frontier.note_outcome(ticket, f"it answered {response.status}" * (response.status >= 400))
        ticket.carrier = None
        try:
            async for output in self._adopted(self._call_back(ticket, response, cb_kwargs), ticket):
                yield output
        finally:
            self._finish(ticket)

    async def _page(
        self, ticket: Ticket, served: Response, cb_kwargs: dict[str, Any]
    ) -> AsyncIterator[Any] | None:
        try:
            is_doubtful = served.status >= 400 or ticket.wall
            if is_doubtful and not await self._visitor.accept_error(ticket, served):
                return None
            if not (visited := await self._visitor.visit(ticket, served)):
                return None
        except (CrawlError, CrawlClosingError) as error:
            self._leave_queued(error)
            return None
        response, parsed, visit = visited
        self._crawler.signals.send_catch_log(signals.page_parsed, parsed=parsed)
        if not self._has_only_our_code or ticket.request or parsed.page.redirect or response.status >= 300:
            return self._outputs_of_page(ticket, response, cb_kwargs, parsed, visit)
        # The same, for most pages of most crawls, without Scrapy's generators and its task for each output.
        try:
            if ticket.new_links:
                async for _ in self._adopted(self._call_back(ticket, response, cb_kwargs), ticket, parsed):
                    pass
        finally:  # a failing dupefilter does not cost the page
            for page in self._frontier.complete(visit, parsed, follow_redirect=False):
                await self._crawler.engine.scraper.start_itemproc_async(page, response=served)
            self._finish(ticket)
        return None

    async def _outputs_of_page(
        self, ticket: Ticket, response: Response, cb_kwargs: dict[str, Any], parsed: Parsed, visit: Visit
    ) -> AsyncIterator[Any]:
        """The links first and the page last, so that no page is stored before its links are queued."""
        redirect = parsed.page.redirect
        is_moved = bool(redirect) and self._lets_redirect(response)
        outputs = (
            self._lead_on(ticket, response, redirect)
            if redirect and is_moved
            else self._call_back(ticket, response, cb_kwargs)
        )
        try:
            async for output in self._adopted(outputs, ticket, parsed):
                yield output
        finally:  # a subclass's failing callback does not cost the page
            for page in (pages := self._frontier.complete(visit, parsed, follow_redirect=is_moved)):
                yield page
            if not is_moved:  # else it may be asked again, or its target may need its request
                self._finish(ticket)
        # While the first page of a loop is held back, it may yet turn out to be a cookie gate.
        if is_moved and redirect in (way := _way_to(ticket)) and any(page.url == way[0] for page in pages):
            async for output in self._adopted(self._looped(ticket, response), ticket):
                yield output

    def _looped(self, ticket: Ticket, response: Response) -> AsyncIterator[Any]:
        assert response.request
        if errback := self._errback(ticket, response.request):
            return _outputs(
                errback(request_failure(IgnoreRequest("it redirects in a loop"), response.request))
            )
        if ticket.request and ticket.rule is None:
            self._spider.logger.warning("No callback for %s: it redirects in a loop.", ticket.url[:200])
        return _outputs(None)

    def on_failure(self, failure: Failure) -> AsyncIterator[Any] | None:
        ticket: Ticket = cast("Any", failure).request.meta[meta.TICKET]
        assert failure.value
        if isinstance(failure.value, MemoryError):  # no fault of the page's
            raise failure.value
        if isinstance(failure.value, CrawlError | CrawlClosingError):
            self._leave_queued(failure.value)
        elif ticket.kind in (Kind.PAGE, Kind.REQUEST):
            return self._failed(ticket, failure, failure.value)
        else:
            self._frontier.dispatcher.resolve(ticket, fetch_error(failure.value))
        return None

    async def _failed(self, ticket: Ticket, failure: Failure, exception: BaseException) -> AsyncIterator[Any]:
        """A page whose download fails is a page with an error."""
        frontier, error = self._frontier, fetch_error(exception)
        if ticket.kind is Kind.REQUEST:
            frontier.note_outcome(ticket, str(error))
        elif error.code in (ErrorCode.SKIPPED, ErrorCode.PRIVATE):
            frontier.take_back(ticket, Reason.PRIVATE if error.code is ErrorCode.PRIVATE else Reason.DENIED)
        else:
            try:
                if not await frontier.accept_failure(ticket, None, error.code):
                    return
            except CrawlClosingError:
                return
            parsed = Parsed(Page(ticket.url)).fail(error.code, str(error))
            for page in frontier.complete(discover(frontier, ticket, parsed), parsed):
                yield page
        errback = self._errback(ticket, cast("Any", failure).request)
        self._finish(ticket)
        if errback:
            async for output in self._adopted(_outputs(errback(failure)), ticket):
                yield output
        elif ticket.request and ticket.rule is None:
            self._spider.logger.warning("No answer from %s: %s.", ticket.url[:200], error)

    def _leave_queued(self, error: Exception) -> None:
        if isinstance(error, CrawlError):
            self._supervisor.fail(error)

    def _finish(self, ticket: Ticket) -> None:
        ticket.carrier = None
        if ticket.request:
            self._requests.forget(ticket)

    def _lets_redirect(self, response: Response) -> bool:
        """By the rules of Scrapy's RedirectMiddleware."""
        get, handled = response.meta.get, getattr(self._spider, "handle_httpstatus_list", ())
        is_handled = get("handle_httpstatus_all") or response.status in get("handle_httpstatus_list", handled)
        return (
            self._follows_redirects
            and not get("dont_redirect")
            and not (is_handled and response.status >= 300)
        )

    async def _lead_on(self, ticket: Ticket, response: Response, url: str) -> AsyncIterator[Request]:
        """A redirect's target inherits the user's callback. If it is no new page, ask for it anyway."""
        own: Request | None = response.meta.get(meta.OWN_REQUEST)
        if not (own and (own.callback or own.errback)) or url in _way_to(ticket):
            return
        frontier, target = self._frontier, self._frontier.ticket(url, ticket)
        target.may_be_file, target.is_start, target.ignores_robots = (
            True,
            ticket.is_start,
            ticket.ignores_robots,
        )
        refusal = frontier.admission.refusal(target)
        is_adopted = refusal is Reason.OFFSITE and ticket.is_start and not frontier.options.hosts
        if frontier.seen.is_taken(url) or (refusal and not is_adopted):
            hop = moved(own, url).copy()
            hop.meta.pop("is_start_request", None)
            yield hop

    def _call_back(self, ticket: Ticket, response: Response, cb_kwargs: dict[str, Any]) -> AsyncIterator[Any]:
        """The request's own callback, its rule's, or the start URLs'; for an HTTP error, the errback."""
        spider, own = self._spider, response.meta.get(meta.OWN_REQUEST)
        assert response.request
        try:
            self._http_errors.process_spider_input(response)
        except HttpError as error:
            if errback := self._errback(ticket, response.request):
                return _outputs(errback(request_failure(error, response.request)))
            self._http_errors.process_spider_exception(response, error)
            if own and own.callback:
                spider.logger.warning(
                    "No callback for %s: it answered %d.", ticket.url[:200], response.status
                )
            # A 3xx that leads nowhere still has links.
            return spider.parse_with_rules(
                response, None, {}, response.status < 400 and not (own and own.callback)
            )
        if own or response.status >= 300:
            self._frontier.note_started()
        if own and own.callback:
            return _outputs(own.callback(response, **cb_kwargs))
        if ticket.rule is None:
            callback = (
                spider.parse_start_url if own or ticket.is_start else None
            )  # else an extractor named it
            return self._with_rules(response, callback, cb_kwargs, self._frontier.options.follow)
        rule = spider.rules[ticket.rule]
        follow = rule.follow and self._frontier.options.follow
        return self._with_rules(response, self._method(rule.callback), rule.cb_kwargs | cb_kwargs, follow)

    def _with_rules(
        self, response: Response, callback: Any, cb_kwargs: dict[str, Any], follow: bool
    ) -> AsyncIterator[Any]:
        outputs = self._spider.parse_with_rules(response, callback, cb_kwargs, follow)
        if isinstance(response, HtmlResponse) or not (follow and response.meta.get(meta.NEW_LINKS)):
            return outputs
        # Scrapy's rules pass over all but HTML, and a document has links too.
        as_html = HtmlResponse(response.url, request=response.request)
        return _chained(outputs, self._spider.parse_with_rules(as_html, None, {}))

    def _errback(self, ticket: Ticket, request: Request) -> Any:
        errback = own.errback if (own := request.meta.get(meta.OWN_REQUEST)) else None
        return errback or (ticket.rule is not None and self._method(self._spider.rules[ticket.rule].errback))

    def _method(self, method: Any) -> Any:
        return getattr(self._spider, method, None) if isinstance(method, str) else method

    async def _adopted(
        self, outputs: AsyncIterator[Any], source: Ticket, parsed: Parsed | None = None
    ) -> AsyncIterator[Any]:
        """A callback's outputs, each request with a note of its source."""
        engine, nofollow = self._crawler.engine, parsed.nofollow if parsed else ()
        async for output in outputs:
            if not isinstance(output, Request):
                yield output
            elif nofollow and is_from_a_rule(output) and output.url.partition("#")[0] in nofollow:
                continue  # from Scrapy's own link extractor
            elif any(engine.scraper.spidermw.methods["process_spider_output"]):
                request = self._requests.adopt(output, source)
                request.meta["depth"] = 0 if request.meta.get("depth_reset") else (source.depth or 0) + 1
                yield request
            else:  # with no middleware to pass, yielding it would only cost a task
                engine.crawl(self._requests.adopt(output, source))


def _way_to(ticket: Ticket) -> list[str]:
    return [*(url for url, _ in ticket.redirects), ticket.url]


async def _outputs(returned: Any) -> AsyncIterator[Any]:
    """Whatever a callback may return."""
    returned = await returned if isawaitable(returned) and not isinstance(returned, Request) else returned
    if isinstance(returned, AsyncIterator):
        async for output in returned:
            yield output
    elif isinstance(returned, Failure):
        returned.raiseException()
    else:
        for output in arg_to_iter(returned):
            yield output


async def _chained(*streams: AsyncIterator[Any]) -> AsyncIterator[Any]:
    for stream in streams:
        async for output in stream:
            yield output
