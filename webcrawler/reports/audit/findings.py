"""What an audit finds."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import NamedTuple

import orjson

from webcrawler.reports.audit.checks import CHECKS, FAILING_KINDS
from webcrawler.reports.audit.registry import Check, Severity


class Location(NamedTuple):
    file: str  # or, without a line, a page's URL
    line: int | None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class Cause(NamedTuple):
    """A part of a finding that is site-wide, or that would be if enough pages had it."""

    text: str  # as a site-wide finding words it
    urls: Sequence[str]  # those that a finding for each page would have
    is_detail: bool  # whether such a finding has the same words


@dataclass(slots=True)
class Finding:
    kind: str
    url: str  # of an invalid link: its href as written, which may be any text
    sources: list[str]  # every page that links there; of a site-wide finding, every page that has it
    detail: str
    site_wide: bool = False
    at: Sequence[str] = ()  # CSS selectors of the elements at fault, in `page`
    causes: Sequence[Cause] = ()
    locations: Sequence[Location] = ()  # only where a folder was checked
    is_new: bool | None = None  # None without a baseline

    @property
    def check(self) -> Check:
        return CHECKS[self.kind]

    @property
    def pages(self) -> list[str]:
        """The pages that have to change. A link that only the sitemap has is in none."""
        return self.sources if self.site_wide or self.check.about_links else [self.url]

    def as_dict(self) -> dict[str, object]:
        check = self.check
        told: dict[str, object] = {"kind": self.kind, "url": self.url, "sources": self.sources}
        told |= {"detail": self.detail, "group": check.group, "severity": check.severity}
        if self.site_wide:
            told["site_wide"] = True
        if self.locations:
            told["locations"] = [location._asdict() for location in self.locations]
        if self.is_new is not None:
            told["new"] = self.is_new
        return told


@dataclass(slots=True)
class Audit:
    site: str  # the first start URL
    kinds: Sequence[str]  # the checks that ran
    ignore: Collection[re.Pattern[str]]
    findings: list[Finding]  # worst kind first, and within a kind the most linked first
    unchecked_reasons: dict[str, int]  # how many linked URLs were never requested, by skip reason
    unrendered: int  # pages that needed a browser and had none
    is_whole: bool  # neither the crawl nor its checks were cut short
    not_tested: dict[str, str] = field(default_factory=dict)  # by kind: what it could not judge

    @property
    def unchecked(self) -> int:
        return sum(self.unchecked_reasons.values())

    @property
    def new_findings(self) -> list[Finding]:
        """All but those that a baseline holds."""
        return [finding for finding in self.findings if finding.is_new is not False]

    def by_kind(self) -> dict[str, list[Finding]]:
        """The new findings."""
        return {kind: list(group) for kind, group in groupby(self.new_findings, lambda each: each.kind)}

    def severities(self) -> Counter[Severity]:
        return Counter(finding.check.severity for finding in self.new_findings)

    def only(self, kinds: Collection[str]) -> "Audit":
        """What an audit of fewer kinds would have found."""
        return replace(
            self,
            kinds=[kind for kind in self.kinds if kind in kinds],
            findings=[finding for finding in self.findings if finding.kind in kinds],
            not_tested={kind: reason for kind, reason in self.not_tested.items() if kind in kinds},
        )

    def exit_code(self, fail_on: Collection[str] = FAILING_KINDS) -> int:
        if any(finding.kind in fail_on for finding in self.new_findings):
            return 1
        return 0 if self.is_whole else 2

    def as_json(self) -> Iterator[bytes]:
        yield b'{"findings":['
        for number, finding in enumerate(self.findings):
            yield (b",\n" if number else b"\n") + orjson.dumps(finding.as_dict())
        rest = {"unchecked": self.unchecked, "not_tested": self.not_tested, "site": self.site}
        yield b"],%b\n" % orjson.dumps(rest)[1:]
