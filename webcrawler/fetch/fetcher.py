"""`await Fetcher(guard).fetch(request)` gives a Fetched, or raises FetchError."""

import asyncio
from collections.abc import Sequence
from functools import lru_cache, partial
from time import monotonic

from webcrawler.errors import ErrorCode, FetchError
from webcrawler.fetch.answers import Answer, Listener
from webcrawler.fetch.guard import AddressGuard
from webcrawler.fetch.multi import Multi
from webcrawler.fetch.request import FetchRequest, FetchSettings
from webcrawler.fetch.routes import Route, split_url
from webcrawler.fetch.transfers import Transfer
from webcrawler.records import Fetched
from webcrawler.web.heads import BadHeadError

_ROUTES_KEPT = 4096


class Fetcher:
    """Follows no redirect and keeps no cookie. Make it on the event loop that will use it."""

    def __init__(self, guard: AddressGuard, settings: FetchSettings) -> None:
        self._guard, self._multi = guard, Multi(settings.max_connections)
        self._route = lru_cache(_ROUTES_KEPT)(partial(Route, settings))
        self._idle: list[Transfer] = []

    async def fetch(self, request: FetchRequest, listener: Listener | None = None) -> Fetched:
        origin, started = split_url(request.url)[0], monotonic()
        route = self._route(origin, request.proxy, request.proxy_headers, request.bind_address)
        # What may change something goes to the lenient reader at once, so that it is never sent twice.
        lenient = request.method not in ("GET", "HEAD") or bool(request.body or route.lenient_turns)
        route.lenient_turns = max(0, route.lenient_turns - 1)
        transfer = self._idle.pop() if self._idle else Transfer(self._multi)
        try:
            async with asyncio.timeout(request.timeout or None) as deadline:
                answer = Answer(request, listener, deadline)
                addresses = await self._addresses(route, request)
                if not await transfer.run(route, addresses, answer, lenient=lenient):
                    answer = Answer(request, listener, deadline)
                    await transfer.run(route, addresses, answer, lenient=True)
        except BadHeadError as error:
            raise FetchError(ErrorCode.NOT_HTTP, str(error)) from None
        except (TimeoutError, FetchError) as error:
            # Some servers agree to HTTP/2 and then hang or hang up, so a retry does without it.
            route.is_http2_broken |= bool(route.is_tls and answer.ip_address and not answer.head)
            answer.excuse(error)
        finally:
            self._idle.append(transfer)
        return answer.fetched(started, route.certificate)

    def close(self) -> None:
        self._multi.close()

    async def _addresses(self, route: Route, request: FetchRequest) -> Sequence[str]:
        if request.proxy:
            await self._guard.check(f"{route.origin}/")
        if found := await (self._guard.dns.look_up if request.proxy else self._guard.addresses)(route.host):
            return found
        if request.proxy:
            raise FetchError(ErrorCode.PROXY, "no connection through the proxy: host name not found")
        raise FetchError(ErrorCode.DNS, "host name not found")
