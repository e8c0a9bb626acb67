"""What a page tells its visitors in headers and `<meta>`: robots directives, refreshes, its canonical URL."""

import re
from collections.abc import Iterable
from typing import NamedTuple

# Their values, such as `none`, are no directives.
_WITH_VALUE = re.compile(r"(?:unavailable_after|max-[a-z-]{1,20})\s*:\s*[^\s,;]*")
_ADDRESSEE = re.compile(r"\s*([a-z][\w.-]*)\s*:(.*)", re.DOTALL)
_REFRESH = re.compile(
    r"\s*(?=[\d.])(?P<seconds>\d*+)[\d.]*+(?:$|(?=[\s;,])\s*[;,]?\s*(?:url\s*=\s*)?(?P<href>.*))",
    re.ASCII | re.IGNORECASE | re.DOTALL,
)
_LINK = re.compile(r"<([^<>]*)>([^<]*)")
_REL = re.compile(r""";\s*rel\s*=\s*("[^"]*"|[^;,]*)""", re.IGNORECASE)


def is_addressed(name: str, user_agent: str) -> bool:
    """Whether directives for `name`, such as `robots` or `googlebot`, are meant for this crawler."""
    return name == "robots" or name in re.findall(r"[a-z][\w-]*", user_agent.lower())


def robots_directives(values: Iterable[str], user_agent: str) -> set[str]:
    """The words, such as `nofollow`, that `X-Robots-Tag` or `<meta name=robots>` values hold for us."""
    words: set[str] = set()
    for value in values:
        for_us = True
        for item in _WITH_VALUE.sub(" ", value.lower()).split(","):
            if named := _ADDRESSEE.match(item):
                for_us, item = is_addressed(named[1], user_agent), named[2]
            if for_us:
                words.update(item.replace(";", " ").split())
    return words | {"noindex", "nofollow"} if "none" in words else words


class Refresh(NamedTuple):
    seconds: float
    href: str


def parse_refresh(value: str) -> Refresh | None:
    """Read a `Refresh` value by HTML's declarative refresh steps. The href is empty for the page itself."""
    if not (match := _REFRESH.match(value)):
        return None
    href = match["href"] or ""
    if href.startswith(("'", '"')):
        href = href[1:].partition(href[0])[0]
    return Refresh(float(match["seconds"] or 0), href)


def canonical_in_link_header(values: Iterable[str]) -> str | None:
    for href, params in _LINK.findall(",".join(values)):
        if (rel := _REL.search(params)) and "canonical" in rel[1].strip('"').lower().split():
            return str(href)
    return None
