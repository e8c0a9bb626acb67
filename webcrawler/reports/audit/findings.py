"""What an audit finds."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby
from typing import Literal, NamedTuple

import orjson

from webcrawler.errors import CrawlError


class Kind(StrEnum):
    """Worst first."""

    BROKEN_LINK = "broken_link"
    REDIRECT_LOOP = "redirect_loop"
    BROKEN_ANCHOR = "broken_anchor"
    INVALID_LINK = "invalid_link"
    TRAP = "trap"
    UNVERIFIED = "unverified"
    REDIRECT_CHAIN = "redirect_chain"
    ORPHAN = "orphan"
    DUPLICATE_CONTENT = "duplicate_content"
    DUPLICATE_TITLE = "duplicate_title"
    MISSING_TITLE = "missing_title"


class Meaning(NamedTuple):
    heading: str
    severity: Literal["error", "warning", "notice"]
    advice: str


MEANINGS = {
    Kind.BROKEN_LINK: Meaning("Broken links", "error", "Correct or remove the link, or bring its page back."),
    Kind.REDIRECT_LOOP: Meaning("Redirect loops", "error", "A browser gives up on these redirects."),
    Kind.BROKEN_ANCHOR: Meaning("Broken anchors", "error", "The page opens, but not at the place named."),
    Kind.INVALID_LINK: Meaning("Invalid links", "warning", "A browser cannot read these as addresses."),
    Kind.TRAP: Meaning(
        "Crawler traps", "warning", "Links without end, which also waste search engines' time."
    ),
    Kind.UNVERIFIED: Meaning("Unverified links", "warning", "Not known to be broken: try them in a browser."),
    Kind.REDIRECT_CHAIN: Meaning("Redirect chains", "notice", "Link straight to where the redirects end."),
    Kind.ORPHAN: Meaning("Orphan pages", "notice", "Link to the page, or take it out of the sitemap."),
    Kind.DUPLICATE_CONTENT: Meaning(
        "Duplicate content", "notice", "Name one copy as canonical, or redirect."
    ),
    Kind.DUPLICATE_TITLE: Meaning("Duplicate titles", "notice", "Tabs and search results show these alike."),
    Kind.MISSING_TITLE: Meaning("Missing titles", "notice", "Tabs and search results show only an address."),
}
ERRORS = frozenset(kind for kind, meaning in MEANINGS.items() if meaning.severity == "error")


def parse_kinds(text: str) -> set[Kind]:
    """The kinds in a `--fail-on` list. Raises CrawlError."""
    known = {"all": set(Kind), "none": set()} | {kind.value: {kind} for kind in Kind}
    names = [name.strip().lower() for name in text.split(",") if name.strip()]
    for name in names or [""]:
        if name not in known:
            raise CrawlError(f"Bad --fail-on: “{name}” is no kind of finding. Use {', '.join(known)}.")
    return {kind for name in names for kind in known[name]}


@dataclass(slots=True)
class Finding:
    kind: Kind
    url: str  # of an invalid link: its href as written, which may be any text
    sources: list[str]  # every page that links there
    detail: str


@dataclass(slots=True)
class Audit:
    findings: list[Finding]  # worst kind first, and within a kind the most linked first
    unchecked: int  # distinct URLs that are linked and were never requested
    unrendered: int  # pages that needed a browser and had none
    is_whole: bool  # neither the crawl nor its checks were cut short

    def by_kind(self) -> dict[Kind, list[Finding]]:
        return {kind: list(group) for kind, group in groupby(self.findings, lambda finding: finding.kind)}

    def exit_code(self, fail_on: Collection[Kind] = ERRORS) -> int:
        if any(finding.kind in fail_on for finding in self.findings):
            return 1
        return 0 if self.is_whole else 2

    def as_json(self) -> Iterator[bytes]:
        yield b'{"findings":['
        for number, finding in enumerate(self.findings):
            yield (b",\n" if number else b"\n") + orjson.dumps(finding)
        yield b'],"unchecked":%d}\n' % self.unchecked
