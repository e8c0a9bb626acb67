"""What a page tells its visitors in headers and `<meta>`: robots directives, refreshes, its canonical URL."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from webcrawler.web import media

# Their values, such as `none`, are no directives.
_WITH_VALUE = re.compile(r"(?:unavailable_after|max-[a-z-]{1,20})\s*:\s*[^\s,;]*")
# Before a colon, these are directives that were given a needless value, and no crawler's name.
_SWITCH = re.compile(
    r"\b(all|none|(?:no)?(?:index|follow|archive|cache|snippet|translate|imageindex|odp|ydir|ai|imageai)"
    r"|indexifembedded|nositelinkssearchbox)\s*:\s*(?:(false|no|0)\b)?"
)
_ADDRESSEE = re.compile(r"\s*([a-z][\w.-]*)\s*:(.*)", re.DOTALL)
_REFRESH = re.compile(
    r"\s*(?=[\d.])(?P<seconds>\d*+)[\d.]*+(?:$|(?=[\s;,])\s*[;,]?\s*(?:url\s*=\s*)?(?P<href>.*))",
    re.ASCII | re.IGNORECASE | re.DOTALL,
)
_LINK = re.compile(r"<([^<>]*)>([^<]*)")
_PARAMETER = re.compile(r""";\s*(\w+)\s*=\s*("[^"]*"|[^;,]*)""")
_NEIGHBOURS = frozenset({"next", "prev", "previous"})


@lru_cache(maxsize=256)
def is_addressed(name: str, user_agent: str) -> bool:
    """Whether directives for `name`, such as `robots` or `googlebot`, are meant for this crawler."""
    return name == "robots" or name in re.findall(r"[a-z][\w-]*", user_agent.lower())


def robots_directives(values: Iterable[str], user_agent: str) -> set[str]:
    """The words, such as `nofollow`, that `X-Robots-Tag` or `<meta name=robots>` values hold for us."""
    words: set[str] = set()
    for value in values:
        for_us = True
        plain = _SWITCH.sub(lambda switch: " " if switch[2] else f"{switch[1]} ", value.lower())
        for item in _WITH_VALUE.sub(" ", plain).split(","):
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


def first_refresh(values: Iterable[str]) -> Refresh | None:
    return next(filter(None, map(parse_refresh, values)), None)


def canonical_in_link_header(values: Iterable[str]) -> str | None:
    links = header_links(values)
    return next((href for href, said in links if "canonical" in said.get("rel", "").lower().split()), None)


def related_pages_in_link_header(values: Iterable[str]) -> list[str]:
    return [
        href
        for href, said in header_links(values)
        if names_a_page(said.get("rel", ""), said.get("hreflang"), said.get("type"))
    ]


@lru_cache(maxsize=256)
def names_a_page(rel: str, hreflang: str | None, media_type: str | None) -> bool:
    """Whether a link with these attributes leads to the next or previous page, or to a translation."""
    kinds = rel.lower().split()
    if _NEIGHBOURS.isdisjoint(kinds) and not (hreflang and "alternate" in kinds):
        return False
    is_html = not media_type or media.parse_content_type(media_type)[0] in media.HTML_TYPES
    return is_html and "nofollow" not in kinds


def header_links(values: Iterable[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """Each link's href and parameters. Of a repeated parameter, the first counts."""
    for href, parameters in _LINK.findall(",".join(values)):
        yield href, {name.lower(): value.strip('" ') for name, value in _PARAMETER.findall(parameters)[::-1]}
