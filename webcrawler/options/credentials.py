"""The user's credentials, and the only hosts that may see them."""

from urllib.parse import unquote_to_bytes

import can_ada
from scrapy.settings import BaseSettings
from scrapy.utils.url import url_is_from_any_domain
from w3lib.http import basic_auth_header

from webcrawler.web import urls
from webcrawler.web.scope import Site, site_of


class Credentials:
    """A start URL's password goes to that URL's site; `headers` and `HTTPAUTH_*` go to every start site."""

    def __init__(self, start_origins: list[str], headers: dict[str, str], settings: BaseSettings) -> None:
        self._secure: dict[Site, dict[str, bytes]] = {}
        self._plain: dict[Site, dict[str, bytes]] = {}  # those that were given for an http URL
        given = {name.title(): value.encode() for name, value in headers.items()}
        for origin in start_origins:
            url = can_ada.parse(origin)
            site = site_of(url.origin)
            for by_site in [self._secure, self._plain] if url.protocol == "http:" else [self._secure]:
                if own := _http_auth(url, settings) | by_site.get(site, {}) | _password_in(url) | given:
                    by_site[site] = own

    def __bool__(self) -> bool:
        return bool(self._secure)

    def is_signed_in(self, url: str) -> bool:
        """Whether `url` is on a site that has credentials, over either scheme."""
        return site_of(urls.origin(url)) in self._secure

    def headers_for(self, url: str) -> dict[str, bytes]:
        """The headers that may go to `url`: none over http if they were given for https."""
        by_site = self._secure if url.startswith("https:") else self._plain
        return by_site.get(site_of(urls.origin(url)), {})

    @property
    def secret(self) -> bytes:
        """All of them as one value, to tell one sign-in from another."""
        return repr([sorted(headers.items()) for headers in self._secure.values()]).encode()


def _password_in(url: can_ada.URL) -> dict[str, bytes]:
    if not url.has_credentials():
        return {}
    user, password = (unquote_to_bytes(part).decode("latin-1") for part in (url.username, url.password))
    return {"Authorization": basic_auth_header(user, password)}


def _http_auth(url: can_ada.URL, settings: BaseSettings) -> dict[str, bytes]:
    user, password = settings["HTTPAUTH_USER"] or "", settings["HTTPAUTH_PASS"] or ""
    if not (user or password):
        return {}
    domain = settings["HTTPAUTH_DOMAIN"]
    if domain and not any(url_is_from_any_domain(f"//{host}", [domain]) for host in (url.host, url.hostname)):
        return {}
    return {"Authorization": basic_auth_header(user, password, "utf-8")}
