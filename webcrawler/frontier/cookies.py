"""The crawl's cookie jars: which one a request uses, which cookies it carries, and what a resume gets."""

import logging
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from math import inf
from time import time
from typing import Any

import orjson

from webcrawler.frontier.admission import Admission
from webcrawler.options.credentials import Credentials
from webcrawler.store.records import Kind, SentCookies, Ticket
from webcrawler.store.writer import Writer
from webcrawler.web import urls
from webcrawler.web.cookies import CookieJar, are_related
from webcrawler.web.scope import site_of

logger = logging.getLogger(__name__)

_SESSION = "session"
#: The name of the jar that `cookies` and `login` fill.
SESSION_JAR = (None, _SESSION)


class CookieJars(defaultdict[Hashable, CookieJar]):
    def __init__(self, credentials: Credentials, admission: Admission, store: Writer) -> None:
        super().__init__(CookieJar)
        self._credentials, self._admission, self._file = credentials, admission, store.session_file
        self._given_pairs = credentials.cookie_pairs
        self._changed: set[Hashable] = set()
        self._session_began = 0.0
        if credentials.has_session:
            self[SESSION_JAR].load(credentials.browser_state.cookies)
            _warn_if_useless(credentials)
        for key, cookies in self._file.items("cookies"):
            self[_hashable(orjson.loads(key)[0])].load(cookies)
        store.before_commit.append(self._save)

    def jar_for(self, url: str, name: Hashable, ticket: Ticket | None) -> Hashable:
        """A renewed cookie is a credential too. One jar would share it with other ports and subdomains."""
        if self._credentials.has_session and self._may_use_session(url, ticket.kind if ticket else None):
            return name, _SESSION
        return (name, site_of(urls.origin(url))) if self._credentials.headers_for(url) else name

    def _may_use_session(self, url: str, kind: Kind | None) -> bool:
        """A browser's export has cookies for sites that are only linked to, and those are left alone."""
        origin, sites = urls.origin(url), self._credentials.session_sites
        if kind is Kind.SIGN_IN or site_of(origin) in sites or self._admission.scope.is_start_site(origin):
            return True
        host, _ = site_of(origin)
        if any(host == other for other, _ in sites):  # another port
            return False
        is_called = kind is Kind.SUBRESOURCE and any(are_related(host, other) for other, _ in sites)
        return is_called or self._admission.is_own(url)

    def header(self, url: str, jar: Hashable, seeds: Sequence[bytes]) -> bytes:
        """Each seed, a `name=value` from the user, is sent until the site sets a cookie of that name."""
        pairs = self[jar].pairs_for(url, time()) if jar in self else []
        renewed = {pair.partition(b"=")[0] for pair in pairs}
        return b"; ".join([pair for pair in seeds if pair.partition(b"=")[0] not in renewed] + pairs)

    def have_changed(self, url: str, sent: SentCookies) -> bool:
        return self.header(url, sent.jar, sent.seeds) != sent.header

    def store(self, jar: Hashable, url: str, set_cookie: bytes, ticket: Ticket | None = None) -> None:
        """A late answer to a request of an earlier session must not undo the sign-in."""
        is_late = ticket and ticket.sent_at < self._session_began and ticket.kind is not Kind.SIGN_IN
        if not (is_late and isinstance(jar, tuple)):
            self[jar].store(url, set_cookie, time())
            self._changed.add(jar)

    @contextmanager
    def new_session(self) -> Iterator[None]:
        """For signing in, which begins as a stranger. Cookies that it does not set anew come back after."""
        old, self[SESSION_JAR], self._session_began = self[SESSION_JAR], CookieJar(), inf
        self[SESSION_JAR].load(self._credentials.browser_state.cookies)
        yield
        self[SESSION_JAR].load(old.dump(), replace=False)
        self._credentials.add_cookies(self[SESSION_JAR].dump())
        self._session_began = time()

    def end_session(self, url: str) -> None:
        """A resume brings fresh credentials, which what the site has set since must not override."""
        jar = self.jar_for(url, None, None)
        self[jar].clear(urls.host_and_port(url)[0])
        self._changed.add(jar)

    def _save(self) -> None:
        for jar in self._changed:
            for domain, cookies in self[jar].take_changes():
                with suppress(TypeError):  # the user's code has named a jar by an object
                    own = [cookie for cookie in cookies if cookie["pair"] not in self._given_pairs]
                    self._file.put("cookies", orjson.dumps([jar, domain]).decode(), own)
        self._changed.clear()


def _warn_if_useless(credentials: Credentials) -> None:
    cookies, sites = credentials.browser_state.cookies, credentials.session_sites
    live = {cookie["domain"] for cookie in cookies if (cookie["expires"] or inf) > time()}
    hosts = [host for host, _ in islice(sites, 100)]
    if cookies and hosts and not any(are_related(domain, host) for domain in live for host in hosts):
        logger.warning("The cookies file has no cookie for %s that has not expired.", hosts[0])


def _hashable(name: Any) -> Any:
    return tuple(map(_hashable, name)) if isinstance(name, list) else name
