"""Filling the templates, and the turns of phrase that they share."""

import re
import time
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any
from urllib.parse import unquote, urlencode

from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from webcrawler.web import urls
from webcrawler.web.harmless import for_terminal
from webcrawler.wording import counted

HOME = "/ui"
SIGN_IN = "/ui/sign-in"
# Browsers keep these files, so each start of the service, as after an upgrade, gives them a new address.
STATIC = f"/ui/static/{int(time.time())}"

#: Whether the request in hand came with a session's cookie. Every screen's masthead asks.
can_sign_out = ContextVar("can_sign_out", default=False)

_SCREEN = re.compile(r"/ui(/[a-z][a-z.-]*)?(\?[!-~]*)?")


def link(screen: str, **query: object) -> str:
    """The address of a screen. Values that are None or empty are left out."""
    given = {name: value for name, value in query.items() if value not in (None, "", [], ())}
    return f"{HOME}{'/' if screen else ''}{screen}?{urlencode(given, doseq=True)}".rstrip("?")


def go_to(screen: str = "", **query: object) -> RedirectResponse:
    return RedirectResponse(link(screen, **query), 303)


def screen_or_home(address: str) -> str:
    """An address that a request supplied, if it leads to one of the screens and so can do no harm."""
    return address if _SCREEN.fullmatch(address) else HOME


def duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours} h {minutes} min"
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"


def size(count: int) -> str:
    return f"{count / 1e6:,.1f} MB" if count >= 1e6 else f"{count / 1e3:.{int(count < 1e4)}f} kB"


def from_now(timestamp: str) -> str:
    """`3 days ago`, `in 2 hours`."""
    seconds = (datetime.now(UTC) - datetime.fromisoformat(timestamp)).total_seconds()
    for unit, length in ("day", 86_400), ("hour", 3600), ("minute", 60):
        if abs(seconds) >= length * 0.99:
            span = counted(round(abs(seconds) / length), unit)
            return f"{span} ago" if seconds > 0 else f"in {span}"
    return "just now" if seconds > -1 else "in a moment"


def with_code(text: str) -> Markup:
    """Text in which backticks mark code, as in Markdown."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text)))


def readable(url: str) -> str:
    """A URL as people spell it: `/über uns` for `/%C3%BCber%20uns`."""
    try:
        return for_terminal(unquote(url, errors="strict")) if "%" in url else url
    except UnicodeDecodeError:
        return url


def short_url(url: str, site: str) -> str:
    """Readable, and without the part that it shares with the whole `site`."""
    origin = urls.origin(site)
    return readable(url.removeprefix(origin) if url.startswith(f"{origin}/") else url)


_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals |= {"link": link, "static": STATIC, "can_sign_out": can_sign_out.get, "now": time.time}
_TEMPLATES.filters |= {
    "counted": counted,
    "duration": duration,
    "from_now": from_now,
    "milliseconds": lambda seconds: f"{seconds * 1000:,.0f} ms",
    "size": size,
    "with_code": with_code,
    "number": "{:,}".format,
    "readable": readable,
    "short_url": short_url,
}
_TEMPLATES.tests |= {"web_url": urls.is_web, "filled_in": lambda field, form: field.is_filled_in(form)}


def render(template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    return HTMLResponse(_TEMPLATES.get_template(template).render(values), status)
