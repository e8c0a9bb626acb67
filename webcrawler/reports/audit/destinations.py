"""Where each link ends, after its redirects, and whether that is a place that works."""

import re
from collections.abc import Callable
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from webcrawler.errors import ErrorCode
from webcrawler.store.audit import StoredAnswer, answers, checked_urls
from webcrawler.store.reader import StoredCrawl
from webcrawler.web import urls
from webcrawler.web.scope import Scope

_FINE = StoredAnswer(200, None, None, None)
# With any other failure, another site may only be turning a robot away, or having a bad minute.
_SURELY_BROKEN = frozenset({404, 410, 500})
_UNREACHABLE = frozenset({ErrorCode.DNS, ErrorCode.CONNECTION_REFUSED})
# Errors that are the crawler's own limits, and would not trouble a browser.
_HARMLESS = frozenset({ErrorCode.TOO_LARGE, ErrorCode.NON_WEB_REDIRECT})
_NOT_THE_SITES_FAULT = frozenset({429, ErrorCode.GIVEN_UP, ErrorCode.SHORTAGE, ErrorCode.PROXY})
# Such a host is reached, or not, without the internet.
_LOCAL_HOST = re.compile(
    r"(?:.+\.)?localhost\.?|(?:127|10|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.[\d.]+|\[::1\]"
)
_MOST_DEAD_FOR_A_LIVE_HOST = 3


class Failure(NamedTuple):
    detail: str
    is_certain: bool  # a visitor would meet it too


class Destinations:
    """A redirect whose status is `alias_status` joins two names of one page, and counts as no redirect."""

    def __init__(self, crawl: StoredCrawl, url: Callable[[int], str], alias_status: int | None) -> None:
        self._crawl, self._url = crawl, url
        self._is_answered = bytearray(crawl.highest_url_id + 1)
        self._alias_status = alias_status
        #: By url id: every answer but a plain 200.
        self.unusual: dict[int, StoredAnswer] = {}
        for url_id, answer in answers(crawl):
            self._is_answered[url_id] = True
            if answer != _FINE:
                self.unusual[url_id] = answer
        origins = {urls.origin(url(url_id)) for url_id in crawl.start_ids()}
        hosts = [host for host in crawl.options["hosts"] if host != "*"]
        self.own_site = Scope([*origins, *crawl.progress.adopted], hosts, crawl.options["within"])

    def answer(self, url_id: int) -> StoredAnswer:
        return self.unusual.get(url_id, _FINE)

    def is_answered(self, url_id: int) -> bool:
        return bool(self._is_answered[url_id])

    def works(self, url_id: int) -> bool:
        """Whether it answered, and with neither a failure nor a redirect."""
        status, error, redirect_id, _ = self.answer(url_id)
        return self.is_answered(url_id) and not (error or redirect_id) and (status or 0) < 400

    def way(self, url_id: int) -> list[int]:
        """The url ids that a browser passes, from this one on. In a loop, the last is a repeat."""
        way = [self._unaliased(url_id)]
        while (target := self.answer(way[-1]).redirect_id) and len(way) <= urls.MOST_REDIRECTS:
            way.append(self._unaliased(target))
            if way[-1] in way[:-1]:
                break
        return way

    def end(self, url_id: int) -> int:
        return self.way(url_id)[-1] if url_id in self.unusual else url_id

    def not_plain(self) -> list[int]:
        """The url ids that fail, or that redirect to more than another name of their page."""
        return [url_id for url_id in self.unusual if self._unaliased(url_id) in self.unusual]

    def _unaliased(self, url_id: int) -> int:
        status, _, target, _ = self.answer(url_id)
        return target if target and status == self._alias_status else url_id

    def loop(self, url_id: int) -> str | None:
        """Words for how its redirects never end, if they do not."""
        way = self.way(url_id)
        if way[-1] in way[:-1]:
            return f"redirects in a circle, back to {self._url(way[-1])}"
        if self.answer(way[-1]).redirect_id:
            return f"redirects more than {urls.MOST_REDIRECTS} times"
        return None

    def failure(self, url_id: int) -> Failure | None:
        """How the end of its redirects failed, if it did."""
        way = self.way(url_id)
        status, error, _, code = self.answer(way[-1])
        cause: int | str | None
        if status and status >= 400:
            cause, detail = status, f"answered {status}"
        elif error and not 200 <= (status or 0) < 300 and code not in _HARMLESS:
            cause, detail = code, error
        else:
            return None
        end = self._url(way[-1])
        if len(way) > 1:
            detail = f"redirects to {end}: {detail}"
        if end in self.own_site:
            return Failure(detail, cause not in _NOT_THE_SITES_FAULT)
        if cause not in _UNREACHABLE:
            return Failure(detail, cause in _SURELY_BROKEN)
        if self._had_network or _LOCAL_HOST.fullmatch(urls.host_and_port(end)[0]):
            return Failure(detail, True)
        return Failure(f"{detail}; the crawl may have had no network", False)

    @cached_property
    def _had_network(self) -> bool:
        """Whether enough other sites answered for those that did not to be really gone."""
        live: set[str] = set()
        dead: set[str] = set()
        for url_id, url in chain(checked_urls(self._crawl), self._crawl.urls_in_order()):
            host, (status, _, _, code) = urls.host_and_port(url)[0], self.answer(url_id)
            if not (self.own_site.is_start_site(urls.origin(url)) or _LOCAL_HOST.fullmatch(host)):
                if status and url not in self.own_site and host not in self._crawl.progress.intranet_hosts:
                    live.add(host)
                elif code in _UNREACHABLE:
                    dead.add(host)
        return bool(live) and len(dead) <= _MOST_DEAD_FOR_A_LIVE_HOST * len(live)
