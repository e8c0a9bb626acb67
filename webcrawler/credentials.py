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
        self._headers: dict[Site, dict[str, bytes]] = {}
        self._plain_http: set[Site] = set()
        common = {name.title(): value.encode() for name, value in headers.items()}
        user, password = settings.get("HTTPAUTH_USER") or "", settings.get("HTTPAUTH_PASS") or ""
        domain = settings.get("HTTPAUTH_DOMAIN")
        for origin in start_origins:
            url = can_ada.parse(origin)
            own = dict(common)
            if url.has_credentials():
                pair = (unquote_to_bytes(part).decode("latin-1") for part in (url.username, url.password))
                own.setdefault("Authorization", basic_auth_header(*pair))
            elif (user or password) and (not domain or url_is_from_any_domain(f"//{url.hostname}", [domain])):
                own.setdefault("Authorization", basic_auth_header(user, password, "utf-8"))
            if own:
                self._headers.setdefault(site_of(url.origin), own)
                if url.protocol == "http:":
                    self._plain_http.add(site_of(url.origin))

    def __bool__(self) -> bool:
        return bool(self._headers)

    def is_signed_in(self, url: str) -> bool:
        """Whether `url` is on a site that has credentials, over either scheme."""
        return site_of(urls.origin(url)) in self._headers

    def headers_for(self, url: str) -> dict[str, bytes]:
        """The headers that may go to `url`: none over http if they were given for https."""
        site = site_of(urls.origin(url))
        return self._headers.get(site, {}) if url.startswith("https:") or site in self._plain_http else {}

    @property
    def secret(self) -> bytes:
        """All of them as one value, to tell one sign-in from another."""
        return repr([sorted(headers.items()) for headers in self._headers.values()]).encode()
