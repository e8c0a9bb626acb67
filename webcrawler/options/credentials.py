"""The user's credentials, and the only hosts that may see them."""

from typing import NamedTuple
from urllib.parse import unquote_to_bytes

import can_ada
from w3lib.http import basic_auth_header

from webcrawler.web import urls
from webcrawler.web.scope import Site, site_of


class HttpAuth(NamedTuple):
    """Scrapy's HTTPAUTH_* settings."""

    user: str = ""
    password: str = ""
    domain: str | None = None


class Credentials:
    """A start URL's password goes to that URL's site; `headers` and `HTTPAUTH_*` go to every start site."""

    def __init__(self, start_origins: list[str], headers: dict[str, str], auth: HttpAuth) -> None:
        self._secure: dict[Site, dict[str, bytes]] = {}
        self._plain: dict[Site, dict[str, bytes]] = {}  # those that were given for an http URL
        self._given = {name.title(): value.encode() for name, value in headers.items()}
        self._auth = auth
        for origin in start_origins:
            self.add_start(origin)
        self._are_given = bool(self._secure if start_origins else headers or auth.user or auth.password)
        #: All of them as one value, to tell one sign-in from another.
        self.secret = repr(
            [sorted(each.items()) for each in self._secure.values()] if start_origins else [headers, auth]
        ).encode()

    def add_start(self, origin: str) -> None:
        url = can_ada.parse(origin)
        site = site_of(url.origin)
        for by_site in [self._secure, self._plain] if url.protocol == "http:" else [self._secure]:
            if own := _http_auth(url, self._auth) | by_site.get(site, {}) | _password_in(url) | self._given:
                by_site[site] = own

    def __bool__(self) -> bool:
        return self._are_given

    def is_signed_in(self, url: str) -> bool:
        """Whether `url` is on a site that has credentials, over either scheme."""
        return site_of(urls.origin(url)) in self._secure

    def headers_for(self, url: str) -> dict[str, bytes]:
        """The headers that may go to `url`: none over http if they were given for https."""
        by_site = self._secure if url.startswith("https:") else self._plain
        return by_site.get(site_of(urls.origin(url)), {})


def _password_in(url: can_ada.URL) -> dict[str, bytes]:
    if not url.has_credentials():
        return {}
    user, password = (unquote_to_bytes(part).decode("latin-1") for part in (url.username, url.password))
    return {"Authorization": basic_auth_header(user, password)}


def _http_auth(url: can_ada.URL, auth: HttpAuth) -> dict[str, bytes]:
    domain = (auth.domain or "").lower()
    is_on_domain = not domain or any(f".{host}".endswith(f".{domain}") for host in (url.host, url.hostname))
    if not (is_on_domain and (auth.user or auth.password)):
        return {}
    return {"Authorization": basic_auth_header(auth.user, auth.password, "utf-8")}
