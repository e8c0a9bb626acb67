"""Trying again after a failure or a refusal, and telling each host's pace how it answers."""

import logging
from time import time
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadConnectionRefusedError, DownloadFailedError
from scrapy.http import Response
from scrapy.utils.misc import load_object

from webcrawler import meta
from webcrawler.context import context_of
from webcrawler.frontier.outages import Outage
from webcrawler.frontier.pacing import parse_retry_after
from webcrawler.frontier.queues import Host
from webcrawler.frontier.refusals import Refusals
from webcrawler.web import urls

logger = logging.getLogger(__name__)

_REFUSALS = (429, 503)
_FIRST_WAIT = 0.5
_LONGEST_WAIT = 60
_LONG_PAUSE = 10
_SHUT = "the host is refusing all requests for five minutes or more"

_SENT_AT = "webcrawler_sent_at"
_SPEED_CONTROL = "webcrawler_speed_control"
_OUTAGE_CONTROL = "webcrawler_outage_control"


class HostShutError(DownloadFailedError):
    """The request was not sent, since its host has been given up."""


class _Watch:
    """What one host's answers have shown."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self.pace = host.pace
        self.refusals = Refusals(host.pace)
        self.outage = Outage()
        self.was_reported = False


class RetryMiddleware:
    """A failure gets RETRY_TIMES retries. A 429 or 503 gets as many as it takes, unless the user set that."""

    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        enabled = settings.getbool("RETRY_ENABLED")
        context = context_of(crawler)
        self._queues = context.queues
        self._stats = crawler.stats
        self._times = settings.getint("RETRY_TIMES") if enabled else 0
        self._counts_every_retry = bool(settings.getpriority("RETRY_TIMES")) or not enabled
        self._statuses = {int(status) for status in settings.getlist("RETRY_HTTP_CODES")}
        self._errors = tuple(load_object(error) for error in settings.getlist("RETRY_EXCEPTIONS"))
        self._watches: dict[str, _Watch] = {}
        if context.progress.started:  # a resumed crawl may have only refused pages left
            self._watch(context.starts.first).refusals.control = context.starts.first

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> None:
        request.meta[_SENT_AT] = now = time()
        if self._watch(request.url).pace.is_shut(now):
            raise HostShutError(f"given up: {_SHUT}")

    def process_response(self, request: Request, response: Response) -> Request | Response:
        watch, status = self._watch(request.url), response.status
        if _SPEED_CONTROL in request.meta or _OUTAGE_CONTROL in request.meta:
            self._control_answered(watch, request, response)
        elif status in _REFUSALS:
            return self._refused(watch, request, response) or response
        elif status in self._statuses:
            return self._failed(watch, request) or response
        else:
            self._served(watch, request, status)
        return response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        watch = self._watch(request.url)
        if _SPEED_CONTROL in request.meta or _OUTAGE_CONTROL in request.meta:
            self._control_answered(watch, request, None)
        elif isinstance(exception, self._errors) and not isinstance(exception, HostShutError):
            if isinstance(exception, DownloadConnectionRefusedError) and watch.refusals.control:
                watch.outage.begin(time())
            return self._failed(watch, request)
        return None

    def _watch(self, url: str) -> _Watch:
        origin = urls.origin(url)
        if not (watch := self._watches.get(origin)):
            watch = self._watches[origin] = _Watch(self._queues.host(origin))
        return watch

    def _served(self, watch: _Watch, request: Request, status: int) -> None:
        was_paused = watch.pace.rounds_refused
        # Redirects, error pages and robots.txt often come from a proxy that outlives the site behind it.
        if meta.TICKET in request.meta and (status < 300 or status == 304):
            watch.refusals.control = request.url
        watch.refusals.served(request.url, time())
        watch.outage.end()
        if was_paused:
            self._queues.line_up(watch.host)

    def _refused(self, watch: _Watch, request: Request, response: Response) -> Request | None:
        if meta.ERRAND in request.meta and request.meta.get("dont_retry") and not watch.refusals.control:
            return None  # a link check on a site that we do not crawl is not waited for
        now, retry_after = time(), _retry_after(response)
        wait = watch.refusals.refused(request.url, now, request.meta.get(_SENT_AT, now), retry_after)
        self._send_due_control(watch)
        pause = watch.pace.ready_at - now - watch.pace.floor

        if watch.pace.is_shut(now):
            why = _SHUT
            self._queues.line_up(watch.host)  # so that its other pages fail now
        elif wait is None:
            why = "this page stays refused while others are served"
        elif response.status not in self._statuses or (
            meta.IMPATIENT in request.meta and pause > _LONG_PAUSE
        ):
            why = "refused"
        elif retry := self._retry(request, wait, is_free=self._is_patient(request)):
            if pause > _LONG_PAUSE and not watch.was_reported:
                watch.was_reported = True
                logger.warning("Waiting for %s, which answers %d.", watch.host.origin, response.status)
            return retry
        else:
            why = "refused, with no retry left (RETRY_TIMES)"
        watch.refusals.forget(request.url)
        request.meta[meta.GIVEN_UP] = f"given up after status {response.status}: {why}"
        return None

    def _failed(self, watch: _Watch, request: Request) -> Request | None:
        now, retries = time(), request.meta.get("retry_times", 0)
        if self._is_patient(request):
            if pause := watch.outage.pause(now):
                watch.pace.told_to_wait(now, pause)
                return self._retry(request, pause, is_free=True)
            if not retries and watch.outage.page_failed() and watch.refusals.control:
                self._send_control(watch.refusals.control, _OUTAGE_CONTROL)
        return self._retry(request, min(_FIRST_WAIT * 2 ** min(retries, 10), _LONGEST_WAIT), is_free=False)

    def _is_patient(self, request: Request) -> bool:
        """Whether to wait for the host for as long as it takes, whatever RETRY_TIMES is."""
        limits = (meta.IMPATIENT, "max_retry_times", "dont_retry")
        return not self._counts_every_retry and all(request.meta.get(key, False) is False for key in limits)

    def _retry(self, request: Request, wait: float, *, is_free: bool) -> Request | None:
        retries = request.meta.get("retry_times", 0)
        if not is_free:
            if retries >= request.meta.get("max_retry_times", self._times) or request.meta.get("dont_retry"):
                self._stats.inc_value("retry/max_reached")
                return None
            retries += 1
        self._stats.inc_value("retry/count")
        return request.replace(meta=request.meta | {"retry_times": retries, meta.NOT_BEFORE: time() + wait})

    def _control_answered(self, watch: _Watch, request: Request, response: Response | None) -> None:
        now = time()
        served = response is not None and response.status < 500 and response.status not in _REFUSALS
        retry_after = None if served or response is None else _retry_after(response)
        if _SPEED_CONTROL in request.meta:
            watch.refusals.control_answered(now, request.meta.get(_SENT_AT, now), retry_after, served=served)
            self._send_due_control(watch)
            self._queues.line_up(watch.host)
        elif served:
            watch.outage.end()
        else:
            watch.outage.begin(now)
            watch.pace.told_to_wait(now, retry_after)

    def _send_due_control(self, watch: _Watch) -> None:
        if url := watch.refusals.take_control():
            self._send_control(url, _SPEED_CONTROL)

    def _send_control(self, url: str, kind: str) -> None:
        """Ask again for a page that was served. It is the host that must answer, not a cache."""
        self._stats.inc_value("retry/controls")
        control_meta = {kind: True, meta.ERRAND: True, "verbatim_url": True, "dont_cache": True}
        headers = {"Cache-Control": "no-cache"}
        self._queues.add_first(Request(url, _discard, headers=headers, meta=control_meta, errback=_discard))


def _retry_after(response: Response) -> float | None:
    return parse_retry_after((response.headers.get("Retry-After") or b"").decode("latin-1"), time())


def _discard(outcome: Any) -> None:
    """A control's answer has done its work by the time it reaches the spider."""
