"""What a URL is made of, and which other URLs are like it."""

import re
from collections.abc import Callable

from webcrawler.web.urls import origin

# Beyond these, URLs are told apart only by how many segments or parameters they pile up.
_PLAIN_SEGMENTS = 4
_PLAIN_PARAMS = 2
_MOST_PARAMS = 5

_SEPARATOR = re.compile(r"[/?&;,+|#]|%2C|%7C|%20")
_DIGITS = re.compile(r"\d+")
_NUMBERED = re.compile(r"[a-z_-]*\d[\d._:-]*(?:\.[a-z]+)?")


def parts(url: str) -> list[str]:
    """The distinct segments, parameters and list items of a URL, last first."""
    pieces = _SEPARATOR.split(url[url.index("/", 8) :])
    return list(dict.fromkeys(filter(None, reversed(pieces))))


def kind(url: str, is_common: Callable[[str], bool]) -> tuple[str, str]:
    """What a URL shares with the others that its template serves, and which series of them it is in.

    Numbers become `#` and words `*`, but for a common first segment: `https://a.example/cal/*/###?`.
    Where one number runs through common words, such as `month` and `day`, those words are the series.
    """
    site, segments, params = _split(url)
    path, query = [_shape(segment) for segment in segments], [_shape(value) for _, value in params]
    series = ""
    if (
        len(path) <= _PLAIN_SEGMENTS
        and len(query) <= _PLAIN_PARAMS
        and len(path + query) == (path + query).count("*") + 1
    ):
        pieces = [*segments, *map("=".join, params)]
        series = " ".join(
            piece
            for piece, shape in zip(pieces, path + query, strict=True)
            if shape == "*" and is_common(piece)
        )

    if len(path) > 1 and path[0] == "*" and is_common(segments[0]):
        path[0] = segments[0]
    if len(path) > _PLAIN_SEGMENTS:
        path[1:] = ["**"]
    if len(query) > _PLAIN_PARAMS:
        query = ["*"] * min(len(query), _MOST_PARAMS)
    else:
        query = sorted(f"{name}={shape}" for (name, _), shape in zip(params, query, strict=True))
    return f"{site}/{'/'.join(path)}?{'&'.join(query)}", series


def pattern(url: str) -> str:
    """The readable pattern under which cut URLs are grouped. One trap gives one, or very few."""
    site, segments, params = _split(url)
    names = {name for name, _ in params}
    section = "*" if segments and _DIGITS.search(segments[0]) else "".join(segments[:1])
    path = f"{section}/**" if len(segments) > 1 else section
    if not names:
        return f"{site}/{path}"
    return f"{site}/{path}?{names.pop()}=*" if len(names) == 1 and all(names) else f"{site}/{path}?*"


def _split(url: str) -> tuple[str, list[str], list[tuple[str, str]]]:
    """The origin, the path's segments and the query's pairs. A bare `?value` has an empty name."""
    site = origin(url)
    path, _, query = url[len(site) :].partition("?")
    pairs = [param.partition("=") for param in query.split("&") if param]
    params = [(name, value) if equals else ("", name) for name, equals, value in pairs]
    return site, [segment for segment in path.split("/") if segment], params


def _shape(value: str) -> str:
    return "#" * min(len(_DIGITS.findall(value)), 3) if _NUMBERED.fullmatch(value) else "*"
