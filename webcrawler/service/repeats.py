"""Running a stored crawl again: from its stored options, and the secrets that were left out of them."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from webcrawler.options.arguments import Options
from webcrawler.options.credentials import Credentials, HttpAuth
from webcrawler.options.shape import shape_of
from webcrawler.options.starts import Starts
from webcrawler.service.arguments import ARGUMENTS
from webcrawler.service.crawl_process import UNLESS_RESUMED
from webcrawler.service.folder_settings import saved_list
from webcrawler.service.plans import Plan, scope_of
from webcrawler.store.browsing import stored_shape
from webcrawler.store.reader import StoredCrawl

Stored = Mapping[str, Any]

_A_CENTURY_IN_HOURS = "876000"


def options_of(crawl: StoredCrawl) -> dict[str, Any]:
    """Format 1 did not store `signed_in`, but its shape is another for a crawl with credentials."""
    stored = crawl.options
    if "signed_in" in stored or not can_repeat(stored, crawl.folder):
        return stored
    starts = Starts(Options.parse({"root_url": stored["root_url"]}))
    signed_out = shape_of(stored, starts, Credentials(starts.origins, {}, HttpAuth()))
    return stored | {"signed_in": stored_shape(crawl) != signed_out}


def can_repeat(stored: Stored, folder: Path) -> bool:
    """A crawl that read the server's files, ran code or had settings is the command line's to run again."""
    if stored.get("extractors") or stored.get("settings") or stored.get("spider", "site") != "site":
        return False
    return bool(saved_list(folder, stored["urls"]) if stored["urls"] else stored["root_url"])


def arguments_of(stored: Stored, folder: Path) -> dict[str, Any]:
    """What `Plan.parse` takes to make the same crawl, but for its secrets."""
    arguments = scope_of(stored) | {"results": stored.get("results"), "keep": stored.get("keep")}
    if stored["urls"]:
        arguments["urls"] = saved_list(folder, stored["urls"])
    return arguments


def secrets_of(stored: Stored) -> list[str]:
    """The arguments that the crawl had and did not store. `root_url` stands for the password in it."""
    names = [name for name, argument in ARGUMENTS.items() if argument.is_secret and stored.get(name)]
    if stored.get("login") and not {"login_password", "login_fields"}.intersection(names):
        names.insert(0, "login_password")  # it came from the environment
    has_password = stored.get("password_in_url") or (stored.get("signed_in") and not names)
    return ["root_url"] * bool(has_password) + names


def resuming(plan: Plan, crawl: StoredCrawl) -> Plan:
    """A plan that resumes `crawl`, however long ago that was interrupted, or else fails."""
    cause = "this is not what the crawl signed in with" if plan.secrets else "the folder has changed since"
    return replace(
        plan,
        arguments=plan.arguments | {"fresh": "false", "resume_hours": _A_CENTURY_IN_HOURS},
        settings=plan.settings | {UNLESS_RESUMED: f"Cannot resume: {cause}."},
        resumes=crawl.started_at,
    )
