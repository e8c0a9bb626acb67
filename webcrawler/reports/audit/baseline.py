"""Telling new findings from those that an earlier audit had."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Self
from urllib.parse import unquote

import orjson

from webcrawler.errors import CrawlError
from webcrawler.options.files import read_text
from webcrawler.reports.audit.findings import Audit, Finding
from webcrawler.reports.audit.merging import DETAIL_SEPARATOR
from webcrawler.web import urls

_QUOTED_ANCHOR = re.compile(f"“(.*?)”(?:{DETAIL_SEPARATOR}|$)")


class Baseline:
    """A finding is known by its kind and URL. The URLs of `site` match under any origin, as a preview's."""

    def __init__(self, site: str | None, findings: Iterable[Finding]) -> None:
        self._names_its_site = site is not None
        origin = _origin(site or "")
        self._at_urls: set[tuple[str, str]] = set()
        self._on_sites: set[tuple[str, str, str]] = set()
        for finding in findings:
            self._at_urls.update((finding.kind, url) for url in _urls(finding, origin))
            if finding.site_wide:
                self._on_sites |= _causes(finding, origin)

    @classmethod
    def read(cls, path: Path) -> Self:
        """From what `--json` printed. Raises CrawlError."""
        try:
            audit = orjson.loads(read_text(path, "--baseline"))
            findings = [
                Finding(each["kind"], each["url"], each["sources"], each["detail"], "site_wide" in each)
                for each in audit["findings"]
            ]
            return cls(audit.get("site"), findings)
        except orjson.JSONDecodeError as error:
            problem = f"is not JSON ({error.msg}, line {error.lineno})" if error.doc.strip() else "is empty"
        except (AttributeError, KeyError, TypeError, ValueError):
            problem = "is not an audit"
        raise CrawlError(f"Bad --baseline: {path} {problem}. Write one with --json > FILE.")

    def has(self, finding: Finding, site: str) -> bool:
        """`site` is that of the finding's own audit."""
        origin = _origin(site) if self._names_its_site else ""
        if not finding.site_wide:
            return self._has_at_each_url(finding, origin)
        causes = _causes(finding, origin)
        if any(kind == finding.kind for kind, _, _ in self._on_sites):
            return causes <= self._on_sites
        return self._has_at_each_url(finding, origin)

    def _has_at_each_url(self, finding: Finding, origin: str) -> bool:
        return all((finding.kind, url) in self._at_urls for url in _urls(finding, origin))

    def mark(self, audit: Audit) -> None:
        for finding in audit.findings:
            finding.is_new = not self.has(finding, audit.site)


def _origin(site: str) -> str:
    """A folder without a base URL has none, and its findings have paths."""
    return urls.origin(site) if urls.is_web(site) else ""


def _relative(url: str, origin: str) -> str:
    return url.removeprefix(origin) if origin and url.startswith(f"{origin}/") else url


def _urls(finding: Finding, origin: str) -> list[str]:
    """Those of the findings that it stands for, which is itself unless it is site-wide."""
    found = finding.sources if finding.site_wide else [finding.url]
    if finding.kind == "broken_anchor" and finding.site_wide:
        names = _QUOTED_ANCHOR.findall(finding.detail)
        found = [f"{page.partition('#')[0]}#{name}" for page in found for name in names]
    elif finding.kind == "broken_anchor":
        page, mark, name = finding.url.partition("#")
        found = [page + mark + unquote(name)]
    return [_relative(url, origin) for url in found]


def _causes(finding: Finding, origin: str) -> set[tuple[str, str, str]]:
    detail = finding.detail.replace(f"{origin}/", "/") if origin else finding.detail
    return {(finding.kind, _relative(finding.url, origin), each) for each in detail.split(DETAIL_SEPARATOR)}
