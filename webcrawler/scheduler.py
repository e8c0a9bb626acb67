"""Scrapy's scheduler: it offers requests to the frontier, and turns the frontier's tickets into requests."""

import asyncio
import logging
from collections import Counter, deque
from dataclasses import replace
from math import inf
from time import time

from scrapy import Request, Spider, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter
from scrapy.utils.misc import build_from_crawler, load_object
from twisted.internet.defer import Deferred

from webcrawler import meta
from webcrawler.frontier.frontier import Frontier
from webcrawler.parse.pool import ParserPool
from webcrawler.parts import part
from webcrawler.signals import heard_signals
from webcrawler.spiders.links import allowed_hosts
from webcrawler.spiders.requests import TicketRequests, is_from_a_rule, is_plain
from webcrawler.store.records import Kind, Reason, Ticket
from webcrawler.store.writer import Writer
from webcrawler.web import urls

logger = logging.getLogger(__name__)

_FEW_PAGES = 8
_MOST_WARNINGS = 10  # for each reason to refuse a request
# Scheduling a request is the only public way to wake the engine. This one goes nowhere.
_WAKE_UP = Request("about:blank", dont_filter=True)
_UNUSUAL_SIGNALS = {
    "request_scheduled": "is sent for about:blank too, and not for start, sitemap or redirect URLs",
    "robots_parsed": "is never sent: webcrawler reads robots.txt itself",
}


class FrontierScheduler(BaseScheduler):
    """A GET for a new URL of the site becomes a page. Any other request is downloaded, and not stored."""

    supports_skip_dupefilter_once = True

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._frontier, self._parser = part(crawler, Frontier), part(crawler, ParserPool)
        self._requests, self._progress = part(crawler, TicketRequests), part(crawler, Writer).progress
        self.df: BaseDupeFilter = build_from_crawler(
            load_object(crawler.settings["DUPEFILTER_CLASS"]), crawler
        )
        self._depth_priority = crawler.settings.getint("DEPTH_PRIORITY")
        # Each page in hand becomes an item, even once the count is reached.
        self._counts_items = bool(crawler.settings.getint("CLOSESPIDER_ITEMCOUNT"))
        self._ticketless: deque[Request] = deque()  # refused, or for no web URL
        self._deferred: dict[int, int] = {}  # under DEPTH_LIMIT: by url id, the level that a page waits for
        self._warnings: Counter[Reason] = Counter()
        self._alarm: tuple[float, asyncio.TimerHandle] | None = None
        self._frontier.dispatcher.wake = self._wake_engine
        self._frontier.dispatcher.is_downloading = self._is_downloading

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> "FrontierScheduler":
        return cls(crawler)

    def open(self, spider: Spider) -> Deferred[None] | None:
        self._spider, self._allowed_hosts = spider, allowed_hosts(spider)
        self._crawler.signals.connect(self._follow_allowed_domains, signals.spider_idle)
        for name, difference in _UNUSUAL_SIGNALS.items():
            if getattr(signals, name) in heard_signals(self._crawler):
                logger.warning("%s %s.", name, difference)
        for ticket in self._requests.left_waiting():
            self._frontier.dispatcher.requeue(ticket)
        return self.df.open()

    def _follow_allowed_domains(self) -> None:
        if (hosts := allowed_hosts(self._spider)) != self._allowed_hosts:
            self._allowed_hosts = hosts
            self._frontier.set_hosts(hosts)

    def close(self, reason: str) -> Deferred[None] | None:
        if self._alarm:
            self._alarm[1].cancel()
        return self.df.close(reason)

    def __len__(self) -> int:
        return self._frontier.queues.page_count + self._frontier.queues.other_count

    def has_pending_requests(self) -> bool:
        return self._frontier.has_work or bool(self._ticketless)

    def enqueue_request(self, request: Request) -> bool:
        if request is _WAKE_UP:
            return True
        ticket: Ticket | None = request.meta.get(meta.TICKET)
        if ticket and ticket.carrier and (ticket.kind is not Kind.REQUEST or request.url == ticket.exact_url):
            ticket.carrier = request  # a retry, or a middleware's stand-in
            self._frontier.dispatcher.requeue(ticket)
            return True
        if ticket:  # it was redirected
            request = self._requests.adopt(request, ticket)
            if ticket.kind is Kind.REQUEST:
                self._requests.forget(ticket)
        is_unfiltered = request.meta.pop("skip_dupefilter_once", False) or request.dont_filter
        if not is_unfiltered and self.df.request_seen(request):
            self.df.log(request, self._spider)
            return False
        source: Ticket | None = request.meta.pop(meta.SOURCE, None)
        if source and not is_unfiltered and (link := self._plain_link(request, source)):
            is_taken = self._frontier.offer(link, is_admitted=True)
        else:
            is_taken = self._offer(request, source, is_unfiltered=is_unfiltered)
        self._crawler.stats.inc_value("scheduler/enqueued", is_taken)
        return is_taken

    def _plain_link(self, request: Request, source: Ticket) -> Ticket | None:
        """The ticket that was made when the link was found, if a rule has taken that link as it is."""
        ticket = source.new_links.get(request.url) if source.new_links else None
        if not (ticket and is_plain(request)) or ticket.turn or self._frontier.settings.depth_limit:
            return None
        ticket.rule, ticket.mark = request.meta["rule"], source.link_mark
        ticket.priority = request.priority - (ticket.depth or 0) * self._depth_priority
        ticket.may_be_file = not request.meta.get("verbatim_url")
        return ticket

    def _offer(self, request: Request, source: Ticket | None, *, is_unfiltered: bool) -> bool:
        # A rule's request that is to pass the dupefilter, such as a callback's retry, counts as the user's.
        frontier, is_own = self._frontier, is_unfiltered or not is_from_a_rule(request)
        is_start = request.meta.get("is_start_request", False)
        if is_link := not is_own and request.meta.get("verbatim_url", False):
            url = identity = request.url
        elif urls.is_web(request.url.lower()) and (url := urls.parse_typed(request.url) or ""):
            identity = (urls.start_identity if is_start else urls.identity)(
                url, frontier.options.ignore_params
            )
        else:
            self._ticketless += [request] * is_own
            return is_own
        ticket = frontier.ticket(identity, source)
        if is_own:
            self._follow_allowed_domains()
            ticket.ignores_robots = request.meta.get("dont_obey_robotstxt", False)
            if (exact_url := url.partition("#")[0]) != identity.partition("#")[0]:
                ticket.exact_url = exact_url  # with the parameters that are no part of the identity
        if request.meta.pop("depth_reset", False):
            ticket.depth = 0
        ticket.priority = request.priority - (ticket.depth or 0) * self._depth_priority
        ticket.may_be_file, ticket.mark = not is_link, 0 if is_own else ticket.mark
        if is_start:
            frontier.adopt(identity)
        # After a sign-in, the crawl proper starts where its callback leads.
        is_start |= bool(
            source and source.is_start and source.kind is Kind.REQUEST and identity in frontier.scope
        )
        is_page = request.method == "GET" and not request.body and "@" not in urls.origin(url)
        is_deferred = (ticket.depth or 0) >= self._deferred.get(ticket.id, inf)
        if is_page and not (is_deferred or frontier.seen.is_taken(identity)):
            self._requests.save(request, frontier.as_start(ticket) if is_start else ticket)
            if frontier.offer(ticket):
                return True
            if (
                ticket.refusal is Reason.DEPTH
                and (depth := ticket.depth or 0) <= frontier.settings.depth_limit
            ):
                self._deferred[ticket.id] = depth
                return True
            self._requests.forget(ticket)
            if ticket.refusal is Reason.OFFSITE:
                ticket.request = None  # should its host join the crawl, it is a link like any other
            ticket = replace(ticket)  # the frontier keeps the one that it skipped
        elif is_page and not (request.callback or is_unfiltered):
            return False
        if is_own:
            ticket.is_start = is_start
            self._queue_own(request, ticket, urls.without_userinfo(url.partition("#")[0]))
        return is_own

    def _queue_own(self, request: Request, ticket: Ticket, url: str) -> None:
        """The user's request is no page, and still has to end in its callback or its errback."""
        frontier, depth_limit = self._frontier, self._frontier.settings.depth_limit
        # As in Scrapy, other sites are open to the user's code unless `allowed_domains` or `hosts` is set.
        is_open = not (frontier.options.hosts or self._allowed_hosts)
        may_leave = is_open or request.dont_filter or request.meta.get("allow_offsite")
        if not frontier.admission.is_own(url):
            ticket.refusal = None if may_leave else Reason.OFFSITE
        elif ticket.refusal is Reason.OFFSITE:
            ticket.refusal = None
        if depth_limit and (ticket.depth or 0) > depth_limit:
            ticket.refusal = Reason.DEPTH
        ticket.kind, ticket.url, ticket.exact_url, ticket.request = Kind.REQUEST, url, request.url, None
        self._requests.save(request, ticket)
        if ticket.refusal:
            self._ticketless.append(self._refused(ticket, ticket.refusal))
        else:
            frontier.dispatcher.requeue(ticket)

    def _refused(self, ticket: Ticket, reason: Reason) -> Request:
        request, why = (
            self._requests.own_request(ticket),
            self._frontier.admission.explain(ticket.url, reason),
        )
        self._requests.forget(ticket)
        is_heard = bool(request.errback) or is_from_a_rule(request)
        self._warnings[reason] += not is_heard
        level = logging.DEBUG if is_heard or self._warnings[reason] > _MOST_WARNINGS else logging.WARNING
        more = " More such are logged at DEBUG." * (self._warnings[reason] == _MOST_WARNINGS)
        logger.log(level, "Refused %s: %s.%s", ticket.url[:200], why, more)
        return request.replace(meta={**request.meta, meta.REFUSAL: why})

    def next_request(self) -> Request | None:
        if self._ticketless:
            return self._ticketless.popleft()
        while ticket := self._frontier.lease(new_pages=self._may_start_a_page()):
            self._crawler.stats.inc_value("scheduler/dequeued")
            request = (
                self._refused(ticket, ticket.refusal) if ticket.refusal else self._requests.build(ticket)
            )
            if ticket.kind is not Kind.ROBOTS or not self._fetches_robots(request):
                return request
            if self._crawler.engine.needs_backout():
                return None
        self._set_alarm()
        return None

    def _fetches_robots(self, request: Request) -> bool:
        """Whether the downloader has taken it past the engine, as ours may."""
        fetch = getattr(self._crawler.engine.downloader, "fetch_robots", None)
        return bool(fetch and fetch(request))

    def _may_start_a_page(self) -> bool:
        """Downloads must not run away from a slow extractor, nor stop while one huge page is parsed."""
        scraping = self._crawler.engine.scraper.slot
        in_hand = len(scraping.active) if scraping else 0
        # Many may wait for the parser only once pages have proved to get through what follows it.
        away = 0 if self._counts_items else min(self._parser.pages_away, _FEW_PAGES + self._progress.pages)
        return in_hand - away < 2 * self._frontier.settings.concurrency + 8

    def _is_downloading(self, ticket: Ticket) -> bool:
        request = ticket.carrier
        return request in self._crawler.engine.downloader.active and meta.IN_BROWSER not in request.meta

    def _set_alarm(self) -> None:
        """With nothing in flight, the engine would not ask again for five seconds."""
        due = self._frontier.queues.next_waking
        if due is None or (self._alarm and self._alarm[0] <= due):
            return
        if self._alarm:
            self._alarm[1].cancel()
        self._alarm = due, asyncio.get_running_loop().call_later(max(due - time(), 0.001), self._ring)

    def _ring(self) -> None:
        self._alarm = None
        self._wake_engine()

    def _wake_engine(self) -> None:
        if self._crawler.engine.running:
            self._crawler.engine.crawl(_WAKE_UP)
