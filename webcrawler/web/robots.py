"""What a robots.txt asks of one crawler (RFC 9309), with the Crawl-delay and Sitemap extensions.

Protego, Scrapy's parser, departs from the RFC in ways that cannot be corrected from outside: a group for
`web` binds `webcrawler`, Crawl-delay ends a group, and `Allow: /index.html` also allows `/`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import can_ada
from w3lib.encoding import html_to_unicode

from webcrawler.web import urls

MAX_ROBOTS_BYTES = 512 * 1024  # the RFC asks for at least 500 KiB
MAX_CRAWL_DELAY = 300.0

_LINE_END = re.compile(r"[\r\n]+")
# Misspelt names and a missing colon are common, and what the owner meant is plain.
_RECORD = re.compile(
    r"\s*(?:(?P<agent>user[-_ ]?agent)|(?P<allow>allow)|(?P<disallow>d[ie]a?ss?a?ll?[oa]w)"
    r"|(?P<delay>crawl[-_ ]?delay)|(?P<sitemap>site-?maps?))(?:\s*:|\s)",
    re.ASCII | re.IGNORECASE,
)
_AGENT = re.compile(r"\*(?!\S)|[\w-]*", re.ASCII)
_SECONDS = re.compile(r"\d+\.?\d*|\.\d+", re.ASCII)
_COMPATIBLE_PRODUCT = re.compile(r"compatible; *([\w-]+)", re.ASCII)
_PRODUCT = re.compile(r"(?<!\S)[\w-]+", re.ASCII)
_COMMENT = re.compile(r"\([^()]*\)")
_BROWSER_PRODUCTS = frozenset(
    {"mozilla", "applewebkit", "gecko", "chrome", "safari", "firefox", "edg", "version", "mobile"}
)
_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}")
_DELIMITER_ESCAPES = frozenset({"%2F", "%3F", "%26", "%3D", "%25"})


class RobotsRules:
    """The rules that the robots.txt at `url` holds for a crawler with the header `user_agent`."""

    def __init__(self, body: bytes, user_agent: str, url: str) -> None:
        records = list(_records(body))
        group = _group_for(product_token(user_agent), records)
        self.crawl_delay: float | None = min(max(group.delays), MAX_CRAWL_DELAY) if group.delays else None

        base = can_ada.parse(url)
        listed = (urls.resolve(value, base) for name, value in records if name == "sitemap" and value)
        self.sitemaps: list[str] = list(dict.fromkeys(each for each in listed if each and urls.is_web(each)))

        # Filed by their text up to the first wildcard, so that a URL meets few of a long file's rules.
        self._rules: dict[str, list[_Rule]] = defaultdict(list)
        for rule in group.rules:
            self._rules[rule.pieces[0]].append(rule)
        self._prefix_lengths = sorted({len(prefix) for prefix in self._rules})

    @classmethod
    def empty(cls) -> "RobotsRules":
        return cls(b"", "", "http://host/")

    def allows(self, url: str) -> bool:
        if not self._rules:
            return True
        target = _normalise(urls.target(url))
        if target == "/robots.txt":
            return True
        verdict = self._verdict(target)
        if "%2F" in target:
            verdict = max(verdict, self._verdict(_with_plain_query(target)))
        return verdict[1]

    def _verdict(self, target: str) -> tuple[int, bool]:
        """The longest rule that matches decides, and Allow wins a tie."""
        best = (0, True)
        for length in self._prefix_lengths:
            if length > len(target):
                break
            for rule in self._rules.get(target[:length], ()):
                if rule.pieces[-1] in target and rule.verdict > best and rule.matches(target):
                    best = rule.verdict
        return best


def product_token(user_agent: str) -> str:
    """The crawler's own name in a User-Agent header, in lower case; `*` if that names only a browser."""
    header = user_agent.lower()
    products: list[str] = _COMPATIBLE_PRODUCT.findall(header) + _PRODUCT.findall(_COMMENT.sub(" ", header))
    return next((product for product in products if product not in _BROWSER_PRODUCTS), "*")


class _Rule:
    """An Allow or Disallow line, as the literal pieces between its wildcards."""

    __slots__ = ("anchored", "pieces", "verdict")

    def __init__(self, pattern: str, *, allow: bool) -> None:
        self.anchored = pattern.endswith("$")
        octets = _with_plain_query(pattern.removesuffix("$").encode().decode("latin-1"))
        self.pieces = [_normalise(piece) for piece in octets.split("*")]
        self.verdict = (len("*".join(self.pieces)) + self.anchored, allow)

    def matches(self, target: str) -> bool:
        """Whether the rest matches a target that starts with the first piece.

        Taking each piece at its earliest place is never wrong, so there is no backtracking.
        """
        position = len(self.pieces[0])
        if len(self.pieces) == 1:
            return not self.anchored or position == len(target)
        for piece in self.pieces[1:]:
            position = target.find(piece, position)
            if position < 0:
                return False
            position += len(piece)
        return not self.anchored or target.endswith(self.pieces[-1])


@dataclass
class _Group:
    rules: list[_Rule] = field(default_factory=list)
    delays: list[float] = field(default_factory=list)


def _records(body: bytes) -> Iterator[tuple[str, str]]:
    """The name and value of each line that we understand."""
    _, text = html_to_unicode("charset=utf-8", body[:MAX_ROBOTS_BYTES])
    lines = _LINE_END.split(text.lstrip("\ufffd"))  # what is left of a damaged byte order mark
    if len(body) > MAX_ROBOTS_BYTES:
        lines.pop()  # half a rule would match more than its owner meant
    for line in lines:
        if (record := _RECORD.match(line)) and record.lastgroup:
            yield record.lastgroup, line[record.end() :].partition("#")[0].strip(" \t")


def _group_for(token: str, records: list[tuple[str, str]]) -> _Group:
    """All the groups that name `token`, merged; or else those for `*`."""
    groups: dict[str, _Group] = defaultdict(_Group)
    ruled: set[str] = set()
    # Crawl-delay must not end a group, yet owners mean it only for the agents named just above it.
    delayed: set[str] = set()
    previous = ""
    for name, value in records:
        if name == "sitemap":
            continue
        if name == "agent":
            if previous != "agent":
                delayed = set()
            if previous in ("allow", "disallow"):
                ruled = set()
            if (agent := _AGENT.findall(value)[0].lower()) in (token, "*"):
                groups.setdefault(agent, _Group())
                ruled.add(agent)
                delayed.add(agent)
        elif name == "delay":
            if seconds := _SECONDS.match(value):
                for agent in delayed:
                    groups[agent].delays.append(float(seconds[0]))
            if previous in ("allow", "disallow"):
                continue
        elif value:
            for agent in ruled:
                groups[agent].rules.append(_Rule(value, allow=name == "allow"))
        previous = name
    return groups[token if token in groups else "*"]


def _normalise(octets: str) -> str:
    """One spelling for each octet: itself, unless it is escaped so as not to be a delimiter."""
    return _ESCAPE.sub(_unescape, octets) if "%" in octets else octets


def _unescape(match: re.Match[str]) -> str:
    escape = match[0].upper()
    return escape if escape in _DELIMITER_ESCAPES else chr(int(escape[1:], 16))


def _with_plain_query(target: str) -> str:
    """In a query a slash delimits nothing, so it is the same escaped or not."""
    path, question_mark, query = target.partition("?")
    return path + question_mark + query.replace("%2F", "/").replace("%2f", "/")
