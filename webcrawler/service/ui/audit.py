"""The audit, by group and severity."""

from collections import Counter

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from webcrawler.reports.audit import CHECKS, Finding, Group, Severity
from webcrawler.reports.audit.summary import caveats, verdict
from webcrawler.service.slow_reports import audit_of
from webcrawler.service.ui.page_lists import pages_of
from webcrawler.service.ui.paging import Part, Position
from webcrawler.service.ui.rendering import readable, render
from webcrawler.service.ui.shown import Shown
from webcrawler.service.ui.start_form import in_form_words
from webcrawler.web.keywords import fold

router = APIRouter(prefix="/ui")


@router.get("/audit")
def audit(
    crawl: Shown, severity: Severity | None = None, kind: str = "", q: str = "", at: Position = 0
) -> HTMLResponse:
    found = audit_of(crawl.stored)
    matching = _mentioning(q, found.findings)
    counts = Counter(each.kind for each in matching if severity in (None, each.check.severity))
    checks = sorted(map(CHECKS.__getitem__, counts), key=lambda check: list(Severity).index(check.severity))
    kind = kind if kind in counts else next((check.kind for check in checks), "")
    return render(
        "audit.html",
        crawl=crawl,
        pages=pages_of(crawl.stored),
        audit=found,
        verdict=verdict(found),
        caveats=list(map(in_form_words, caveats(crawl.stored, found))),
        severity=severity,
        q=q,
        severities={each: sum(finding.check.severity == each for finding in matching) for each in Severity},
        groups={group: [check for check in checks if check.group == group] for group in Group},
        counts=counts,
        check=CHECKS.get(kind),
        findings=Part([each for each in matching if each.kind == kind], at),
    )


def _mentioning(text: str, findings: list[Finding]) -> list[Finding]:
    if not (sought := fold(readable(text.strip()))):
        return findings
    addresses = {url for finding in findings for url in (finding.url, *finding.sources)}
    matching = {url for url in addresses if sought in fold(readable(url))}
    return [
        each
        for each in findings
        if sought in fold(each.detail) or not matching.isdisjoint([each.url, *each.sources])
    ]
