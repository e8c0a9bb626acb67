"""Testing one URL: by HEAD, through its redirects, and again by GET where that fails."""

import can_ada
from scrapy.exceptions import DownloadTimeoutError, IgnoreRequest
from scrapy.http import Response

from webcrawler.context import CrawlContext
from webcrawler.download.checks.wanted import WantedUrls
from webcrawler.download.headers import header_text
from webcrawler.errors import ErrorCode
from webcrawler.frontier.errands import Errands
from webcrawler.frontier.pacing import Pace
from webcrawler.handlers.errors import fetch_error
from webcrawler.store.checks import Check
from webcrawler.store.records import Reason
from webcrawler.web import urls


class _HeedlessPace(Pace):
    """For another site, whose refusal is that link's answer and no reason for its other links to wait."""

    def refused(self, now: float, sent_at: float, retry_after: float | None) -> None:
        pass

    def told_to_wait(self, now: float, seconds: float | None) -> None:
        pass


class Probe:
    """`in_hand` holds the url ids that any probe is working on, so that no two ask for the same URL."""

    def __init__(
        self, context: CrawlContext, errands: Errands, wanted: WantedUrls, in_hand: set[int]
    ) -> None:
        self._context, self._errands, self._wanted = context, errands, wanted
        self._checks, self._seen = context.store.checks, context.gate.seen
        self._in_hand = in_hand
        self._claimed: set[int] = set()
        self._was_given_cookie = False
        self.timed_out = False

    async def run(self, url: str) -> None:
        steps, is_settled = await self._walk(url, "HEAD")
        if not is_settled:
            steps, _ = await self._walk(url, "GET")
        # All at once, so that an interruption leaves no half of a redirect chain.
        for url_id, check in steps.items():
            self._checks.record(url_id, check)
        self._in_hand -= self._claimed

    async def _walk(self, url: str, method: str) -> tuple[dict[int, Check], bool]:
        """What each URL on the way answered, and whether the end needs no confirming."""
        steps: dict[int, Check] = {}
        for _ in range(urls.MOST_REDIRECTS + 1):  # the extra one shows the audit that they do not end
            url_id = self._seen.number(url)
            # A cookie gate leads back to a URL that now answers otherwise. Any other way back is a loop.
            if url_id in steps and not self._was_given_cookie:
                break
            if not self._claim(url_id, url):
                return steps, True
            self._was_given_cookie &= url_id not in steps
            check, target = await self._ask(url, method)
            steps[url_id] = check
            if not target:
                is_told_to_slow_down = check.status == 429 and not self._wanted.is_own(url)
                return steps, is_told_to_slow_down or not (check.error or (check.status or 0) >= 400)
            url = target
        return steps, False

    def _claim(self, url_id: int, url: str) -> bool:
        """False where the answer is another's to get: a page's, or another probe's."""
        if url_id in self._claimed:
            return True
        if self._seen.is_taken(url) or self._checks.is_done(url_id):
            return False
        if url_id in self._in_hand:
            self._checks.want(url_id, urls.origin(url))  # in case that probe never records it
            return False
        self._in_hand.add(url_id)
        self._claimed.add(url_id)
        return True

    async def _ask(self, url: str, method: str) -> tuple[Check, str | None]:
        """The answer, and the URL that it redirects to."""
        self.timed_out = False
        if reason := await self._wanted.refusal(url):
            return Check(skipped=reason), None
        host = self._context.queues.host_of(url)
        if not self._wanted.is_own(url) and not isinstance(host.pace, _HeedlessPace):
            host.pace = _HeedlessPace(host.pace.floor)
        is_patient = method == "GET" and url in self._context.gate.scope
        try:
            response = await self._errands.fetch(url, method, body_prefix=0, dont_retry=not is_patient)
        except IgnoreRequest as error:  # by the guard, or a user's own middleware
            is_private = fetch_error(error).code is ErrorCode.PRIVATE
            return Check(skipped=Reason.PRIVATE if is_private else Reason.DENIED), None
        except Exception as error:
            self.timed_out = isinstance(error, DownloadTimeoutError)
            return Check(error=str(fetch_error(error))), None
        self._was_given_cookie |= b"Set-Cookie" in response.headers
        return self._read(url, response)

    def _read(self, url: str, response: Response) -> tuple[Check, str | None]:
        location = response.headers.get("Location")
        if not location or not 300 <= response.status < 400:
            return Check(response.status), None
        if not (target := urls.resolve(header_text(location), can_ada.parse(url))):
            return Check(response.status, "redirects to an invalid URL"), None
        if not urls.is_web(target):  # such as an app's own scheme
            return Check(response.status), None
        # Short of a page, the target stays as it is: a site may redirect only to add a tracking parameter.
        page = urls.identity(target, self._context.options.ignore_params)
        target = page if self._seen.is_taken(page) else urls.without_userinfo(target.partition("#")[0])
        return Check(response.status, redirect_id=self._seen.number(target)), target
