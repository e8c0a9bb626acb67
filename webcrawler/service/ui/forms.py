"""What the interface's forms send."""

import re
from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import Depends, Request

from webcrawler.options.arguments import Options
from webcrawler.service.plans import Plan
from webcrawler.web import urls

_PLAIN_FIELDS = ("keywords", "whole_words", "limit", "stop_after", "render", "check")
_LABELS = {"root_url": "address", "limit": "page limit", "stop_after": "time limit", "render": "browser"}


async def _fields(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await request.body()).decode(errors="replace")))


Form = Annotated[dict[str, str], Depends(_fields)]


def options_from(form: Form) -> Plan:
    """The crawl that the start form asks for. It keeps to the start site unless `scope` says otherwise."""
    arguments = {name: form.get(name) for name in _PLAIN_FIELDS}
    arguments["root_url"] = form.get("url")
    if form.get("scope") == "any":
        arguments["hosts"] = "*"
    elif form.get("scope") == "section" and (url := urls.parse_typed(form.get("url", ""))):
        arguments["within"] = _section_of(url)
    return Plan.parse(arguments, _LABELS)


def form_of(options: Options) -> Form:
    """The start form, filled in so that a crawl that failed can be corrected."""
    given = options.model_dump(include=set(_PLAIN_FIELDS), exclude_defaults=True)
    form = {
        name: ", ".join(value) if isinstance(value, tuple) else str(value) for name, value in given.items()
    }
    scope = "any" if "*" in options.hosts else "site" if options.within == "/" else "section"
    return form | {"url": options.root_url or "", "scope": scope}


def _section_of(url: str) -> str:
    """`/docs` for `/docs`, and `/docs/` for `/docs/index.html`."""
    path = urls.target(url).partition("?")[0]
    folder, _, name = path.rpartition("/")
    return f"{folder}/" if "." in name else path


def without_password(form: Form) -> Form:
    """A form that is safe to show again. Its address may be no valid URL."""
    return form | {"url": re.sub(r"^(\s*\w+://)?[^/]*@", r"\1", form.get("url", ""))}
