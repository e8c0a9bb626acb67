"""A crawl's shape: the hash of all that decides its results. A resume must have the same."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import orjson

from webcrawler.options.arguments import Options
from webcrawler.options.credentials import Credentials
from webcrawler.options.starts import Starts

#: Arguments that say how a crawl is kept, not what it finds.
HOUSEKEEPING = ("output", "results", "fresh", "resume_hours", "keep")
_HASHED_BY_CONTENT = ("urls", "login_password")  # with the starts and the credentials
_SIGN_IN = ("headers", "cookies", "login", "login_user", "login_fields")
# Format 1 hashed these. A newer argument counts only where it is given, so that its crawls still resume.
_ALWAYS_HASHED = """root_url follow hosts within ignore_params allow deny limit stop_after keywords
    whole_words sitemaps check headers render extractors start_url spider settings"""


def shape_of(description: Mapping[str, Any], starts: Starts, credentials: Credentials) -> str:
    """With credentials in it, it is slow to guess at."""
    return _hash(description, starts.digest.encode() + credentials.secret, is_secret=bool(credentials))


def open_shape_of(description: Mapping[str, Any], starts: Starts) -> str:
    """The same for every crawl that differs only in how it is signed in."""
    rest = {name: value for name, value in description.items() if name not in _SIGN_IN}
    return _hash(rest, starts.digest.encode(), is_secret=True)


def with_own_arguments(description: Mapping[str, Any], arguments: Mapping[str, Any]) -> Mapping[str, Any]:
    """A subclass's arguments count too. Any of them may be a password."""
    if not arguments:
        return description
    given = json.dumps(sorted(arguments.items()), skipkeys=True, default=lambda _: None).encode()
    return {**description, "spider": _hash({"spider": description["spider"]}, given, is_secret=True)}


def _hash(description: Mapping[str, Any], secret: bytes, *, is_secret: bool) -> str:
    defaults, always = Options.parse({}).public(), _ALWAYS_HASHED.split()
    shaping = {
        name: value
        for name, value in description.items()
        if name in always or (name not in HOUSEKEEPING + _HASHED_BY_CONTENT and value != defaults[name])
    }
    public = orjson.dumps(shaping, option=orjson.OPT_SORT_KEYS)
    return hashlib.pbkdf2_hmac("sha256", secret, public, 200_000 if is_secret else 1).hex()
