"""The start form. It has a field for each argument: one that is not named here is under More."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from webcrawler.service.arguments import ARGUMENTS, Argument
from webcrawler.service.plans import Plan, Upload
from webcrawler.service.refusals import BadRequest
from webcrawler.service.ui.forms import FormData
from webcrawler.web import urls

# By group and argument: its label, its hint, and an example.
_WORDING = {
    "": {
        "root_url": ("Site address", "", "example.com"),
        "keywords": ("Keywords", "Optional, with commas between.", "green tea, oolong"),
    },
    "Limits": {
        "limit": ("Page limit", "Stop after this many pages.", "None"),
        "stop_after": ("Time limit", "Follow no new link after this many seconds.", "None"),
    },
    "Files and checks": {
        "files": ("Also keep", "", ""),
        "render": ("Use a browser", "For pages that scripts build.", ""),
        "check": ("Test for the audit", "", ""),
        "whole_words": ("Keywords are whole words", "“cat” does not match “category”.", ""),
    },
    "Scope": {
        "hosts": ("Hosts", "To crawl, with commas between.", "example.com, *.example.com"),
        "within": ("Stay below", "A path on the site.", "/docs/"),
        "allow": ("Only addresses with", "A regular expression.", "/products/|/blog/"),
        "deny": ("No addresses with", "A regular expression.", r"\?sort="),
        "ignore_params": ("Query parameters to ignore", "They do not make another page.", "ref, sort"),
        "sitemaps": ("Read the sitemaps", "Finds pages that nothing links to.", ""),
        "unsafe_links": ("Follow links that act", "Such as “delete” or “add to cart”.", ""),
    },
    "List of URLs": {
        "urls": ("List of URLs", "One a line. The site address may then be empty.", "https://example.com/a"),
        "follow": ("Follow their links", "Otherwise only the listed pages are fetched.", ""),
    },
    "Sign in": {
        "login": ("Sign-in page", "For a site with a sign-in form.", "https://example.com/login"),
        "login_user": ("User name", "For that form.", ""),
        "login_password": ("Password", "For that form. It is never stored.", ""),
        "http_user": ("HTTP user name", "Where the browser itself asks, in a dialog.", ""),
        "http_password": ("HTTP password", "For that dialog. It is never stored.", ""),
        "cookies": (
            "Cookies",
            "A cookies.txt or a JSON export from your browser. They are never stored.",
            "",
        ),
        "login_fields": ("More form fields", "One a line, as name: value.", "realm: staff"),
        "headers": ("Headers", "One a line, as name: value. They are never stored.", "X-Token: 123"),
    },
    "Fields to extract": {
        "select": ("Selectors", "One a line, as name: CSS or XPath.", "price: .price::text"),
    },
    "Storage": {
        "keep": ("Crawls to keep", "Older ones of this site are deleted.", "All"),
        "resume_hours": ("Resume within", "Hours. An older paused crawl starts anew.", "12"),
        "fresh": ("Fetch everything anew", "Neither resume, nor ask what has changed.", ""),
        "results": ("Write the JSON result files", "They can be downloaded either way.", ""),
    },
}
_CHOICES = {
    "render": {"auto": "Where it is needed", "always": "For every page", "never": "Never"},
    "check": {"assets": "Pictures, styles and files", "external": "Links to other sites"},
    "files": {
        "documents": "Documents, such as PDF, to search like pages",
        "assets": "Pictures, styles and scripts, for an offline copy",
        "all": "Those, and every other linked file",
    },
}
# The command line has these two inside the start URL.
_HTTP_AUTH = {
    name: Argument(name, "text", (), None, "", is_secret=True, reads_at_file=False)
    for name in ("http_user", "http_password")
}


@dataclass(frozen=True)
class Field:
    argument: Argument
    label: str
    hint: str
    example: str = ""

    @property
    def name(self) -> str:
        return "url" if self.argument.name == "root_url" else self.argument.name

    @property
    def choices(self) -> dict[str, str]:
        labels = _CHOICES.get(self.name, {})
        return {choice: labels.get(choice, choice.capitalize()) for choice in self.argument.choices}

    def is_filled_in(self, form: Mapping[str, str]) -> bool:
        """With something other than its default."""
        text = form.get(self.name, "").rpartition(",")[2]
        return text not in ("", _as_typed(self.argument.default))


def _groups() -> dict[str, list[Field]]:
    arguments = ARGUMENTS | _HTTP_AUTH
    groups = {
        group: [Field(arguments.pop(name), *words) for name, words in fields.items() if name in arguments]
        for group, fields in _WORDING.items()
    }
    groups["More"] = [
        Field(argument, name.replace("_", " ").capitalize(), argument.description)
        for name, argument in arguments.items()
    ]
    return {group: fields for group, fields in groups.items() if fields}


GROUPS = _groups()
FIELDS = {field.argument.name: field for fields in GROUPS.values() for field in fields}
LABELS = {name: field.label[0].lower() + field.label[1:] for name, field in FIELDS.items()}


def plan_from(form: FormData) -> Plan:
    """The crawl that the start form asks for. It keeps to the start site unless `scope` says otherwise."""
    arguments = {name: value_of(form, FIELDS[name]) for name in ARGUMENTS}
    if form.get("scope") == "any":
        arguments["hosts"] = arguments["hosts"] or "*"
    elif form.get("scope") == "section" and (url := urls.parse_typed(form.get("url", ""))):
        arguments["within"] = arguments["within"] or _section_of(url)
    if "http_user" in form or "http_password" in form:
        arguments["root_url"] = _with_password(form.get("url", ""), form)
    return Plan.parse(arguments, LABELS)


def secret_fields(names: list[str]) -> list[Field]:
    """Where to enter these arguments again."""
    return [FIELDS[each] for name in names for each in (_HTTP_AUTH if name == "root_url" else [name])]


def has_secrets(form: FormData, names: list[str]) -> bool:
    return any(field.name in form or field.name in form.uploads for field in secret_fields(names))


def with_secrets(arguments: Mapping[str, Any], names: list[str], form: FormData) -> Plan:
    """A stored crawl's plan, with the secrets `names` taken from a form."""
    given = {name: value_of(form, FIELDS[name]) for name in names}
    if "root_url" in names:
        given["root_url"] = "http_user" in form and _with_password(arguments["root_url"], form)
    for name in [name for name in names if not given[name]]:
        missing = "http_user" if name == "root_url" else name
        raise BadRequest(f"Enter the {LABELS[missing]} again: it was not stored.", missing)
    return Plan.parse({**arguments, **given}, LABELS)


def value_of(form: FormData, field: Field) -> Any:
    """What a form says of one argument, as `Plan.parse` takes it."""
    argument, text, upload = field.argument, form.get(field.name), form.uploads.get(field.name)
    if upload and text:
        raise BadRequest(
            f"Bad {LABELS[argument.name]}: paste the text or choose a file, not both.", argument.name
        )
    if argument.kind == "flag" and text:
        is_on = text.endswith("true")  # a hidden field says false, and a ticked box then says true
        return None if is_on == argument.default else is_on
    if argument.kind == "json" and text and not text.lstrip().startswith("{"):
        return _pairs(text, argument)
    return upload or text


def form_of(arguments: Mapping[str, Any]) -> dict[str, str]:
    """The start form, filled in with these arguments but for their secrets."""
    form = {FIELDS[name].name: _as_typed(value) for name, value in arguments.items() if value is not None}
    if form.get("hosts") == "*":
        form |= {"hosts": "", "scope": "any"}
    return without_secrets(form)


def without_secrets(form: Mapping[str, str]) -> dict[str, str]:
    """A form that is safe to show again. Its address may be no valid URL."""
    kept = {
        name: text for name, text in form.items() if name not in FIELDS or not FIELDS[name].argument.is_secret
    }
    return kept | {"url": re.sub(r"^(\s*\w+://)?[^/]*@", r"\1", form.get("url", ""))}


def _as_typed(value: Any) -> str:
    if isinstance(value, Upload):
        return value.text
    if isinstance(value, dict):
        return "\n".join(f"{name}: {text}" for name, text in value.items())
    if isinstance(value, list) and not any("," in item for item in value):
        return ", ".join(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False).removesuffix(".0")


def _pairs(text: str, argument: Argument) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for number, line in enumerate(text.splitlines(), 1):
        name, colon, value = map(str.strip, line.partition(":"))
        if name and colon and not value.startswith(":") and name not in pairs:
            pairs[name] = value
        elif line.strip():
            fault = f"repeats {name}" if name in pairs else "is not “name: value”"
            raise BadRequest(f"Bad {LABELS[argument.name]}: line {number} {fault}.", argument.name)
    return pairs


def _with_password(typed: str, form: FormData) -> str:
    if not (url := urls.parse_typed(typed)):
        raise BadRequest("Bad site address: an HTTP password needs one, such as example.com.", "root_url")
    user, password = (quote(form.get(name, ""), safe="") for name in _HTTP_AUTH)
    return urls.without_userinfo(url).replace("//", f"//{user}:{password}@", 1)


def _section_of(url: str) -> str:
    """`/docs` for `/docs`, and `/docs/` for `/docs/index.html`."""
    path = urls.target(url).partition("?")[0]
    folder, _, name = path.rpartition("/")
    return f"{folder}/" if "." in name else path


def described(scope: Mapping[str, Any]) -> list[tuple[str, str]]:
    """The label and value of each argument that sets a stored crawl apart."""
    return [
        (FIELDS[name].label, {"true": "yes", "false": "no"}.get(text, text))
        for name, value in scope.items()
        if name != "root_url" and (text := "given" if name == "urls" else _as_typed(value))
    ]


def in_form_words(sentence: str) -> str:
    """A report's advice, with each `-a name=value` called as the form calls it."""

    def reworded(argument: re.Match[str]) -> str:
        field, value = FIELDS.get(argument[1]), argument[2]
        return f"“{field.label}{f': {value}' if value else ''}”" if field else argument[0]

    return re.sub(r"-a (\w+)(?:=(\S*?))?(?=[.,]?(?:\s|$))", reworded, sentence)
