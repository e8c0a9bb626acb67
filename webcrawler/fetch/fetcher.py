"""`await Fetcher(guard, settings).fetch(request)` gives a Fetched, or raises FetchError."""

import asyncio
import resource
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache, partial
from time import monotonic

from webcrawler.errors import ErrorCode, FetchError
from webcrawler.fetch.answers import Answer, Listener
from webcrawler.fetch.budget import Budget
from webcrawler.fetch.guard import AddressGuard
from webcrawler.fetch.multi import Multi
from webcrawler.fetch.request import FetchRequest, FetchSettings
from webcrawler.fetch.routes import Route, split_url
from webcrawler.fetch.shortages import shortage
from webcrawler.fetch.transfers import Transfer
from webcrawler.records import Fetched
from webcrawler.web.heads import BadHeadError
from webcrawler.web.redirects import redirect_target

_ROUTES_KEPT = 4096
_DESCRIPTORS_FOR_OTHERS = 64  # the store, the workers' pipes, feeds and the event loop
_ISSUER_BYTES = 64 * 1024
_ISSUER_REDIRECTS = 3


class Fetcher:
    """Follows no redirect and keeps no cookie. Make it on the event loop that will use it."""

    def __init__(self, guard: AddressGuard, settings: FetchSettings) -> None:
        connections = _affordable(settings.max_connections)
        self.budget = Budget()
        self._guard, self._multi, self._slots = guard, Multi(connections), asyncio.Semaphore(connections)
        self._route = lru_cache(_ROUTES_KEPT)(partial(Route, settings))
        self._idle: list[Transfer] = []

    async def fetch(self, request: FetchRequest, listener: Listener | None = None) -> Fetched:
        origin = split_url(request.url)[0]
        route = self._route(origin, request.proxy, request.proxy_headers, request.bind_address)
        try:
            return await self._fetch(request, route, listener)
        except FetchError as error:
            if error.code is not ErrorCode.CERTIFICATE or not route.lacks_issuer:
                raise
            # One search serves all of the origin's requests.
            route.search = route.search or asyncio.create_task(self._find_issuers(request, route))
            if not await asyncio.shield(route.search):
                raise
        return await self._fetch(request, route, listener)

    def close(self) -> None:
        self._multi.close()

    async def _fetch(self, request: FetchRequest, route: Route, listener: Listener | None) -> Fetched:
        await self._slots.acquire()
        # What may change something goes to the lenient reader at once, so that it is never sent twice.
        lenient = not request.is_repeatable or route.lenient_turns > 0
        route.lenient_turns = max(0, route.lenient_turns - 1)
        deadline, started = asyncio.timeout(request.timeout or None), monotonic()
        answer = Answer(request, listener, deadline, self.budget)
        transfer = self._idle.pop() if self._idle else Transfer(self._multi)
        try:
            try:
                async with deadline:
                    addresses = await self._addresses(route, request)
                    if not await transfer.run(route, addresses, answer, lenient=lenient):
                        answer = answer.again()
                        await transfer.run(route, addresses, answer, lenient=True)
            except (TimeoutError, FetchError) as error:
                # Some servers agree to HTTP/2 and then hang, so a retry does without it.
                route.avoids_http2 |= bool(route.is_tls and answer.ip_address and not answer.head)
                answer.excuse(error)
            while answer.unpacks_too_much() and (turn := self.budget.ask(answer, answer.size)):
                await turn
            return answer.fetched(started, route.certificate)
        except BadHeadError as error:
            raise FetchError(ErrorCode.NOT_HTTP, str(error)) from None
        except (OSError, MemoryError) as error:
            raise shortage(error) or FetchError(ErrorCode.OTHER, str(error)) from error
        finally:
            self.budget.end(answer)
            self._idle.append(transfer)
            self._slots.release()

    async def _addresses(self, route: Route, request: FetchRequest) -> Sequence[str]:
        if request.proxy:
            await self._guard.check(f"{route.origin}/")
        if found := await (self._guard.dns.look_up if request.proxy else self._guard.addresses)(route.host):
            return found
        if await self._guard.dns.is_down(route.host):
            raise FetchError(ErrorCode.SHORTAGE, "no DNS server answers: this machine may have no network")
        if request.proxy:
            raise FetchError(ErrorCode.PROXY, "no connection through the proxy: host name not found")
        raise FetchError(ErrorCode.DNS, "host name not found")

    async def _find_issuers(self, request: FetchRequest, route: Route) -> bool:
        """Whether the certificates that the server left out were found, and `route` now has them."""
        from webcrawler.fetch.issuers import complete_chain

        chain = None
        with suppress(TimeoutError, FetchError, OSError):
            async with self._slots, asyncio.timeout(request.timeout or None) as deadline:
                addresses = await self._addresses(route, request)
                answer = Answer(request, None, deadline, self.budget)
                sent = await Transfer(self._multi).certificates(route, addresses, answer)
            chain = await complete_chain(sent, partial(self._download_issuer, request))
        if chain:
            route.trust(chain)
        return bool(chain)

    async def _download_issuer(self, page: FetchRequest, url: str) -> bytes:
        """Through the page's proxy, and with none of its headers but the user agent."""
        agent = {name: values for name, values in page.headers.items() if name.lower() == b"user-agent"}
        way = page.proxy, page.proxy_headers, page.bind_address
        request = FetchRequest(url, agent, timeout=page.timeout, max_size=_ISSUER_BYTES)
        request = request._replace(proxy=way[0], proxy_headers=way[1], bind_address=way[2])
        for _ in range(_ISSUER_REDIRECTS + 1):
            with suppress(FetchError, ValueError):  # a failure uses up a turn, and is tried again
                fetched = await self._fetch(request, self._route(split_url(request.url)[0], *way), None)
                if target := redirect_target(request.url, fetched.status, fetched.headers):
                    request = request._replace(url=target)
                elif fetched.status < 500:
                    return fetched.body
        return b""


def _affordable(connections: int) -> int:
    """A host with both kinds of address can take two descriptors while it is dialled."""
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    if limit == resource.RLIM_INFINITY:
        return connections
    return max(1, min(connections, (limit - _DESCRIPTORS_FOR_OTHERS) // 2))
