"""How an origin is reached, directly or through a proxy, as options for libcurl."""

import asyncio
import os
import re
import ssl
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import can_ada
import pycurl

from webcrawler.errors import ErrorCode, FetchError
from webcrawler.fetch.request import FetchRequest, FetchSettings

_MALFORMED = ErrorCode.UNSENDABLE, "the request's URL, proxy or one of its headers is malformed"
_URL_PARTS = re.compile(r"([^:]*://[^/?#]*+)/?([^#\0- ]*)(?:#.*)?", re.DOTALL)
_LINE_BREAK = re.compile(rb"[\r\n\0]")
_PORTS = {"http:": 80, "https:": 443}
_FEW_AUTHORITIES_BYTES = 64 * 1024


class Route:
    """Also keeps what the origin's answers have shown."""

    avoids_http2 = lacks_issuer = False
    search: asyncio.Task[bool] | None = None  # for the certificates that the server left out
    lenient_turns = 0  # how many of the next requests go straight to the lenient reader
    certificate: tuple[bytes, str] | tuple[()] = ()  # in DER, and when it ends

    def __init__(
        self, settings: FetchSettings, origin: str, proxy: str | None, for_proxy: tuple[bytes, ...], bind: Any
    ) -> None:
        site = _parse(origin)
        peer = _parse(proxy if "://" in proxy else "http://" + proxy.removeprefix("//")) if proxy else site
        self.host, self.port = peer.hostname, int(peer.port or _PORTS[peer.protocol])  # what is dialled
        self.origin, self.authority, self.is_tls = site.origin, site.host, site.protocol == "https:"
        self.options: dict[int, Any] = {
            pycurl.URL: site.origin,
            pycurl.NOSIGNAL: True,
            pycurl.USERAGENT: "",
            pycurl.PROXY: f"{peer.protocol}//{self.host}:{self.port}" if proxy else "",
            pycurl.NOPROXY: "",  # the environment is for the caller to heed
            pycurl.DNS_CACHE_TIMEOUT: 1,  # libcurl walks this cache after each transfer
            pycurl.MAXAGE_CONN: max(1, int(settings.keep_alive)),
            pycurl.FORBID_REUSE: not settings.keep_alive,
            pycurl.PIPEWAIT: self.is_tls,  # one connection will do if the server speaks HTTP/2
        }
        if proxy and self.is_tls:
            self.options |= {
                pycurl.PROXYHEADER: list(for_proxy),
                # Never sent. libcurl tells tunnels apart by this name, and not by their headers.
                pycurl.PROXYUSERNAME: str(hash(for_proxy)),
                pycurl.PROXYAUTH: pycurl.HTTPAUTH_NONE,
            }
        if bind:
            self.options |= {pycurl.INTERFACE: f"host!{bind[0]}", pycurl.LOCALPORT: bind[1]}
        if "https:" in (site.protocol, peer.protocol):
            self.options |= _tls_options(settings)

    def head(self, request: FetchRequest) -> tuple[bytes, list[bytes]]:
        """The request's target and header lines."""
        lines = [name + b": " + value for name, values in request.headers.items() for value in values]
        if _LINE_BREAK.search(b"".join([request.method.encode(), *lines, *request.proxy_headers])):
            raise FetchError(*_MALFORMED)
        target = b"/" + split_url(request.url)[1].encode(errors="replace")
        if request.proxy and not self.is_tls:
            return self.origin.encode() + target, [*lines, *request.proxy_headers]
        return target, lines

    def message(self, request: FetchRequest) -> bytes:
        """The whole request in HTTP/1.1."""
        (target, lines), given = self.head(request), set(map(bytes.title, request.headers))
        ours = {b"Host": self.authority.encode(), b"Accept": b"*/*"}
        if request.body or request.method in ("POST", "PUT", "PATCH"):
            ours[b"Content-Length"] = b"%d" % len(request.body)
        lines[:0] = [name + b": " + value for name, value in ours.items() if name not in given]
        return b"\r\n".join([request.method.encode() + b" %b HTTP/1.1" % target, *lines, b"", request.body])

    def trust(self, issuers: bytes) -> None:
        """These take the place of the file of authorities, so the folder of them is needed again."""
        self.options = self.options | {
            pycurl.CAINFO_BLOB: issuers,
            pycurl.CAPATH: ssl.get_default_verify_paths().capath,
            pycurl.SSL_OPTIONS: pycurl.SSLOPT_NO_PARTIALCHAIN,
        }

    def note_certificate(self, curl: pycurl.Curl) -> None:
        """libcurl shows it only to the transfer that made the connection."""
        for fields in map(dict, curl.getinfo_raw(pycurl.INFO_CERTINFO)[:1]):
            with suppress(KeyError, ValueError):
                end = datetime.fromtimestamp(ssl.cert_time_to_seconds(fields[b"Expire date"].decode()), UTC)
                self.certificate = ssl.PEM_cert_to_DER_cert(fields[b"Cert"].decode()), end.isoformat()


def split_url(url: str) -> tuple[str, ...]:
    """What comes before the path, and what comes after its first slash."""
    if not (parts := _URL_PARTS.fullmatch(url)):
        raise FetchError(*_MALFORMED)
    return parts.groups()


def _parse(origin: str) -> can_ada.URL:
    if not can_ada.can_parse(origin):
        raise FetchError(*_MALFORMED)
    if (url := can_ada.parse(origin)).protocol not in _PORTS:
        raise FetchError(ErrorCode.UNSENDABLE, "only http and https proxies and URLs can be used")
    return url


def _tls_options(settings: FetchSettings) -> dict[int, Any]:
    oldest = (settings.min_tls or "TLSv1.2").replace(".", "_")
    newest = (settings.max_tls or "DEFAULT").replace(".", "_")
    version = getattr(pycurl, f"SSLVERSION_{oldest}") | getattr(pycurl, f"SSLVERSION_MAX_{newest}")
    file, folder, *_ = ssl.get_default_verify_paths()
    # With a folder, libcurl reads the file again for each connection. A large file has the system's already.
    is_whole = file and Path(file).stat().st_size > _FEW_AUTHORITIES_BYTES and not os.getenv("SSL_CERT_DIR")
    values = {
        "CAINFO": file,
        "CAPATH": None if is_whole else folder,
        "SSL_VERIFYPEER": settings.verify_certificates,
        "SSL_VERIFYHOST": 2 * settings.verify_certificates,
        "SSL_CIPHER_LIST": settings.ciphers,
        "SSLVERSION": version,
    }
    options = {getattr(pycurl, side + name): values[name] for name in values for side in ("", "PROXY_")}
    return options | {pycurl.OPT_CERTINFO: True}
