"""What to fix first, and what has changed since the crawl before."""

from collections import Counter
from typing import NamedTuple

from webcrawler.reports.audit import audit
from webcrawler.reports.audit.baseline import Baseline
from webcrawler.reports.audit.findings import Audit, Finding
from webcrawler.reports.audit.registry import Severity
from webcrawler.reports.baseline import baseline
from webcrawler.reports.ranks import Ranks
from webcrawler.store.audit import answers
from webcrawler.store.reader import StoredCrawl
from webcrawler.store.url_ids import UrlIds

_MOST_OF_A_KIND = 3


def by_priority(found: Audit, ranks: Ranks, page_ids: dict[str, int]) -> list[Finding]:
    """By severity, and then by the PageRank of the pages on which visitors meet the fault."""
    severities = list(Severity)
    rank_of = {url: ranks.pagerank[page] for url, page in page_ids.items()} if found.findings else {}

    def priority(finding: Finding) -> tuple[int, float]:
        return severities.index(finding.check.severity), -sum(rank_of.get(url, 0) for url in finding.pages)

    return sorted(found.findings, key=priority)


def fix_first(findings: list[Finding], most: int) -> list[Finding]:
    """The first of `findings`, but only a few of a kind, so that one kind does not hide the others."""
    counts: Counter[str] = Counter()
    chosen = []
    for finding in findings:
        counts[finding.kind] += 1
        if counts[finding.kind] <= _MOST_OF_A_KIND:
            chosen.append(finding)
    return chosen[:most]


class FindingChanges(NamedTuple):
    since: str  # when the crawl before began
    new: list[Finding]
    fixed: list[Finding]


def changes(crawl: StoredCrawl, found: Audit) -> FindingChanges | None:
    """None without a crawl before. What this crawl did not test is not called fixed."""
    if not (previous := baseline(crawl)):
        return None
    before = audit(previous, found.ignore, found.kinds)
    known, lasting = Baseline(before.site, before.findings), Baseline(found.site, found.findings)
    url_ids, answered = UrlIds(crawl.db), {url_id for url_id, _ in answers(crawl)}
    skipped = {url for url, _ in crawl.skipped()}
    present = {finding.url for finding in found.findings if finding.kind == "unverified"}

    def was_tested(finding: Finding) -> bool:
        url = finding.url.partition("#")[0]
        if url_ids.find(url) in answered:
            is_judged = finding.check.about_links or finding.kind not in found.not_tested
            return is_judged and url not in present
        # Nothing links there any more, unless this crawl left that kind of link alone.
        has_checks = set(previous.options["check"]) <= set(crawl.options["check"])
        return found.is_whole and has_checks and url not in skipped

    return FindingChanges(
        previous.started_at,
        new=[finding for finding in found.findings if not known.has(finding, found.site)],
        fixed=[each for each in before.findings if not lasting.has(each, before.site) and was_tested(each)],
    )
