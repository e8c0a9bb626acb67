"""Telling new findings from those that an earlier audit had."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Self

import orjson

from webcrawler.errors import CrawlError
from webcrawler.options.files import read_text
from webcrawler.reports.audit.findings import Audit, Cause, Finding
from webcrawler.reports.audit.merging import DETAIL_SEPARATOR, MORE_DETAILS
from webcrawler.web import urls


class Baseline:
    """A finding is known by its kind and URL. The URLs of `site` match under any origin, as a preview's."""

    def __init__(self, site: str | None, findings: Iterable[Finding]) -> None:
        self._names_its_site = site is not None
        origin = _origin(site or "")
        #: By kind and URL.
        self._details: dict[tuple[str, str], str] = {}
        #: By kind: the URL, the detail and the pages.
        self._site_wide: defaultdict[str, list[tuple[str, str, set[str]]]] = defaultdict(list)
        for finding in findings:
            url, detail = _relative(finding.url, origin), _relative_within(finding.detail, origin)
            if finding.site_wide:
                pages = {_relative(page, origin) for page in finding.sources}
                self._site_wide[finding.kind].append((url, detail, pages))
            else:
                self._details[finding.kind, url] = detail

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
        if not finding.site_wide and (finding.kind, _relative(finding.url, origin)) in self._details:
            return True
        # A fault moves between the site and its pages, as more or fewer of them have it.
        return bool(finding.causes) and all(
            self._was_site_wide(finding, cause, origin) or self._was_on_pages(finding, cause, origin)
            for cause in finding.causes
        )

    def _was_site_wide(self, finding: Finding, cause: Cause, origin: str) -> bool:
        place = _relative(finding.url if finding.site_wide else finding.pages[0], origin)
        return any(
            _is_part(_relative_within(cause.text, origin), detail)
            and (place == url if finding.site_wide else place in pages)
            for url, detail, pages in self._site_wide.get(finding.kind, ())
        )

    def _was_on_pages(self, finding: Finding, cause: Cause, origin: str) -> bool:
        text = _relative_within(cause.text, origin)
        details = (self._details.get((finding.kind, _relative(url, origin))) for url in cause.urls)
        return all(
            detail and (not cause.is_detail or _is_part(text, detail) or detail.endswith(MORE_DETAILS))
            for detail in details
        )

    def mark(self, audit: Audit) -> None:
        for finding in audit.findings:
            finding.is_new = not self.has(finding, audit.site)


def _origin(site: str) -> str:
    """A folder without a base URL has none, and its findings have paths."""
    return urls.origin(site) if urls.is_web(site) else ""


def _relative(url: str, origin: str) -> str:
    return url.removeprefix(origin) if origin and url.startswith(f"{origin}/") else url


def _relative_within(text: str, origin: str) -> str:
    """The same for the URLs in a text."""
    return text.replace(f"{origin}/", "/") if origin else text


def _is_part(text: str, detail: str) -> bool:
    return f"{DETAIL_SEPARATOR}{text}{DETAIL_SEPARATOR}" in f"{DETAIL_SEPARATOR}{detail}{DETAIL_SEPARATOR}"
