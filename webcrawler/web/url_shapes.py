"""What a URL is made of, and which other URLs are like it."""

import re
from collections.abc import Callable

from webcrawler.web.urls import origin

# Beyond these, URLs differ only in how much they pile up, or each mix of filters would be a template.
_PLAIN_SEGMENTS = 4
_PLAIN_PARAMS = 2
_MOST_PARAMS = 5

_SEPARATOR = re.compile(r"[/?&;,+|#]|%2C|%7C|%20")
_DIGITS = re.compile(r"\d+")
_NUMBERED = re.compile(r"[a-z_-]*\d[\d._:-]*(?:\.[a-z]+)?")
_MADE_UP = re.compile(r"\d|[a-zA-Z]{16}")
_OPAQUE = re.compile(r"(?=\D*\d)[a-zA-Z0-9]{12,}|[0-9a-f-]{36}")


def parts(url: str) -> list[str]:
    """The distinct segments, parameters and list items of a URL, last first."""
    pieces = _SEPARATOR.split(url[len(origin(url)) :])
    return list(dict.fromkeys(filter(None, reversed(pieces))))


def template(url: str, is_common: Callable[[str], bool]) -> str:
    """What a URL shares with others that the same code serves, such as `https://a.example/blog/#?tag=*`.

    Numbers become `#` and words `*`. A common first segment names a section of the site, and stays.
    """
    site, segments, params = _split(url)
    path = [_shape(segment) for segment in segments]
    if len(path) > 1 and path[0] == "*" and is_common(segments[0]):
        path[0] = segments[0]
    if len(path) > _PLAIN_SEGMENTS:
        path[1:] = ["**"]
    if len(params) > _PLAIN_PARAMS:
        query = ["*"] * min(len(params), _MOST_PARAMS)
    else:
        query = sorted(f"{name}={_shape(value)}" for name, value in params)
    return f"{site}/{'/'.join(path)}?{'&'.join(query)}"


def view_words(url: str) -> list[str]:
    """The words of a plain URL that has one number or date to count with: `/cal/month/2027-01`."""
    _, segments, params = _split(url)
    words = [segment for segment in segments if not _NUMBERED.fullmatch(segment)]
    words += [f"{name}={value}" for name, value in params if not _NUMBERED.fullmatch(value)]
    is_plain = len(segments) <= _PLAIN_SEGMENTS and len(params) <= _PLAIN_PARAMS
    return words if is_plain and len(words) == len(segments) + len(params) - 1 else []


def pattern(url: str) -> str:
    """The readable pattern under which cut URLs are grouped. One trap gives one, or very few."""
    site, segments, params = _split(url)
    if session := next((name for name, value in params if name and _OPAQUE.fullmatch(value)), None):
        return f"{site}/**?{session}=*"
    section = "*" if segments and _MADE_UP.search(segments[0]) else "".join(segments[:1])
    path = f"{site}/{section}/**" if len(segments) > 1 else f"{site}/{section}"
    match list({name for name, _ in params}):
        case []:
            return path
        case [name] if name:
            return f"{path}?{name}=*"
    return f"{path}?*"


def _split(url: str) -> tuple[str, list[str], list[tuple[str, str]]]:
    """The origin, the path's segments and the query's pairs. A bare `?value` has an empty name."""
    site = origin(url)
    path, _, query = url[len(site) :].partition("?")
    pairs = [param.partition("=") for param in query.split("&") if param]
    params = [(name, value) if equals else ("", name) for name, equals, value in pairs]
    return site, [segment for segment in path.split("/") if segment], params


def _shape(value: str) -> str:
    """A `#` for each number, so that a month is not of one shape with a day."""
    return "#" * min(len(_DIGITS.findall(value)), 3) if _NUMBERED.fullmatch(value) else "*"
