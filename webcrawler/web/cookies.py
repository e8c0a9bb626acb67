"""A browser's cookie jar (RFC 6265).

`http.cookiejar` follows older rules. aiohttp's jar drops cookies that are not UTF-8, and lets a site set
them for all of `co.uk`.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from functools import cache
from math import inf
from typing import Any, NamedTuple

from webcrawler.web import urls

# Chromium's bounds. A site that names a new cookie on each page would else outgrow its own header limit.
_MOST_FOR_A_DOMAIN = 180
_LONGEST = 4096
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_SECONDS = re.compile(r"-?[0-9]+")
_DATE_TOKEN = re.compile(r"[^\t\x20-\x2f\x3b-\x40\x5b-\x60\x7b-\x7e]+")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DATE_PARTS = {
    "time": re.compile(r"[0-9]{1,2}:[0-9]{1,2}:[0-9]{1,2}(?![0-9])"),
    "day": re.compile(r"[0-9]{1,2}(?![0-9])"),
    "month": re.compile("|".join(_MONTHS)),
    "year": re.compile(r"[0-9]{2,4}(?![0-9])"),
}
_ADDRESS = re.compile(r"[\d.]+|\[.*")


class _Key(NamedTuple):
    name: str
    path: str
    is_host_only: bool


class _Cookie(NamedTuple):
    pair: str
    expires: float
    is_secure: bool


class CookieJar:
    """Headers are bytes, and go back as they came. `now` is in epoch seconds."""

    def __init__(self) -> None:
        self._domains: dict[str, dict[_Key, _Cookie]] = {}
        self._changed: set[str] = set()

    def store(self, url: str, set_cookie: bytes, now: float) -> None:
        """Heed one Set-Cookie header of the response from `url`."""
        first, *rest = map(_name_and_value, set_cookie.decode("latin-1").split(";"))
        name, equals, value = first
        pair = name + equals + value
        if not pair.strip("=") or len(pair) > _LONGEST or _CONTROL.search(pair):
            return
        attributes = {attribute.lower(): setting for attribute, _, setting in rest}
        host, _ = urls.host_and_port(url)
        domain = attributes.get("domain", "").removeprefix(".").lower()
        if domain not in ("", host) and (domain not in domains_of(host) or _is_public_suffix(domain)):
            return
        if not (path := attributes.get("path", "")).startswith("/"):
            path = _path_of(url).rpartition("/")[0] or "/"
        cookies = self._domains.setdefault(domain or host, {})
        self._changed.add(domain or host)
        key = _Key(name if equals else "", path, is_host_only=not domain)
        if (expires := _expiry(attributes, now)) <= now:
            cookies.pop(key, None)
            return
        if key not in cookies and len(cookies) >= _MOST_FOR_A_DOMAIN:
            # Failing an expired one, the newest makes way: the first are likely to be the session's.
            expired = (each for each, cookie in cookies.items() if cookie.expires <= now)
            del cookies[next(expired, next(reversed(cookies)))]
        # Browsers send a Secure cookie back over http to loopback, where sites are developed.
        cookies[key] = _Cookie(pair, expires, "secure" in attributes and url.startswith("https:"))

    def pairs_for(self, url: str, now: float) -> list[bytes]:
        """Each `name=value` that a request for `url` carries: longer paths first, then older cookies."""
        host, _ = urls.host_and_port(url)
        path, is_https = _path_of(url), url.startswith("https:")
        fitting = [
            (key.path, cookie.pair)
            for domain in domains_of(host)
            for key, cookie in self._domains.get(domain, {}).items()
            if (domain == host or not key.is_host_only)
            and (is_https or not cookie.is_secure)
            and cookie.expires > now
            and (path == key.path or path.startswith(key.path.removesuffix("/") + "/"))
        ]
        return [pair.encode("latin-1") for _, pair in sorted(fitting, key=lambda each: -len(each[0]))]

    def clear(self, host: str) -> None:
        """Forget the cookies that `host` may get."""
        self._changed.update(domain for domain in domains_of(host) if self._domains.pop(domain, None))

    def take_changes(self) -> list[tuple[str, list[dict[str, Any]]]]:
        """Each domain whose cookies may have changed since the last call, with its `dump`."""
        changed, self._changed = self._changed, set()
        return [(domain, self.dump(domain)) for domain in changed]

    def dump(self, only_domain: str | None = None) -> list[dict[str, Any]]:
        """The cookies as JSON values, for `load`. One that lasts for the session has no `expires`."""
        return [
            {"domain": domain, **key._asdict(), **cookie._asdict()}
            | ({"expires": None} if cookie.expires == inf else {})
            for domain in ([only_domain] if only_domain else self._domains)
            for key, cookie in self._domains.get(domain, {}).items()
        ]

    def load(self, dumped: Iterable[Mapping[str, Any]], *, replace: bool = True) -> None:
        for each in dumped:
            key = _Key(each["name"], each["path"], each["is_host_only"])
            expires = inf if each["expires"] is None else each["expires"]
            cookies = self._domains.setdefault(each["domain"], {})
            if replace or key not in cookies:
                cookies[key] = _Cookie(each["pair"], expires, each["is_secure"])


def _name_and_value(text: str) -> tuple[str, str, str]:
    name, equals, value = text.partition("=")
    return name.strip(" \t"), equals, value.strip(" \t")


def _path_of(url: str) -> str:
    return urls.target(url).partition("?")[0]


def _expiry(attributes: dict[str, str], now: float) -> float:
    """When the cookie ends. An attribute that cannot be read counts as absent."""
    if _SECONDS.fullmatch(max_age := attributes.get("max-age", "")):
        return now + float(max_age)
    return _date(attributes.get("expires", ""))


def _date(text: str) -> float:
    """A date in any spelling that section 5.1.1 reads, as epoch seconds; infinity for anything else."""
    found: dict[str, str] = {}
    for token in _DATE_TOKEN.findall(text.lower()):
        for part, pattern in _DATE_PARTS.items():
            if part not in found and (match := pattern.match(token)):
                found[part] = match[0]
                break
    try:
        year = int(found["year"])
        year += 2000 if year < 70 else 1900 if year < 100 else 0
        hour, minute, second = map(int, found["time"].split(":"))
        month = _MONTHS.index(found["month"]) + 1
        return datetime(year, month, int(found["day"]), hour, minute, second, tzinfo=UTC).timestamp()
    except (KeyError, ValueError):
        return inf


def domains_of(host: str) -> Iterator[str]:
    """The host, and the domains above it."""
    yield host
    if not _ADDRESS.fullmatch(host):
        while host := host.partition(".")[2]:
            yield host


def are_related(host: str, other: str) -> bool:
    """Whether two hosts can share a cookie, as `app.example.com` and `api.example.com` can."""
    shared = set(domains_of(host)).intersection(domains_of(other))
    return host == other or not all(map(_is_public_suffix, shared))


def _is_public_suffix(domain: str) -> bool:
    """Whether strangers share it, as they do `co.uk`."""
    return "." not in domain or not _suffix_list()(domain).domain


@cache
def _suffix_list() -> Callable[[str], Any]:
    from tldextract import TLDExtract  # slow to import, and few sites need it

    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)
