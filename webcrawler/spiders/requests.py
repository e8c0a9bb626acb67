"""Between Scrapy's requests and the frontier's tickets, which may wait on disk."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import count
from time import time_ns
from typing import Any, cast

import orjson
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.spidermiddlewares.referer import DefaultReferrerPolicy, RefererMiddleware, ReferrerPolicy

from webcrawler import meta
from webcrawler.options.arguments import Options
from webcrawler.store.records import Kind, Ticket
from webcrawler.store.session_file import SessionFile
from webcrawler.web import urls

_PLAIN_META = frozenset({"rule", "verbatim_url", "depth"})
_DONT_FILTER = "webcrawler_dont_filter"  # among the stored `meta`
_LATER_TRIES = ("redirect_urls", "retry_times")
# What a resume needs of the ticket of a request that is no page.
_WAITING = (
    "url depth parent parent_id rule request priority referrer_policy exact_url ignores_robots is_start"
)
# What `build` and the middlewares add, and a request must not inherit by copying a response's `meta`.
_OUR_META = (
    meta.TICKET,
    meta.OWN_REQUEST,
    meta.NEW_LINKS,
    meta.EXTRACTORS,
    meta.PAGE_BODY_ONLY,
    meta.READS_DOCUMENTS,
    "verbatim_url",
)


def is_from_a_rule(request: Request) -> bool:
    return "rule" in request.meta and not request.callback and request.method == "GET"


def _is_from_start(request: Request) -> bool:
    """Whether `start` yielded it, rather than one that has led to it."""
    return bool(request.meta.get("is_start_request")) and request.meta.keys().isdisjoint(_LATER_TRIES)


def is_plain(request: Request) -> bool:
    """Whether it is a rule's, and the user's code has added nothing to it."""
    return (
        is_from_a_rule(request)
        and request.meta.keys() <= _PLAIN_META
        and not (request.headers or request.cookies or request.errback or request.cb_kwargs or request.body)
    )


class TicketRequests:
    """A rule's plain request is rebuilt from its ticket alone.

    Of any other, the ticket has the callbacks' names and what JSON can hold of `meta` and `cb_kwargs`. Where
    that is not all of it, the request stays in memory. Its headers and cookies may be credentials, so a
    resume has them from the session file, as it has the requests that are no pages.
    """

    def __init__(self, crawler: Crawler, options: Options, session_file: SessionFile) -> None:
        self._session_file = session_file
        self._reads_documents = options.keeps("documents")
        self._spider = cast("Any", crawler.spider)
        #: Scrapy's own, for its policies. As a spider middleware it would see none of the rebuilt requests.
        self.referrers = (
            RefererMiddleware(crawler.settings) if crawler.settings.getbool("REFERER_ENABLED") else None
        )
        self._kept: dict[int, Request] = {}
        self._keys = count(time_ns())  # so that none is an earlier run's
        self._made_before = {fingerprint for fingerprint, _ in session_file.items("made")}
        self.starts_done_before = Counter(fingerprint for _, fingerprint in session_file.items("start"))
        self._reported_losses: set[str] = set()

    def adopt(self, request: Request, source: Ticket) -> Request:
        """Note where a request comes from. It may be a copy of that source's own."""
        if meta.TICKET in request.meta:
            if meta.ticket_of(request) not in (None, source):  # a middleware held it back, and lets it go on
                return request
            own = request.meta.get(meta.OWN_REQUEST) or Request("about:blank")
            request = request.replace(
                callback=own.callback if request.callback == self._spider.on_response else request.callback,
                errback=own.errback if request.errback == self._spider.on_failure else request.errback,
                meta={key: value for key, value in request.meta.items() if key not in _OUR_META},
            )
            if source.kind is not Kind.REQUEST:
                request.meta.pop("is_start_request", None)
        request.meta[meta.SOURCE] = source
        return request

    def save(self, request: Request, ticket: Ticket) -> None:
        ticket.rule = request.meta["rule"] if is_from_a_rule(request) else None
        if ticket.kind is Kind.PAGE and is_plain(request):
            return
        has_secrets = request.headers or request.cookies
        methods = request.callback, request.errback
        names = [getattr(method, "__name__", "") for method in methods]
        own_meta = _jsonable({key: value for key, value in request.meta.items() if not meta.is_private(key)})
        saved: list[Any] = [names, own_meta, _jsonable(request.cb_kwargs)]
        lost = [
            name
            for name, each in zip(names, methods, strict=True)
            if getattr(self._spider, name, None) != each
        ]
        is_whole = not lost and saved[1:] == [request.meta, request.cb_kwargs]
        # `start` makes its requests again, and one may hold a password.
        may_wait = ticket.kind is Kind.REQUEST and not _is_from_start(request)
        if ticket.kind is Kind.PAGE and _is_from_start(request) and (request.callback or request.dont_filter):
            self.note_start_done(self.fingerprint(request))  # the page's ticket stands for it from now on
        if has_secrets or not is_whole or ticket.kind is not Kind.PAGE or type(request) is not Request:
            self._kept[key := next(self._keys)] = request
            saved.append(key)
            if may_wait or (ticket.kind is Kind.PAGE and (has_secrets or not is_whole)):
                lost += [name for name in request.meta if name not in own_meta and not meta.is_private(name)]
                lost += request.cb_kwargs.keys() - saved[2].keys()
                self._session_file.put("request", str(key), _private_parts(request) | {"lost": lost})
        if request.dont_filter:
            own_meta[_DONT_FILTER] = True
        ticket.request = orjson.dumps(saved).decode()
        if may_wait:
            self._session_file.put("waiting", str(key), {n: getattr(ticket, n) for n in _WAITING.split()})
            self._session_file.put("made", self.fingerprint(request), True)

    def left_waiting(self) -> Iterator[Ticket]:
        """The tickets of the requests that are no pages, and that an interrupted run did not get to."""
        waiting = self._session_file.items("waiting")
        return (Ticket(kind=Kind.REQUEST, **fields) for _, fields in waiting if fields)

    def was_made_before_resuming(self, request: Request) -> bool:
        return bool(self._made_before) and self.fingerprint(request) in self._made_before

    def note_start_done(self, fingerprint: str) -> None:
        """Of a request or an item that `start` yielded, and that a resume is to pass over."""
        self._session_file.put("start", str(next(self._keys)), fingerprint)

    def fingerprint(self, request: Request) -> str:
        return str(self._spider.crawler.request_fingerprinter.fingerprint(request).hex())

    def forget(self, ticket: Ticket) -> None:
        for key in orjson.loads(ticket.request or "[]")[3:]:
            request = self._kept.pop(key, None)
            if ticket.kind is Kind.REQUEST and request and _is_from_start(request):
                self.note_start_done(self.fingerprint(request))
            if ticket.kind is Kind.REQUEST:
                for kind in "waiting", "request":
                    self._session_file.put(kind, str(key), None)

    def own_request(self, ticket: Ticket) -> Request:
        """The request that the user's code made for this ticket, or for one that redirected to it."""
        names, own_meta, cb_kwargs, *key = orjson.loads(ticket.request or "")
        if not (own := self._kept.get(key[0]) if key else None):
            callback, errback = (getattr(self._spider, name, None) for name in names)
            own = Request(ticket.url, callback, meta=own_meta, errback=errback, cb_kwargs=cb_kwargs)
            own.dont_filter, own.priority = own.meta.pop(_DONT_FILTER, False), ticket.priority
            if not (private := key and self._session_file.get("request", str(key[0]))):
                return own
            own = own.replace(
                **{name: private[name] for name in ("url", "method", "cookies")},
                body=private["body"].encode("latin-1"),
                meta=own.meta | private["meta"],
            )
            if (lost := ", ".join(map(str, private["lost"]))) and lost not in self._reported_losses:
                self._reported_losses.add(lost)
                self._spider.logger.warning("A request resumes without its %s: only JSON is kept.", lost)
            own.headers.update(_mapped(private["headers"], lambda text: text.encode("latin-1")))
        return own if ticket.kind is Kind.REQUEST else moved(own, ticket.url)

    def build(self, ticket: Ticket) -> Request:
        """The request that carries `ticket` to the downloader."""
        spider = self._spider
        if ticket.carrier:
            is_exact = ticket.kind is Kind.PAGE and ticket.exact_url
            request: Request = ticket.carrier.replace(
                url=ticket.exact_url if is_exact else ticket.carrier.url
            )
        elif ticket.request:
            own = self.own_request(ticket)
            request = own.replace(
                url=ticket.exact_url or ticket.url,
                callback=spider.on_response,
                errback=spider.on_failure,
                meta=own.meta | self._meta(ticket) | {meta.OWN_REQUEST: own},
            )
        else:
            request = Request(
                ticket.url, spider.on_response, ticket.method, ticket.headers, ticket.body,
                meta=self._meta(ticket), priority=ticket.priority, errback=spider.on_failure,
            )  # fmt: skip
        if ticket.parent and self.referrers and (referrer := self._referrer(self.referrers, ticket, request)):
            request.headers.setdefault(b"Referer", referrer)
        ticket.carrier = request
        return request

    def _meta(self, ticket: Ticket) -> dict[str, Any]:
        ours = {meta.TICKET: ticket, "verbatim_url": True, "depth": ticket.depth or 0}
        if ticket.kind is Kind.PAGE:
            rule = None if ticket.rule is None else self._spider.rules[ticket.rule]
            if rule:
                ours["rule"], ours["rule_name"] = ticket.rule, rule.name
            ours[meta.PAGE_BODY_ONLY] = not (
                rule.callback if rule else ticket.request or self._spider.reads_start_urls
            )
            if self._reads_documents:
                ours[meta.READS_DOCUMENTS] = True
            if ticket.is_start:
                ours["is_start_request"] = True
            if hops := ticket.redirects:
                ours["redirect_urls"], ours["redirect_times"] = [url for url, _ in hops], len(hops)
                ours["redirect_reasons"] = [status if status >= 300 else "meta refresh" for _, status in hops]
        elif ticket.kind is not Kind.REQUEST:
            ours["body_prefix"] = ticket.body_prefix
            ours["dont_cache"] = ticket.kind in (Kind.CONTROL, Kind.SIGN_IN) or ticket.method == "POST"
            ours["dont_merge_cookies"] = ticket.is_anonymous
            if ticket.max_size:
                ours["download_maxsize"] = ticket.max_size
        return ours

    def _referrer(self, referrers: RefererMiddleware, ticket: Ticket, request: Request) -> str | None:
        parent = ticket.parent or ""
        if "referrer_policy" in request.meta:
            return referrers.policy(Response(ticket.url), request).referrer(parent, ticket.url)
        # Of several that a header names, the last known one counts.
        policy = referrers.default_policy
        for name in ticket.referrer_policy.lower().split(",") if ticket.referrer_policy else ():
            policy = referrers.policies.get(name.strip(), policy)
        origin = f"{urls.origin(ticket.url)}/"
        if policy is DefaultReferrerPolicy and parent.startswith(origin) and "#" not in parent:
            return parent  # as it would answer, after parsing both URLs
        # Scrapy's own look only at the target's origin, so a page's links can share the answer.
        is_stock = policy.__module__ == RefererMiddleware.__module__
        return _referrer_by(policy, parent, origin if is_stock else ticket.url)


@lru_cache(maxsize=256)
def _referrer_by(policy: type[ReferrerPolicy], parent: str, target: str) -> str | None:
    return policy().referrer(parent, target)


def moved(request: Request, url: str) -> Request:
    """`request` for `url`. Where that is a redirect's target, it keeps no credential for another origin."""
    before = urls.identity(urls.parse_typed(request.url) or url)
    if before == url.partition("#")[0]:
        return request
    hop = request.replace(url=url, cookies=None, meta={**request.meta, "verbatim_url": True})
    hop.meta["redirect_urls"] = [*request.meta.get("redirect_urls", ()), request.url]
    if urls.origin(before) == urls.origin(url):
        hop.cookies = request.cookies
    else:
        for name in "Authorization", "Cookie":
            hop.headers.pop(name, None)
    return hop


def _private_parts(request: Request) -> dict[str, Any]:
    """As JSON values."""
    headers = _mapped(dict(request.headers.items()), lambda raw: raw.decode("latin-1"))
    return {
        "url": request.url,
        "method": request.method,
        "headers": headers,
        "cookies": _mapped(request.cookies, _as_text),
        "body": request.body.decode("latin-1"),
        "meta": _mapped({key: request.meta[key] for key in meta.SECRETS if key in request.meta}, _as_text),
    }


def _mapped(value: Any, convert: Callable[[Any], Any]) -> Any:
    if isinstance(value, dict):
        return {convert(key): _mapped(each, convert) for key, each in value.items()}
    return [_mapped(each, convert) for each in value] if isinstance(value, list) else convert(value)


def _as_text(value: Any) -> Any:
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _jsonable(values: dict[str, Any]) -> dict[str, Any]:
    def fits(value: Any) -> bool:
        try:
            return bool(orjson.loads(orjson.dumps(value)) == value)
        except TypeError:
            return False

    return {key: value for key, value in values.items() if fits(value)}
