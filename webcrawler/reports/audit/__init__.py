"""The audit: what is wrong with a crawled site, and which pages link there."""

import re
from collections import Counter
from collections.abc import Collection
from functools import cache

from webcrawler.reports.audit.checks import CHECKS, DEFAULT_KINDS, FAILING_KINDS, parse_kinds
from webcrawler.reports.audit.findings import Audit, Finding
from webcrawler.reports.audit.locations import locate
from webcrawler.reports.audit.merging import Merger
from webcrawler.reports.audit.registry import Check, Group, NotTested, Severity
from webcrawler.reports.audit.survey import Folder, Survey
from webcrawler.store.checks import count_checks
from webcrawler.store.reader import StoredCrawl
from webcrawler.web.assets import is_cloudflare_link

__all__ = [
    "CHECKS",
    "DEFAULT_KINDS",
    "FAILING_KINDS",
    "Audit",
    "Check",
    "Finding",
    "Group",
    "Severity",
    "audit",
    "audit_all",
    "parse_kinds",
]

_RANKS = {kind: rank for rank, kind in enumerate(CHECKS)}


def audit(
    crawl: StoredCrawl,
    ignore: Collection[re.Pattern[str]] = (),
    kinds: Collection[str] = DEFAULT_KINDS,
    folder: Folder | None = None,
) -> Audit:
    """A URL that contains one of `ignore` is neither a finding nor unchecked."""

    @cache  # each check asks about the same pages
    def is_ignored(url: str) -> bool:
        shown = folder.shown(url) if folder else url
        return any(pattern.search(shown) for pattern in ignore) or is_cloudflare_link(url)

    checks = [check for check in CHECKS.values() if check.kind in kinds]
    site = Survey(
        crawl, [inspector for check in checks for inspector in check.inspectors], is_ignored, folder
    )
    merger, not_tested = Merger(site), {}
    # Those that need no markup run while the workers read it for the others.
    in_turn = sorted(checks, key=lambda check: bool(check.inspectors))
    last_users = {inspector: check for check in in_turn for inspector in check.inspectors}
    for check in in_turn:
        faults = []
        for result in check.find(site):
            if isinstance(result, NotTested):
                not_tested[check.kind] = result.reason
            elif not is_ignored(result.url):
                faults.append(result)
        for inspector in check.inspectors:
            if last_users[inspector] is check:
                site.readings(inspector).clear()  # on a large site, they are most of the memory
        merger.add(check, faults)
    findings = sorted(merger.findings(), key=lambda each: (_RANKS[each.kind], -len(each.sources), each.url))
    if folder:
        locate(site, folder, findings)
    return Audit(
        crawl.options["start_url"],
        [check.kind for check in checks],
        ignore,
        findings,
        _unchecked_reasons(site),
        unrendered=len(site.unrendered),
        is_whole=crawl.fin and not _left_checks_undone(crawl),
        not_tested={kind: not_tested[kind] for kind in CHECKS if kind in not_tested},
    )


def audit_all(crawl: StoredCrawl) -> Audit:
    return audit(crawl, kinds=CHECKS)


def _unchecked_reasons(site: Survey) -> dict[str, int]:
    ends = ((url_id, site.destinations.end(url_id)) for url_id in site.linked)
    reasons = Counter(
        site.skip_reasons.get(end, "stopped")
        for url_id, end in ends
        if not site.destinations.is_answered(end) and not site.is_ignored(site.crawl.url(url_id))
    )
    return dict(sorted(reasons.items(), key=lambda item: (-item[1], item[0])))


def _left_checks_undone(crawl: StoredCrawl) -> bool:
    was_stopped = crawl.options["check"] and crawl.progress.stopped
    return bool(was_stopped or count_checks(crawl.db, crawl.id).waiting)
