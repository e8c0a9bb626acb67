"""Filling the templates, and the turns of phrase that they share."""

from datetime import UTC, datetime
from typing import Any
from urllib.parse import unquote, urlencode

from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from webcrawler.service.middleware import STATIC
from webcrawler.web import urls
from webcrawler.wording import counted


def link(screen: str, **query: object) -> str:
    """The address of a screen. Values that are None or empty are left out."""
    given = {name: value for name, value in query.items() if value not in (None, "", [])}
    return f"/ui/{screen}?{urlencode(given, doseq=True)}".rstrip("?")


def duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours} h {minutes} min"
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"


def ago(timestamp: str) -> str:
    seconds = (datetime.now(UTC) - datetime.fromisoformat(timestamp)).total_seconds()
    for unit, length in ("day", 86_400), ("hour", 3600), ("minute", 60):
        if seconds >= length:
            return f"{counted(int(seconds // length), unit)} ago"
    return "just now"


def short_url(url: str, site: str) -> str:
    """Without the part that it shares with the whole `site`."""
    origin = urls.origin(site)
    return unquote(url.removeprefix(origin)) if url.startswith(f"{origin}/") else url


_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals |= {"link": link, "static": STATIC}
_TEMPLATES.filters |= {
    "ago": ago,
    "counted": counted,
    "duration": duration,
    "number": "{:,}".format,
    "short_url": short_url,
}
_TEMPLATES.tests |= {"web_url": urls.is_web}


def render(template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    return HTMLResponse(_TEMPLATES.get_template(template).render(values), status)
