"""Which URLs belong to the site being crawled."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from webcrawler.web import urls

Site = tuple[str, int | None]


@lru_cache(maxsize=4096)
def site_of(origin: str) -> Site:
    """What `http://a.com` and `https://www.a.com` have in common."""
    host, port = urls.host_and_port(origin + "/")
    return host.removeprefix("www."), port


class HostPattern(NamedTuple):
    """One entry of `hosts`. An empty host matches any, and no port matches any."""

    host: str
    port: int | None
    subdomains: bool

    @classmethod
    def parse(cls, text: str) -> "HostPattern":
        if text == "*":
            return cls("", None, subdomains=True)
        name = text.removeprefix("*.")
        url = urls.parse_typed(name)
        if not url or "*" in url or "@" in url or urls.target(url) != "/":
            raise ValueError("a host looks like a.com, a.com:8080, *.a.com or *")
        host, _ = urls.host_and_port(url)
        port = re.search(r":(\d+)/?$", name)
        return cls(host, int(port[1]) if port else None, subdomains=name != text)

    def matches(self, origin: str) -> bool:
        host, port = urls.host_and_port(origin + "/")
        if self.port not in (None, port or (443 if origin.startswith("https") else 80)):
            return False
        if self.subdomains:
            return not self.host or f".{host}".endswith(f".{self.host}")
        return host.removeprefix("www.") == self.host.removeprefix("www.")


class Scope:
    """The start URLs' sites, or else the `hosts` that the user named, below the path `within`."""

    def __init__(self, start_origins: Iterable[str], hosts: Iterable[str] = (), within: str = "/") -> None:
        self._sites = {site_of(origin) for origin in start_origins}
        self.set_hosts(hosts)
        self._within = within
        self._folder = within.removesuffix("/") + "/"

    def set_hosts(self, hosts: Iterable[str]) -> None:
        self._patterns = [HostPattern.parse(host) for host in hosts]

    def __contains__(self, url: str) -> bool:
        origin = urls.origin(url)
        if self._patterns:
            on_host = any(pattern.matches(origin) for pattern in self._patterns)
        else:
            on_host = site_of(origin) in self._sites
        return on_host and (
            url.startswith(self._folder, len(origin)) or urls.target(url).partition("?")[0] == self._within
        )

    def may_start_at(self, url: str) -> bool:
        """Whether a start URL's redirect to `url` is followed: on any path, but not to a host left out."""
        origin = urls.origin(url)
        return self.is_start_site(origin) or any(pattern.matches(origin) for pattern in self._patterns)

    def is_start_site(self, origin: str) -> bool:
        return site_of(origin) in self._sites

    def adopt(self, origin: str) -> bool:
        """Take in the site that a start URL redirects to. True if it is new."""
        is_new = not self.is_start_site(origin)
        self._sites.add(site_of(origin))
        return is_new
