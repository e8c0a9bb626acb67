"""The audit: what is wrong with a crawled site, and which pages link there."""

import re
from collections.abc import Collection

from webcrawler.reports.audit import links, pages
from webcrawler.reports.audit.findings import ERRORS, MEANINGS, Audit, Finding, Kind, parse_kinds
from webcrawler.reports.audit.survey import Survey
from webcrawler.store.checks import count_checks
from webcrawler.store.reader import StoredCrawl
from webcrawler.web.assets import is_cloudflare_link

__all__ = ["ERRORS", "MEANINGS", "Audit", "Finding", "Kind", "audit", "parse_kinds"]

_RANKS = {kind: rank for rank, kind in enumerate(Kind)}


def audit(crawl: StoredCrawl, ignore: Collection[re.Pattern[str]] = ()) -> Audit:
    """A URL that contains one of `ignore` is neither a finding nor unchecked."""

    def is_ignored(url: str) -> bool:
        return any(pattern.search(url) for pattern in ignore) or is_cloudflare_link(url)

    survey = Survey(crawl)
    troubles = [
        *links.failing_links(survey),
        *links.traps(survey),
        *pages.orphans(survey),
        *pages.titles_and_duplicates(survey, is_ignored),
    ]
    sources = survey.sources({url_id for url_id, _ in troubles})
    findings = [
        *(Finding(kind, survey.url(url_id), sources[url_id], detail) for url_id, (kind, detail) in troubles),
        *links.broken_anchors(survey),
        *links.invalid_links(survey),
    ]
    findings = [finding for finding in findings if not is_ignored(finding.url)]
    findings.sort(key=lambda finding: (_RANKS[finding.kind], -len(finding.sources), finding.url))
    return Audit(
        findings,
        unchecked=sum(not is_ignored(url) for url in links.untested_links(survey)),
        unrendered=len(survey.unrendered),
        is_whole=crawl.fin and not _left_checks_undone(crawl),
    )


def _left_checks_undone(crawl: StoredCrawl) -> bool:
    was_stopped = crawl.options["check"] and crawl.progress.stopped
    return bool(was_stopped or count_checks(crawl.db, crawl.id).waiting)
