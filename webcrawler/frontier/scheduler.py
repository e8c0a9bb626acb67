"""Scrapy's scheduler: requests come in through the gate, and go out in turn, as each host allows."""

import asyncio
from time import time
from typing import Self

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter
from scrapy.utils.misc import build_from_crawler, load_object

from webcrawler import meta
from webcrawler.context import context_of
from webcrawler.errors import CrawlError
from webcrawler.frontier.errands import WAKE_UP, Errands
from webcrawler.frontier.queues import Host
from webcrawler.frontier.robots import learn_robots
from webcrawler.spiders.requests import PageRequests
from webcrawler.store.records import Ticket
from webcrawler.web import urls

_MOST_UNREAD = 32


class HostScheduler(BaseScheduler):
    """Whatever has to wait does so here, where it holds no download slot and so holds up no other host."""

    supports_skip_dupefilter_once = True

    def __init__(self, crawler: Crawler, dupefilter: BaseDupeFilter) -> None:
        self._crawler = crawler
        self._context = context = context_of(crawler)
        self._gate, self._queues = context.gate, context.queues
        self._dupefilter = dupefilter
        self._errands = Errands(crawler)
        self._requests = PageRequests(crawler)
        concurrency = crawler.settings.getint("CONCURRENT_REQUESTS") or 1000
        per_host = crawler.settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
        self._per_host = per_host if per_host < concurrency else None
        self._most_in_hand = 2 * concurrency + 8
        self._most_robots = concurrency + 100
        self._busy_hosts: set[Host] = set()
        self._awaiting_robots: dict[Host, asyncio.Task[None]] = {}
        self._alarm: tuple[float, asyncio.TimerHandle] | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler, build_from_crawler(load_object(crawler.settings["DUPEFILTER_CLASS"]), crawler))

    def open(self, spider: Spider) -> None:
        if not self._context.progress.seeded:
            self._gate.admit_starts(self._context.starts.identities())
        if self._gate.depth_limit:
            self._gate.admit_level()  # an interruption may have come halfway through one

    def close(self, reason: str) -> None:
        if self._alarm:
            self._alarm[1].cancel()
        for task in self._awaiting_robots.values():
            task.cancel()

    def __len__(self) -> int:
        return self._queues.ticket_count + self._queues.request_count

    def has_pending_requests(self) -> bool:
        return bool(self._queues.request_count or (self._queues.ticket_count and self._gate.allowance > 0))

    def enqueue_request(self, request: Request) -> bool:
        if request is WAKE_UP:
            return True
        if meta.TICKET in request.meta or meta.ERRAND in request.meta:
            self._send_again(request)
            return True
        for_page = self._requests.with_identity(request)
        return for_page is not None and self._admit(for_page)

    def _admit(self, request: Request) -> bool:
        is_repeat = self._dupefilter.request_seen(request)
        unfiltered = request.meta.pop("skip_dupefilter_once", False) or request.dont_filter
        if request.method != "GET" or (is_repeat and unfiltered):
            request.meta[meta.ERRAND] = True  # a subclass's own business, and no page
            self._queues.add_request(request)
            return True
        if is_repeat:
            return False
        source = request.meta.pop(meta.FOUND_ON, None)
        saved = self._requests.save(request)
        ticket = self._gate.admit_link(request.url, source, request.meta.get("rule"), saved)
        if ticket and saved:
            self._requests.keep(ticket, request)
        return ticket is not None

    def _send_again(self, request: Request) -> None:
        not_before = request.meta.pop(meta.NOT_BEFORE, 0)
        if not_before and (ticket := request.meta.get(meta.TICKET)):
            ticket.attempts, ticket.not_before = request.meta.get("retry_times", 0), not_before
            self._context.store.frontier.update(ticket)
            self._context.progress.pauses[urls.origin(ticket.url)] = self._queues.host_of(
                ticket.url
            ).pace.ready_at
        self._queues.add_request(request, not_before)

    def next_request(self) -> Request | None:
        now = time()
        if self._busy_hosts:
            self._release_hosts()
        while host := self._queues.next_host(now):
            if self._per_host and self._is_busy(host):
                self._busy_hosts.add(host)
                self._queues.step_aside(host)
            elif host.requests:
                return self._send(self._queues.pop_request(host), host, now)
            elif not self._may_start_a_page():
                break
            elif host.robots is None and self._gate.obeys_robots:
                if len(self._awaiting_robots) >= self._most_robots:
                    break
                self._await_robots(host)
            elif request := self._start(self._queues.pop_ticket(host), host, now):
                return request
        self._set_alarm(now)
        return None

    def _may_start_a_page(self) -> bool:
        """Downloads must not run away from a slow extractor, nor stop while one huge page is parsed."""
        scraping = self._crawler.engine.scraper.slot
        in_hand = len(scraping.active) if scraping else 0
        unread = min(self._context.reader.backlog, _MOST_UNREAD)
        return self._gate.allowance > 0 and in_hand - unread < self._most_in_hand

    def _start(self, ticket: Ticket, host: Host, now: float) -> Request | None:
        if not self._gate.lets_out(ticket, host):
            return None
        request = self._requests.build(ticket)
        if ticket.not_before > now:  # a retry that was waiting when the crawl was interrupted
            self._queues.add_request(request, ticket.not_before)
            return None
        return self._send(request, host, now)

    def _send(self, request: Request, host: Host, now: float) -> Request:
        host.pace.sent(now)
        if self._per_host:
            host.in_flight.append(request)
        return request

    def _is_busy(self, host: Host) -> bool:
        active = self._crawler.engine.downloader.active
        host.in_flight = [request for request in host.in_flight if request in active]
        return len(host.in_flight) >= (self._per_host or 0)

    def _release_hosts(self) -> None:
        for host in [host for host in self._busy_hosts if not self._is_busy(host)]:
            self._busy_hosts.remove(host)
            self._queues.line_up(host)

    def _await_robots(self, host: Host) -> None:
        async def learn_rules() -> None:
            robots = await learn_robots(self._errands, host, self._context.user_agent)
            if robots.problem and self._context.resumes_only_on(host.origin):
                # Skipping its whole queue would pass a part of the site off as the whole.
                raise CrawlError(f"Cannot resume the crawl of {host.origin} for now: {robots.problem}.")
            del self._awaiting_robots[host]
            self._queues.line_up(host)
            self._errands.wake_engine()

        self._queues.step_aside(host)
        if host not in self._awaiting_robots:
            self._awaiting_robots[host] = self._context.run_task(learn_rules())

    def _set_alarm(self, now: float) -> None:
        """With nothing in flight, the engine would not ask again for five seconds."""
        due = self._queues.next_waking
        if due is None or (self._alarm and self._alarm[0] <= due):
            return
        if self._alarm:
            self._alarm[1].cancel()
        self._alarm = due, asyncio.get_running_loop().call_later(max(due - now, 0.001), self._ring)

    def _ring(self) -> None:
        self._alarm = None
        self._errands.wake_engine()
