"""Between Scrapy's requests and the tickets that wait on disk."""

from typing import Any, cast

import orjson
from scrapy import Request
from scrapy.crawler import Crawler

from webcrawler import meta
from webcrawler.context import context_of
from webcrawler.store.records import Ticket
from webcrawler.web import urls

OWN_CALLBACKS = "webcrawler_own_callbacks"

_PLAIN_META = frozenset({"rule", "verbatim_url"})


class PageRequests:
    """A rule's request is rebuilt from its ticket alone.

    One that a subclass made its own is kept in memory. Its callbacks' names, and what JSON can hold of its
    `meta` and `cb_kwargs`, are saved for a resume. Its headers and cookies are not: they may be credentials.
    """

    def __init__(self, crawler: Crawler) -> None:
        self._spider = cast("Any", crawler.spider)
        self._ignore_params = context_of(crawler).options.ignore_params
        self._kept: dict[int, Request] = {}

    def with_identity(self, request: Request) -> Request | None:
        """The request for its page's identity, or None if it is not for the web."""
        if request.meta.get("verbatim_url") and meta.FOUND_ON in request.meta:
            return request
        if not urls.is_web(request.url.lower()) or not (url := urls.parse_typed(request.url)):
            return None
        identity = urls.identity(url, self._ignore_params)
        return request.replace(url=identity, meta=request.meta | {"verbatim_url": True})

    def save(self, request: Request) -> str | None:
        """What a ticket cannot say of `request`, as JSON; None where it says it all."""
        is_plain = "rule" in request.meta and request.meta.keys() <= _PLAIN_META
        if is_plain and not (request.callback or request.headers or request.cookies or request.cb_kwargs):
            return None
        names = [getattr(method, "__name__", "") for method in (request.callback, request.errback)]
        own_meta = {key: value for key, value in request.meta.items() if not _may_be_secret(key)}
        return orjson.dumps([names, _jsonable(own_meta), _jsonable(request.cb_kwargs)]).decode()

    def keep(self, ticket: Ticket, request: Request) -> None:
        self._kept[ticket.id] = request

    def build(self, ticket: Ticket) -> Request:
        spider = self._spider
        ours = {
            meta.TICKET: ticket,
            meta.PAGE_BODY_ONLY: True,
            "verbatim_url": True,
            "depth": ticket.depth,
            "retry_times": ticket.attempts,
        }
        if ticket.rule is not None:
            ours |= {"rule": ticket.rule, "rule_name": spider.rules[ticket.rule].name}
        if not ticket.request:
            ours["download_handler"] = ticket.url.partition(":")[0]  # spares Scrapy parsing the URL
            return Request(ticket.url, spider.parse_page, meta=ours, errback=spider.page_failed)
        own = self._kept.pop(ticket.id, None) or self._restore(ticket.url, ticket.request)
        ours[OWN_CALLBACKS] = own.callback, own.errback
        return own.replace(
            url=ticket.url, callback=spider.parse_page, errback=spider.page_failed, meta=own.meta | ours
        )

    def _restore(self, url: str, saved: str) -> Request:
        names, own_meta, cb_kwargs = orjson.loads(saved)
        callback, errback = (getattr(self._spider, name, None) for name in names)
        return Request(url, callback, meta=own_meta, errback=errback, cb_kwargs=cb_kwargs)


def _may_be_secret(key: str) -> bool:
    return key in ("proxy", "http_user", "http_pass") or key.startswith(("webcrawler_", "_"))


def _jsonable(values: dict[str, Any]) -> dict[str, Any]:
    def fits(value: Any) -> bool:
        try:
            return bool(orjson.loads(orjson.dumps(value)) == value)
        except TypeError:
            return False

    return {key: value for key, value in values.items() if fits(value)}
