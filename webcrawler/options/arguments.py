"""The crawl's arguments as one validated model, for `-a`, `Crawler(...)` and the service alike."""

import json
import os
import re
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import can_ada
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from webcrawler.errors import BadArgumentError, CrawlError
from webcrawler.options.fields import parse_fields
from webcrawler.options.files import expanded, read_text
from webcrawler.web import urls as web_urls
from webcrawler.web.harmless import for_terminal
from webcrawler.web.scope import HostPattern

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_EXAMPLES = {"headers": '{"Cookie": "id=1"}', "login_fields": '{"company": "acme"}'}
_UNDECODED = re.compile("[\ud800-\udfff]")
_MOST = 10**15  # JSON holds whole numbers only so far
# What people type for an argument, and difflib would not lead them from.
_MEANT = {
    **dict.fromkeys(["url", "root", "site", "start_url"], "root_url"),
    **dict.fromkeys(["allowed_domains", "domain", "domains"], "hosts"),
    **dict.fromkeys(["max_pages", "pages"], "limit"),
    **dict.fromkeys(["depth", "depth_limit", "max_depth"], "-s DEPTH_LIMIT"),
    **dict.fromkeys(["concurrency", "concurrent"], "-s CONCURRENT_REQUESTS"),
    **dict.fromkeys(["css", "xpath", "fields"], "select"),
    **dict.fromkeys(["user", "username"], "login_user"),
    "password": "login_password",
    "delay": "-s DOWNLOAD_DELAY",
}


def _json(text: str, example: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"expected JSON such as {example} ({error})") from None


def _items(value: Any) -> Any:
    """A list, from commas or a JSON array, without blanks and repeats."""
    if isinstance(value, str):
        value = _json(value, '["a", "b"]') if re.match(r"""\s*\[\s*["'\]]""", value) else value.split(",")
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        return list(dict.fromkeys(filter(None, (item.strip() for item in value))))
    return value


def _word(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _checks(value: Any) -> Any:
    return ("assets", "external") if _word(value) == "both" else _items(value)


def _file_kinds(value: Any) -> Any:
    return () if _word(value) == "none" else _items(value)


Items = Annotated[tuple[str, ...], BeforeValidator(_items)]
Flag = Annotated[bool, BeforeValidator(_word)]
Check = Annotated[Literal["assets", "external"], BeforeValidator(_word)]
FileKind = Annotated[Literal["documents", "assets", "all"], BeforeValidator(_word)]
Render = Annotated[Literal["auto", "always", "never"], BeforeValidator(_word)]


class Options(BaseModel):
    """Build it with `parse`, which turns a bad argument into one line."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    root_url: str | None = Field(None, repr=False, description="where to start (default: env ROOT_URL)")
    urls: Path | None = Field(None, description="a file of start URLs, one a line")
    follow: Flag = Field(True, description="false fetches the start URLs only")
    hosts: Items = Field((), description="hosts to crawl: a.com, a.com:8080, *.a.com or *")
    within: str = Field("/", description="a path prefix to stay below, such as /docs/")
    ignore_params: Items = Field((), description="more query parameters to drop from a page's identity")
    allow: re.Pattern[str] | None = Field(None, description="a regular expression that URLs must contain")
    deny: re.Pattern[str] | None = Field(None, description="a regular expression that URLs must not contain")
    limit: int | None = Field(None, ge=1, le=_MOST, description="the most pages to fetch")
    stop_after: float | None = Field(None, ge=0, description="seconds after which no new link is queued")
    keywords: Items = Field((), description="words or phrases to find")
    whole_words: Flag = Field(False, description="true stops cat from matching category")
    sitemaps: Flag = Field(True, description="also crawl what the site's sitemaps list")
    check: Annotated[tuple[Check, ...], BeforeValidator(_checks)] = Field(
        (), description="assets, external or both: test those links without crawling them"
    )
    files: Annotated[tuple[FileKind, ...], BeforeValidator(_file_kinds)] = Field(
        (), description="documents, assets or all: read PDF and Office files as pages, and keep other files"
    )
    headers: dict[str, str] = Field(
        {}, repr=False, description="JSON, or @FILE, of headers for the start hosts"
    )
    login: str | None = Field(None, description="the URL of a sign-in form to fill in")
    login_user: str | None = Field(None, description="the name to sign in with")
    login_password: str | None = Field(
        None, repr=False, description="@FILE that holds the password (default: env LOGIN_PASSWORD)"
    )
    login_fields: dict[str, str] = Field(
        {},
        repr=False,
        description='JSON, or @FILE, of more fields for that form, such as {"company": "acme"}',
    )
    cookies: Path | None = Field(
        None, repr=False, description="a cookies.txt, a browser's JSON export, or the login command's file"
    )
    unsafe_links: Flag = Field(False, description="true follows links such as Delete even when signed in")
    render: Render = Field("auto", description="when to use a browser: auto, always or never")
    select: dict[str, str] = Field(
        {}, description='JSON, or @FILE, of fields for each page\'s data, such as {"price": ".price::text"}'
    )
    extractors: Items = Field((), description="dotted paths of Extractor classes, or .py files of them")
    output: Path | None = Field(None, description="the crawl folder (default: crawls/HOST)")
    results: Flag = Field(True, description="false leaves the JSON files to a later export")
    fresh: Flag = Field(False, description="true neither resumes nor revalidates")
    resume_hours: float = Field(12, ge=0, description="an older interrupted crawl is not resumed")
    keep: int | None = Field(
        None, ge=1, le=_MOST, description="how many crawls the folder keeps (default: all)"
    )

    @classmethod
    def parse(cls, arguments: Mapping[str, Any]) -> Self:
        """Validate `arguments`, of which an empty one counts as not given. Raises CrawlError."""
        for name in arguments.keys() - cls.model_fields.keys():
            raise CrawlError(for_terminal(f"Unknown argument {name}.{cls._hint(name)}"))
        for name, value in arguments.items():
            if isinstance(value, str) and _UNDECODED.search(value):
                raise BadArgumentError(name, "it holds bytes that are not UTF-8.")
        try:
            return cls(**{name: value for name, value in arguments.items() if value not in (None, "")})
        except ValidationError as invalid:
            error = invalid.errors()[0]
            problem = error["msg"].removeprefix("Value error, ")
            raise BadArgumentError(
                str(error["loc"][0]), for_terminal(f"{problem[0].lower()}{problem[1:]}.")
            ) from None

    @classmethod
    def is_misspelt(cls, name: str) -> bool:
        """Whether it is one slip away from an argument's name."""
        return bool(get_close_matches(name.lower(), cls.model_fields, 1, 0.88))

    @classmethod
    def _hint(cls, unknown: str) -> str:
        name = unknown.lower()
        meant = [_MEANT[name]] if name in _MEANT else get_close_matches(name, cls.model_fields, 1, 0.7)
        if not meant and unknown.isupper():
            meant = [f"-s {unknown}"]
        return f" Did you mean {meant[0]}?" if meant else f" There are: {', '.join(cls.model_fields)}."

    @field_validator("root_url", "login")
    @classmethod
    def _web_url(cls, text: str) -> str:
        if not (url := web_urls.parse_typed(text)):
            raise ValueError("expected an http or https URL, such as https://example.com/")
        return url

    @field_validator("hosts")
    @classmethod
    def _host_patterns(cls, hosts: tuple[str, ...]) -> tuple[str, ...]:
        for host in hosts:
            HostPattern.parse(host)
        return hosts

    @field_validator("within")
    @classmethod
    def _path_prefix(cls, text: str) -> str:
        if re.search(r"[?#]|://", text):
            raise ValueError("expected a path, such as /docs/")
        return can_ada.parse(f"http://host/{text.strip().lstrip('/')}").pathname

    @field_validator("allow", "deny", mode="before")
    @classmethod
    def _regular_expression(cls, value: Any) -> Any:
        try:
            return re.compile(value) if isinstance(value, str) else value
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"not a regular expression ({error})") from None

    @field_validator("urls", mode="before")
    @classmethod
    def _not_a_url(cls, value: Any) -> Any:
        if isinstance(value, str) and "://" in value:
            raise ValueError("expected a file that lists URLs; for one URL, use root_url")
        return value

    @field_validator("urls", "cookies", "output")
    @classmethod
    def _home_expanded(cls, path: Path) -> Path:
        return expanded(path)

    @field_validator("select", mode="before")
    @classmethod
    def _selectors(cls, value: Any) -> dict[str, str]:
        return parse_fields(value)

    @field_validator("cookies", mode="before")
    @classmethod
    def _not_a_cookie(cls, value: Any) -> Any:
        """The error for a missing file would show it."""
        if isinstance(value, str) and re.match(r"\s*[\[{]|[^/]*=", value) and not os.path.exists(value):  # noqa: PTH110 - Path's own raises on a long name
            raise ValueError(f"expected a file; for a cookie itself, use headers={_EXAMPLES['headers']}")
        return value.removeprefix("@") if isinstance(value, str) else value

    @field_validator("login_password")
    @classmethod
    def _password_or_file(cls, text: str) -> str:
        if text.startswith("@"):
            text = read_text(expanded(text[1:]), "login_password").strip("\r\n")
        if not text or re.search("[\r\n]", text):
            raise ValueError("expected the password, alone on one line")
        return text

    @field_validator("login_user", "login_password", "login_fields")
    @classmethod
    def _with_login(cls, value: Any, info: ValidationInfo) -> Any:
        if not info.data.get("login"):
            raise ValueError("it needs login, the URL of the sign-in form")
        return value

    @field_validator("headers", "login_fields", mode="before")
    @classmethod
    def _json_or_file(cls, value: Any, info: ValidationInfo) -> Any:
        example = _EXAMPLES[name := str(info.field_name)]
        if isinstance(value, str):
            value = _json(read_text(expanded(value[1:]), name) if value.startswith("@") else value, example)
        if not isinstance(value, Mapping) or not all(isinstance(each, str) for each in value.values()):
            raise ValueError(f"expected an object with each value in quotes, such as {example}")
        return value

    @field_validator("headers")
    @classmethod
    def _sendable(cls, headers: dict[str, str]) -> dict[str, str]:
        headers = {name.strip(): value.strip() for name, value in headers.items()}
        if not all(map(_HEADER_NAME.fullmatch, headers)):
            raise ValueError("a header's name holds a character that HTTP does not allow")
        if re.search(r"[\x00-\x08\x0a-\x1f\x7f]", "".join(headers.values())):
            raise ValueError("a header's value holds a line break or another control character")
        return headers

    def keeps(self, kind: Literal["documents", "assets", "all"]) -> bool:
        return kind in self.files or "all" in self.files

    def public(self) -> dict[str, Any]:
        """The arguments as JSON that is safe to store and show: without credentials."""
        root_url = self.root_url and web_urls.without_userinfo(self.root_url)
        return self.model_dump(mode="json") | {
            "root_url": root_url,
            "headers": sorted(self.headers),
            "login": self.login and web_urls.without_userinfo(self.login),
            "login_password": self.login_password and True,
            "login_fields": sorted(self.login_fields),
            "cookies": self.cookies and True,
        }
