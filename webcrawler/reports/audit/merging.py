"""From one check's faults to its findings: one for each URL, and one for what a whole site gets wrong."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from sys import intern

from webcrawler.reports.audit.findings import Cause, Finding
from webcrawler.reports.audit.markup import Fault
from webcrawler.reports.audit.registry import Check
from webcrawler.reports.audit.survey import Survey
from webcrawler.web import urls

DETAIL_SEPARATOR, MORE_DETAILS = "; ", " more"
# A fault is the site's, and not its pages', where this many of them have it.
_FEWEST_PAGES, _LEAST_SHARE = 5, 0.75
_MOST_DETAILS = 5


class Merger:
    def __init__(self, site: Survey) -> None:
        self._site = site
        self._findings: list[Finding] = []
        self._lacking_sources: list[tuple[Finding, int]] = []

    def add(self, check: Check, faults: Iterable[Fault]) -> None:
        by_cause: defaultdict[tuple[str, str], list[Fault]] = defaultdict(list)
        by_url: defaultdict[str, list[Fault]] = defaultdict(list)
        for fault in faults:
            if check.about_links and not fault.cause:
                by_url[fault.url].append(fault)
            else:
                by_cause[urls.origin(fault.url), fault.cause or fault.detail].append(fault)
        by_site: defaultdict[str, dict[str, list[Fault]]] = defaultdict(dict)
        for (origin, cause), alike in by_cause.items():
            if check.about_site or self._is_everywhere(origin, alike):
                by_site[origin][cause] = alike
            else:
                for fault in alike:
                    by_url[fault.url].append(fault)
        self._findings += [self._of_site(check, origin, causes) for origin, causes in by_site.items()]
        self._findings += [self._of_url(check, url, alike) for url, alike in by_url.items()]

    def findings(self) -> list[Finding]:
        linking = self._site.linking_pages({url_id for _, url_id in self._lacking_sources})
        sources = {url_id: list(map(self._site.url, pages)) for url_id, pages in linking.items()}
        for finding, url_id in self._lacking_sources:
            finding.sources = sources[url_id]
        return self._findings

    @cached_property
    def _indexed_urls(self) -> set[str]:
        return {page.url for page in self._site.indexed_pages.values()}

    @cached_property
    def _page_counts(self) -> Counter[tuple[str, bool]]:
        """By origin, and by whether search engines would list them."""
        pages = self._site.pages.values()
        return Counter((urls.origin(page.url), page.url in self._indexed_urls) for page in pages)

    def _is_everywhere(self, origin: str, faults: list[Fault]) -> bool:
        if len(pages := {fault.url for fault in faults}) < _FEWEST_PAGES:
            return False
        # Many checks judge only the indexed pages, so those may be the whole that counts.
        others = 0 if pages <= self._indexed_urls else self._page_counts[origin, False]
        return len(pages) >= _LEAST_SHARE * (self._page_counts[origin, True] + others)

    def _of_site(self, check: Check, origin: str, causes: dict[str, list[Fault]]) -> Finding:
        faults = [fault for alike in causes.values() for fault in alike]
        pages = list(dict.fromkeys(page for fault in faults for page in _pages_of(check, fault)))
        at = [fault.at for fault in faults if fault.at and fault.url == faults[0].url]
        url = origin + self._site.crawl.options["within"]
        parts = [
            Cause(text, [each.url for each in alike], not alike[0].cause) for text, alike in causes.items()
        ]
        detail = DETAIL_SEPARATOR.join(causes)
        return Finding(check.kind, url, pages, detail, site_wide=True, at=at, causes=parts)

    def _of_url(self, check: Check, url: str, faults: list[Fault]) -> Finding:
        details = list(dict.fromkeys(fault.detail for fault in faults))
        if len(details) > _MOST_DETAILS:
            details[_MOST_DETAILS:] = [f"and {len(details) - _MOST_DETAILS:,}{MORE_DETAILS}"]
        at = [fault.at for fault in faults if fault.at]
        finding = Finding(check.kind, url, [], DETAIL_SEPARATOR.join(details), at=at)
        if not check.about_links or all(fault.cause for fault in faults):
            finding.causes = tuple(
                Cause(intern(fault.cause or fault.detail), (url,), not fault.cause) for fault in faults
            )
        if faults[0].sources is not None:
            finding.sources = list(dict.fromkeys(page for fault in faults for page in fault.sources or ()))
        elif url_id := self._site.url_ids.find(url):
            self._lacking_sources.append((finding, url_id))
        return finding


def _pages_of(check: Check, fault: Fault) -> Iterable[str]:
    return (fault.sources or ()) if check.about_links else [fault.url]
