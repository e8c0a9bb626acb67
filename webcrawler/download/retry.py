"""Trying again after a failure, and telling each host's pace how it answers."""

from time import time
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.misc import load_object

from webcrawler import meta
from webcrawler.context import context_of
from webcrawler.frontier.pacing import parse_retry_after

_SENT_AT = "webcrawler_sent_at"


class RetryMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        self._queues = context_of(crawler).queues
        self._times = settings.getint("RETRY_TIMES") if settings.getbool("RETRY_ENABLED") else 0
        self._statuses = {int(status) for status in settings.getlist("RETRY_HTTP_CODES")}
        self._errors = tuple(load_object(error) for error in settings.getlist("RETRY_EXCEPTIONS"))

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> None:
        request.meta[_SENT_AT] = time()

    def process_response(self, request: Request, response: Response) -> Request | Response:
        pace, now = self._queues.host_of(request.url).pace, time()
        if response.status in (429, 503):
            asked = (response.headers.get("Retry-After") or b"").decode("latin-1")
            pace.refused(now, request.meta.get(_SENT_AT, now), parse_retry_after(asked, now))
        else:
            pace.served(now)
        return (response.status in self._statuses and self._again(request)) or response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        return self._again(request) if isinstance(exception, self._errors) else None

    def _again(self, request: Request) -> Request | None:
        retries = request.meta.get("retry_times", 0)
        if retries >= request.meta.get("max_retry_times", self._times) or request.meta.get("dont_retry"):
            return None
        not_before = time() + 0.5 * 2**retries
        return request.replace(meta=request.meta | {"retry_times": retries + 1, meta.NOT_BEFORE: not_before})
