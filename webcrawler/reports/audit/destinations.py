"""Where each link ends, after its redirects, and whether that is a place that works."""

from typing import NamedTuple

from webcrawler.errors import ErrorCode
from webcrawler.reports.audit.findings import Kind
from webcrawler.store.audit import Answer, answers
from webcrawler.store.reader import StoredCrawl
from webcrawler.web import urls
from webcrawler.web.scope import Scope

_FINE = Answer(200, None, None, None)
# With any other failure, another site may only be turning a robot away, or having a bad minute.
_SURELY_BROKEN = frozenset({404, 410, 500, ErrorCode.DNS, ErrorCode.CONNECTION_REFUSED})
# Errors that are the crawler's own limits, and would not trouble a browser.
_HARMLESS_ERRORS = (ErrorCode.TOO_LARGE, ErrorCode.NON_WEB_REDIRECT)


class Trouble(NamedTuple):
    kind: Kind
    detail: str


class Destinations:
    def __init__(self, crawl: StoredCrawl) -> None:
        self._crawl = crawl
        self._is_answered = bytearray(crawl.highest_url_id + 1)
        #: By url id: every answer but a plain 200.
        self.unusual: dict[int, Answer] = {}
        for url_id, answer in answers(crawl):
            self._is_answered[url_id] = True
            if answer != _FINE:
                self.unusual[url_id] = answer
        origins = {urls.origin(crawl.url(url_id)) for url_id in crawl.start_ids()}
        hosts = [host for host in crawl.options["hosts"] if host != "*"]
        self._own_site = Scope([*origins, *crawl.progress.adopted], hosts, crawl.options["within"])

    def is_answered(self, url_id: int) -> bool:
        return bool(self._is_answered[url_id])

    def works(self, url_id: int) -> bool:
        """Whether it answered, and with neither a failure nor a redirect."""
        status, error, redirect_id, _ = self.unusual.get(url_id, _FINE)
        return self.is_answered(url_id) and not (error or redirect_id) and (status or 0) < 400

    def way(self, url_id: int) -> list[int]:
        """The url ids that a browser passes, from this one on. In a loop, the last is a repeat."""
        way = [url_id]
        while (target := self._redirect(way[-1])) and len(way) <= urls.MOST_REDIRECTS:
            way.append(target)
            if target in way[:-1]:
                break
        return way

    def _redirect(self, url_id: int) -> int | None:
        return self.unusual.get(url_id, _FINE).redirect_id

    def trouble(self, url_id: int) -> Trouble | None:
        """What is wrong with a link to this URL."""
        way = self.way(url_id)
        hops, end = len(way) - 1, self._crawl.url(way[-1])
        if way[-1] in way[:-1]:
            return Trouble(Kind.REDIRECT_LOOP, f"redirects in a circle, back to {end}")
        if self._redirect(way[-1]):
            return Trouble(Kind.REDIRECT_LOOP, f"redirects more than {urls.MOST_REDIRECTS} times")
        if failure := self._failure(end, self.unusual.get(way[-1], _FINE)):
            return failure._replace(detail=f"redirects to {end}: {failure.detail}") if hops else failure
        return Trouble(Kind.REDIRECT_CHAIN, f"redirects {hops} times, to {end}") if hops > 1 else None

    def _failure(self, url: str, answer: Answer) -> Trouble | None:
        status, error = answer.status or 0, answer.error
        cause: int | str | None
        if status >= 400:
            cause, detail = status, f"answered {status}"
        elif error and not 200 <= status < 300 and answer.error_code not in _HARMLESS_ERRORS:
            cause, detail = answer.error_code, error
        else:
            return None
        was_turned_away = status == 429 or cause == ErrorCode.GIVEN_UP
        is_broken = cause in _SURELY_BROKEN or (url in self._own_site and not was_turned_away)
        return Trouble(Kind.BROKEN_LINK if is_broken else Kind.UNVERIFIED, detail)
