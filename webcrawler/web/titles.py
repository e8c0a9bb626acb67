"""The parts of a page's title."""

import re

_SEPARATOR = re.compile(r" (?:[|–—·•-]|::) ")


def own_title(title: str) -> str:
    """Its first part. What follows is mostly a subtitle, a version or the site's name."""
    return _SEPARATOR.split(title, maxsplit=1)[0].partition(" (")[0]


def title_ending(title: str) -> str | None:
    """Its last part, where it has several."""
    *others, last = _SEPARATOR.split(title)
    return last if others else None
