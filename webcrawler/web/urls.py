"""URLs as a browser parses them (WHATWG URL), and a page's identity.

Every function but `resolve` and `parse_typed` takes a URL that one of those two has serialised, which
is ASCII and has a path, and so can be cut up with string methods.
"""

import re
from collections.abc import Collection
from urllib.parse import quote, unquote_plus

import can_ada

MAX_URL_LENGTH = 8000
MOST_REDIRECTS = 20  # as in a browser

_WEB_SCHEMES = ("http://", "https://")
_TRACKING_NAME = re.compile(r"utm_.*|gclid|fbclid|jsessionid|phpsessid", re.IGNORECASE)
_SESSION_IN_PATH = re.compile(r";(?:jsessionid|phpsessid)=[^/;]*", re.IGNORECASE)
_NON_ASCII = re.compile(r"[^\x00-\x7f]+")
_SAFE_IN_QUERY = "!$%()*+,/:=?@[\\]^`{|}"
_SAFE_IN_FRAGMENT = "!$&'()*+,/:;=?@"
_TYPED_SCHEME = re.compile(r"[a-z][a-z0-9+-]*:(?!\d+(?:[/?#]|$)|[^/]*@)|mailto:", re.IGNORECASE)
_NO_HOST = re.compile(r"\.|/(?!/)|https?/", re.IGNORECASE)  # a path, or a scheme without its colon


def resolve(href: str, base: can_ada.URL, query_codec: str | None = None) -> str | None:
    """The absolute URL of `href`, of any scheme, or None where a browser would find it invalid.

    `query_codec` is the page's encoding where that is not UTF-8: a browser writes the query in it.
    """
    if query_codec and not href.isascii():
        href = _encode_query(href, query_codec)
    try:
        return (base + href).href
    except ValueError:
        return None


def _encode_query(href: str, codec: str) -> str:
    def escape(run: re.Match[str]) -> str:
        return quote(run[0].encode(codec, "xmlcharrefreplace"), safe=_SAFE_IN_QUERY)

    rest, hash_mark, fragment = href.partition("#")
    path, question_mark, query = rest.partition("?")
    return path + question_mark + _NON_ASCII.sub(escape, query) + hash_mark + fragment


def parse_typed(text: str) -> str | None:
    """The http(s) URL that a person means by `text`, or None. `example.com` is `https://example.com/`."""
    text = text.strip()
    if not _TYPED_SCHEME.match(text):
        if _NO_HOST.match(text):
            return None
        text = "https://" + text
    try:
        url = can_ada.parse(text).href
    except (ValueError, TypeError):  # TypeError: a lone surrogate, as undecodable arguments hold
        return None
    return url if is_web(url) else None


def is_web(url: str) -> bool:
    return url.startswith(_WEB_SCHEMES)


def origin(url: str) -> str:
    """`https://host:port`, without a default port or the slash after it."""
    return url[: url.index("/", 8)]


def host_and_port(url: str) -> tuple[str, int | None]:
    """The host, in brackets if IPv6, and the port unless it is the scheme's default."""
    authority = origin(url).partition("//")[2].rpartition("@")[2]
    host, colon, port = authority.rpartition(":")
    return (host, int(port)) if colon and port.isdigit() else (authority, None)


def target(url: str) -> str:
    """The path and query: what goes on the request line."""
    return url[url.index("/", 8) :].partition("#")[0]


def without_userinfo(url: str) -> str:
    at = url.find("@", 0, url.index("/", 8))
    return url if at < 0 else url[: url.index("//") + 2] + url[at + 1 :]


def identity(url: str, ignored_params: Collection[str] = ()) -> str:
    """`url` without fragment, user name, password, tracking and session parameters. Nothing else changes."""
    url = url.partition("#")[0]
    if "@" in url:
        url = without_userinfo(url)
    path, _, query = url.partition("?")
    if ";" in path:
        bare = origin(path) + _SESSION_IN_PATH.sub("", target(path))
        # Parsed again, as `/..;jsessionid=1/` leaves a dot segment behind.
        url, path = can_ada.parse(bare + url[len(path) :]).href, can_ada.parse(bare).href
    if not query:
        return url
    params = query.split("&")
    kept = [param for param in params if not _is_dropped(param.partition("=")[0], ignored_params)]
    if len(kept) == len(params):
        return url
    return f"{path}?{'&'.join(kept)}" if any(kept) else path


def _is_dropped(name: str, ignored_params: Collection[str]) -> bool:
    if _TRACKING_NAME.fullmatch(name):
        return True
    return bool(ignored_params) and (name in ignored_params or unquote_plus(name) in ignored_params)


def route(url: str) -> str:
    """The fragment, with its `#`, if it is a script's route to another page (`#/a`, `#!a`); else ``."""
    fragment = url.partition("#")[2]
    return f"#{fragment}" if fragment.startswith(("/", "!")) and fragment not in ("/", "!", "!/") else ""


def start_identity(url: str, ignored_params: Collection[str] = ()) -> str:
    """The identity of a URL that the user named: that keeps a script's route."""
    return identity(url, ignored_params) + route(url)


def with_anchor(url: str, anchor: str | None) -> str:
    """The URL of the element with this id. A script's route is a fragment already, and can take no other."""
    return f"{url}#{quote(anchor, safe=_SAFE_IN_FRAGMENT)}" if anchor and "#" not in url else url
