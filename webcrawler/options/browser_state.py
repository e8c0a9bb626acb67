"""What a signed-in browser holds, from a `cookies.txt`, an extension's JSON export or Playwright's state."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from webcrawler.errors import BadArgumentError
from webcrawler.options.files import read_text
from webcrawler.web import urls

_FORMATS = "expected a cookies.txt, a browser extension's JSON export or Playwright's storage state"
# Domain, whether subdomains get it, path, secure, expiry, name and value. Pasting turns tabs into spaces.
_LINE = re.compile(
    r"(?:#HttpOnly_)?([^#\s]\S*)\s+(true|false)\s+(\S+)\s+(true|false)\s+(?:(-?[\d.]+)\s+)?(\S+)\s*(.*)", re.I
)
_UNSENDABLE = re.compile(r"[\x00-\x1f\x7f;]")
_YEAR_5000 = 10**11  # a later expiry is in milliseconds


class BrowserState(NamedTuple):
    cookies: list[dict[str, Any]]  # as `CookieJar.load` takes them
    local_storage: dict[str, dict[str, str]]  # by origin


def read_browser_state(path: Path) -> BrowserState:
    """Raises CrawlError, which never quotes the file."""
    text = read_text(path, "cookies").strip()
    try:
        if text.startswith(("{", "[")):
            state = from_json(json.loads(text))
        else:
            state = BrowserState(_sendable(_from_lines(text)), {})
    except json.JSONDecodeError as error:
        raise BadArgumentError("cookies", f"{path} is not JSON at line {error.lineno}.") from None
    except _BadLineError as error:
        raise BadArgumentError("cookies", f"line {error} of {path} is no cookie: {_FORMATS}.") from None
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
        raise BadArgumentError(
            "cookies", f"a cookie in {path} lacks its name, value or domain, or has a bad date: {_FORMATS}."
        ) from None
    if not (state.cookies or state.local_storage):
        raise BadArgumentError("cookies", f"{path} holds no cookie.")
    return state


def from_json(exported: Any) -> BrowserState:
    """From a list of cookies, or an object that has one as `cookies`."""
    if isinstance(exported, list):
        exported = {"cookies": exported}
    storage = {
        each["origin"]: {item["name"]: item["value"] for item in items}
        for each in exported.get("origins", ())
        if (items := each.get("localStorage"))
    }
    return BrowserState(_sendable(map(_from_object, exported["cookies"])), storage)


def _sendable(cookies: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """One odd cookie among a whole browser's does not spoil the file."""
    return [cookie for cookie in cookies if cookie["domain"] and not _UNSENDABLE.search(cookie["pair"])]


class _BadLineError(Exception):
    pass


def _from_lines(text: str) -> Iterator[dict[str, Any]]:
    for number, line in enumerate(map(str.strip, re.split(r"\r\n?|\n", text)), 1):
        if match := _LINE.fullmatch(line):
            domain, for_subdomains, path, secure, expires, name, value = match.groups()
            yield _from_object(
                {"domain": domain, "path": path, "name": name, "value": value, "expires": expires}
                | {"hostOnly": for_subdomains.lower() == "false", "secure": secure.lower() == "true"}
            )
        elif line and (not line.startswith("#") or line.startswith("#HttpOnly_")):
            raise _BadLineError(number)


def _from_object(cookie: Mapping[str, Any]) -> dict[str, Any]:
    domain = cookie.get("domain") or cookie["url"]
    host = urls.host_and_port(url)[0] if (url := urls.parse_typed(domain.removeprefix("."))) else ""
    pair = f"{cookie['name']}={cookie['value']}".removeprefix("=")
    expires = float(cookie.get("expirationDate") or cookie.get("expires") or cookie.get("expiry") or 0)
    # Browsers send a Secure cookie over http to this machine, where sites are developed.
    is_local = host in ("localhost", "[::1]") or bool(re.fullmatch(r"127[\d.]+|.*\.localhost", host))
    return {
        "domain": host,
        "name": str(cookie["name"]),
        "path": str(cookie.get("path") or "/"),
        "is_host_only": bool(cookie.get("hostOnly", not domain.startswith("."))),
        "pair": pair.encode().decode("latin-1"),
        "expires": None if expires <= 0 else expires / 1000 if expires > _YEAR_5000 else expires,
        "is_secure": bool(cookie.get("secure")) and not is_local,
    }
