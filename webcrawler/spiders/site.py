"""The spider."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Sequence
from functools import partial
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.link import Link
from scrapy.settings import BaseSettings
from scrapy.spiders import CrawlSpider, Rule
from twisted.python.failure import Failure

from webcrawler import components, meta, signals
from webcrawler.browser.chromium import check_browser_settings
from webcrawler.browser.errors import CrawlClosingError
from webcrawler.browser.network import Network
from webcrawler.browser.renderer import Renderer
from webcrawler.context import CrawlContext
from webcrawler.errors import CrawlError, ErrorCode
from webcrawler.extract.extraction import Extraction
from webcrawler.feeds.resume import prepare_refill
from webcrawler.fetch.guard import AddressGuard
from webcrawler.frontier.cookie_gates import CookieGates
from webcrawler.handlers.errors import fetch_error
from webcrawler.items import Page
from webcrawler.options.arguments import Options
from webcrawler.parse.messages import Reading
from webcrawler.parts import provide
from webcrawler.spiders.links import NewLinkExtractor, PageLink
from webcrawler.spiders.pages import failed_page
from webcrawler.spiders.requests import OWN_CALLBACKS
from webcrawler.spiders.visits import is_shell, visit
from webcrawler.store.records import Reason


class SiteSpider(CrawlSpider):
    """Crawls a whole site into one folder. A subclass may bring its own `rules` and `start_urls`."""

    name = "site"
    rules: Sequence[Rule] = (Rule(NewLinkExtractor()),)

    context: CrawlContext
    cookie_gates: CookieGates
    _renderer: Renderer
    _stored_pages: Iterable[Page]

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        components.install(settings)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **arguments: Any) -> Self:
        """Check the arguments and take the folder, before Scrapy opens any feed. Raises CrawlError."""
        own = {
            name: arguments.pop(name) for name, value in list(arguments.items()) if cls._is_own(name, value)
        }
        options = Options.parse(arguments)
        check_browser_settings(crawler.settings)
        spider = super().from_crawler(crawler, *args, **own)
        spider.context = CrawlContext(crawler, options, spider)
        context = spider.context
        provide(spider, context.options, context.credentials, context.guard, context.store)
        spider.cookie_gates = CookieGates(crawler, spider.context.gate)
        spider._renderer = Renderer(crawler, options, partial(is_shell, context))
        provide(spider, spider._renderer, Network(crawler, context))
        spider._stored_pages = prepare_refill(crawler.settings, spider.context.store)
        return spider

    @classmethod
    def _is_own(cls, name: str, value: Any) -> bool:
        """Arguments from scrapyd or `Crawler`, and a subclass's own attributes, are not the crawl's."""
        is_subclass_own = (
            hasattr(cls, name) and not hasattr(SiteSpider, name) and name not in Options.model_fields
        )
        return is_subclass_own or isinstance(value, Extraction) or name in ("_job", "_version", "start_urls")

    @property
    def guard(self) -> AddressGuard:
        return self.context.guard

    async def start(self) -> AsyncIterator[Any]:
        """On a resume, put the stored pages into the feed again. The scheduler queues the start URLs."""
        for page in self._stored_pages:
            yield page
            await asyncio.sleep(0)  # while downloads are at their limit, the engine does not pause for us

    def parse_page(self, response: Response, **cb_kwargs: Any) -> Any:
        """Every page's callback: hands over to the request's own, its rule's, or the start URLs'."""
        if callback := response.meta.get(OWN_CALLBACKS, [None])[0]:
            return self.parse_with_rules(response, callback, cb_kwargs, follow=False)
        if "rule" in response.meta:
            return self._callback(response, **cb_kwargs)
        return self._parse(response, **cb_kwargs)

    async def parse_with_rules(
        self, response: Response, callback: Any, cb_kwargs: dict[str, Any], follow: bool = True
    ) -> AsyncIterator[Any]:
        """The links first and the page last, so that no page is stored before its links are queued."""
        try:
            response, page, reading = await visit(self.context, self._renderer, response)
        except CrawlClosingError:
            return
        except CrawlError as error:
            self.context.fail(error)
            return
        assert response.request
        self.crawler.signals.send_catch_log(signals.page_read, url=page.url, reading=reading)
        callback = callback if 200 <= response.status < 300 else None
        try:
            if not page.redirect and response.status < 400:
                follow = follow and self.context.options.follow
                async for output in super().parse_with_rules(response, callback, cb_kwargs, follow):
                    if not isinstance(output, Request):
                        yield output
                    elif not self._adopt(output, response, reading):
                        continue
                    elif self.crawler.engine.scraper.spidermw.middlewares:
                        yield output
                    else:  # with no middleware to pass, yielding it would only cost a task
                        self.crawler.engine.crawl(output)
        finally:  # a subclass's failing callback does not cost the page
            for output in self.cookie_gates.settle(page, response.request):
                yield output

    def _adopt(self, request: Request, response: Response, reading: Reading) -> bool:
        """Note where a request comes from. False for a nofollow link from Scrapy's own extractor."""
        request.meta.pop(meta.TICKET, None)
        request.meta[meta.FOUND_ON] = response.meta[meta.TICKET]
        return "rule" not in request.meta or request.url.partition("#")[0] not in reading.nofollow

    def _build_request(self, rule_index: int, link: Link) -> Request:
        request_meta = {"rule": rule_index, "verbatim_url": isinstance(link, PageLink)}
        return Request(link.url, meta=request_meta | {"link_text": link.text} if link.text else request_meta)

    async def page_failed(self, failure: Failure) -> AsyncIterator[Any]:
        """Every page's errback. A download that fails is a page with an error."""
        request: Request = failure.request  # type: ignore[attr-defined]
        ticket, error = request.meta[meta.TICKET], failure.value
        assert error
        if isinstance(error, CrawlError):
            self.context.fail(error)
        if isinstance(error, CrawlError | CrawlClosingError):
            return
        if isinstance(error, IgnoreRequest):
            self.context.gate.take_back(
                ticket, Reason.PRIVATE if fetch_error(error).code is ErrorCode.PRIVATE else Reason.DENIED
            )
            return
        for output in self.cookie_gates.settle(
            failed_page(self.context, ticket, str(fetch_error(error))), request
        ):
            yield output
        errback = request.meta.get(OWN_CALLBACKS, [None, None])[1]
        if errback or ticket.rule is not None:
            async for output in self._handle_failure(failure, errback or self._rules[ticket.rule].errback):
                yield output
