"""Puts a Scrapy request on the wire with aiohttp."""

import asyncio
import re
import socket
import ssl
from functools import cached_property, lru_cache
from typing import Any, cast

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from multidict import CIMultiDict
from scrapy import Request
from scrapy.http import Headers
from scrapy.settings import BaseSettings
from yarl import URL

from webcrawler.download.codings import ACCEPT_ENCODING
from webcrawler.download.errors import UnsendableRequestError
from webcrawler.download.guard import AddressGuard
from webcrawler.download.lenient import LenientResponse, StaleConnectionError
from webcrawler.download.tls import tls_context
from webcrawler.web import addresses, urls

_URL_PARTS = re.compile(r"([^:]*://)(?:[^/?#]*@)?([^/?#]*)/?([^#]*)")
_REPEATABLE_METHODS = ("GET", "HEAD")
_SPARE_CONNECTIONS = 256
# A full buffer pauses the connection, and uvloop loses the end of a TLS stream that closes while paused.
# The handler empties the buffer on every turn of the loop, so this one never fills.
_READ_BUFFER_BYTES = 64 * 1024 * 1024


class Client:
    """Follows no redirect, keeps no cookie, decodes nothing and has no time limit."""

    def __init__(self, settings: BaseSettings, guard: AddressGuard | None) -> None:
        self._settings = settings
        self._guard = guard
        self._allowed_address: str | None = None
        self._sessions: dict[tuple[bool, bool], aiohttp.ClientSession] = {}
        self._last_responses: dict[asyncio.Transport, LenientResponse] = {}
        self._max_connections = (
            settings.getint("CONCURRENT_CONNECTIONS_PER_HANDLER")
            or settings.getint("CONCURRENT_REQUESTS") + _SPARE_CONNECTIONS
        )
        defaults = Headers({"User-Agent": settings["USER_AGENT"] or None, "Accept-Encoding": ACCEPT_ENCODING})
        defaults.update(settings.getdict("DEFAULT_REQUEST_HEADERS"))
        self._default_headers = CIMultiDict(defaults.to_tuple_list())

    async def send(self, request: Request) -> LenientResponse:
        """The response, once its head has arrived. The caller must `finish` it."""
        url, address = _verbatim(request.url)
        headers = self._headers(request.headers)
        options: dict[str, Any] = {}
        if proxy := request.meta.get("proxy"):
            options = _proxy_options(proxy, url, headers, request.meta.get("proxy_headers"))
        else:
            headers.popall("Proxy-Authorization", None)
        if url.scheme == "https" or (proxy and proxy.startswith("https:")):
            options["ssl"] = self._tls
        if request.body:
            options |= {"data": request.body, "skip_auto_headers": ("Content-Type",)}
        if self._guard and proxy:
            await self._guard.check(f"{url.origin()}/")
        elif self._guard and address and address != self._allowed_address:
            # aiohttp asks its resolver about names only. The verdict on an address never changes.
            await self._guard.addresses(address)
            self._allowed_address = address

        options |= {"headers": headers, "allow_redirects": False}
        try:
            answer = await self._session(bool(proxy)).request(request.method, url, **options)
        except StaleConnectionError:
            if request.method not in _REPEATABLE_METHODS:
                raise
            # On a new connection: the others in the pool may be just as stale.
            answer = await self._session(bool(proxy), pooled=False).request(request.method, url, **options)
        response = cast("LenientResponse", answer)
        self._note_connection(response)
        return response

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return tls_context(self._settings)

    def _headers(self, own: Headers) -> CIMultiDict[str]:
        headers = self._default_headers.copy()
        for raw_name, values in dict.items(own):
            name = raw_name.decode("latin-1")
            headers.popall(name, None)
            for value in values:
                headers.add(name, value.decode(errors="replace"))
        return headers

    def _session(self, proxied: bool, *, pooled: bool = True) -> aiohttp.ClientSession:
        """Proxies have sessions of their own, since their addresses are not guarded."""
        if (proxied, pooled) not in self._sessions:
            self._sessions[proxied, pooled] = self._open_session(None if proxied else self._guard, pooled)
        return self._sessions[proxied, pooled]

    def _open_session(self, guard: AddressGuard | None, pooled: bool) -> aiohttp.ClientSession:
        bind = self._settings["DOWNLOAD_BIND_ADDRESS"]
        keep_alive = self._settings.getfloat("CONNECTION_KEEPALIVE_TIMEOUT") if pooled else 0
        connector = aiohttp.TCPConnector(
            resolver=_GuardedResolver(guard) if guard else aiohttp.ThreadedResolver(),
            use_dns_cache=not guard,
            limit=0,
            local_addr=(bind, 0) if isinstance(bind, str) else bind,
            keepalive_timeout=keep_alive or None,
            force_close=not keep_alive,
        )
        return aiohttp.ClientSession(
            connector=connector,
            response_class=LenientResponse,
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
            auto_decompress=False,
            read_bufsize=_READ_BUFFER_BYTES,
        )

    def _note_connection(self, response: LenientResponse) -> None:
        """Close the longest idle of too many connections: a crawl of many hosts would run out of files."""
        latest = self._last_responses
        latest.pop(response.transport, None)
        if len(latest) >= self._max_connections:
            idle = next((transport for transport, last in latest.items() if last.closed), None)
            if idle:
                del latest[idle]
                idle.abort()
        latest[response.transport] = response


class _GuardedResolver(AbstractResolver):
    def __init__(self, guard: AddressGuard) -> None:
        self._guard = guard

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        found = await self._guard.addresses(host)
        if not found:
            raise socket.gaierror(socket.EAI_NONAME, "no address")
        return [
            ResolveResult(hostname=host, host=address, port=port, family=family, proto=0, flags=0)
            for address in found
        ]

    async def close(self) -> None:
        """The guard outlives this connector."""


def _verbatim(url: str) -> tuple[URL, str | None]:
    """`url` as it is to be sent, and its host if that is an IP address."""
    parts = _URL_PARTS.match(url)
    if not parts:
        raise aiohttp.InvalidURL(url)
    scheme, authority, target = parts.groups()
    origin, address = _origin(scheme + authority)
    # The whole target poses as the path, since yarl would drop the `?` of an empty query.
    return origin.with_path(f"/{target}", encoded=True), address


@lru_cache(maxsize=1024)
def _origin(text: str) -> tuple[URL, str | None]:
    origin = URL(text)
    return origin, addresses.literal(origin.raw_host or "")


def _proxy_options(proxy: str, url: URL, headers: CIMultiDict[str], extra: Any) -> dict[str, Any]:
    """Takes what is meant for the proxy out of `headers` where those go through a tunnel to the site."""
    if proxy.startswith("//"):  # as HttpProxyMiddleware writes `host:port`
        proxy = f"http:{proxy}"
    if not urls.is_web(proxy):
        raise UnsendableRequestError("only http and https proxies can be used")
    for_proxy = CIMultiDict(Headers(extra).to_tuple_list())
    if url.scheme != "https":
        headers.extend(for_proxy)
        return {"proxy": proxy}
    for credentials in headers.popall("Proxy-Authorization", []):
        for_proxy["Proxy-Authorization"] = credentials
    return {"proxy": proxy, "proxy_headers": for_proxy}
