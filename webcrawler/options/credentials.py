"""The user's credentials, and the only hosts that may see them."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple
from urllib.parse import unquote_to_bytes

import can_ada
from w3lib.http import basic_auth_header

from webcrawler.options.browser_state import BrowserState
from webcrawler.options.login import Login
from webcrawler.web import urls
from webcrawler.web.cookies import domains_of
from webcrawler.web.scope import Site, site_of

_PREFERENCE = re.compile(r"Accept.*|User-Agent|Referer|From|Cache-Control|Dnt")


class HttpAuth(NamedTuple):
    """Scrapy's HTTPAUTH_* settings."""

    user: str = ""
    password: str = ""
    domain: str | None = None


class Credentials:
    """A start URL's password goes to that URL's site; `headers` and `HTTPAUTH_*` go to every start site."""

    def __init__(
        self,
        start_origins: list[str],
        headers: dict[str, str],
        auth: HttpAuth,
        login: Login | None = None,
        browser_state: BrowserState | None = None,
    ) -> None:
        self.login, self.browser_state = login, browser_state or BrowserState([], {})
        #: Whether `login` or `cookies` is given, and the sites that were named for that session.
        self.has_session = bool(login or browser_state)
        self.session_sites = {site_of(urls.origin(login.url))} if login else set()
        self._cookie_domains: set[str] = set()
        self.add_cookies(self.browser_state.cookies)
        self._secure: dict[Site, dict[str, bytes]] = {}
        self._plain: dict[Site, dict[str, bytes]] = {}  # those that were given for an http URL
        self._given = {name.title(): value.encode() for name, value in headers.items()}
        self._auth = auth
        for origin in start_origins:
            self.add_start(origin)
        self._are_given = bool(self._secure if start_origins else headers or auth.user or auth.password)
        #: Whether they are more than a preference, such as a language.
        self.may_sign_in = self.has_session or (
            self._are_given
            and not all(
                _PREFERENCE.fullmatch(name) for each in [*self._secure.values(), self._given] for name in each
            )
        )
        #: Whether the sign-in is evidently by cookie, whatever else is sent.
        self.has_cookies = self.has_session or "Cookie" in self._given
        #: Each `name=value` that the user gave.
        self.cookie_pairs = {each["pair"] for each in self.browser_state.cookies}
        self.cookie_pairs.update(map(str.strip, self._given.get("Cookie", b"").decode("latin-1").split(";")))
        #: All of them as one value, to tell one sign-in from another.
        self.secret = repr(
            [sorted(each.items()) for each in self._secure.values()] if start_origins else [headers, auth]
        ).encode()
        if self.has_session:
            self.secret += repr([login, browser_state]).encode()

    def add_cookies(self, cookies: Iterable[Mapping[str, Any]]) -> None:
        """Wherever a session's cookies may go, the crawl counts as signed in."""
        self._cookie_domains.update(cookie["domain"] for cookie in cookies)

    def add_start(self, origin: str) -> None:
        if not (self.has_session or self._given or self._auth.user or self._auth.password or "@" in origin):
            return  # there may be a million
        url = can_ada.parse(origin)
        self.session_sites.add(site := site_of(url.origin))
        for by_site in [self._secure, self._plain] if url.protocol == "http:" else [self._secure]:
            if own := _http_auth(url, self._auth) | by_site.get(site, {}) | _password_in(url) | self._given:
                by_site[site] = own

    def __bool__(self) -> bool:
        return self._are_given or self.has_session

    def is_signed_in(self, url: str) -> bool:
        """Whether `url` is on a site that has credentials, over either scheme."""
        site = site_of(urls.origin(url))
        if site in self._secure or not self.has_session:
            return site in self._secure
        host, _ = urls.host_and_port(url)
        return site in self.session_sites or not self._cookie_domains.isdisjoint(domains_of(host))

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
