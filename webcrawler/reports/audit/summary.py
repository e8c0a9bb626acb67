"""The sentences that sum an audit up, in the terminal and in the reports alike."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from webcrawler.reports.audit.findings import Audit, Finding, Location
from webcrawler.store.reader import StoredCrawl
from webcrawler.store.records import CUT_SHORT
from webcrawler.wording import counted, one_and_others

_LINK_CHECKS = {"assets": "assets (images, scripts, styles, files)", "external": "links to other sites"}


def verdict(audit: Audit) -> str:
    """It calls a site faultless only where nothing went untested."""
    found = ", ".join(counted(count, severity) for severity, count in audit.severities().items())
    if known := len(audit.findings) - len(audit.new_findings):
        return f"Found {found or 'nothing new'}, besides {counted(known, 'finding')} in the baseline."
    if found:
        return f"Found {found}."
    if audit.unchecked or audit.unrendered or audit.not_tested or not audit.is_whole:
        return "No findings, but not everything was tested."
    return "Found nothing wrong."


def caveats(crawl: StoredCrawl, audit: Audit) -> Iterator[str]:
    """What the audit could not see."""
    if not crawl.progress.concluded:
        yield "The crawl is still running, or was interrupted: this covers the pages stored so far."
    elif not crawl.fin:
        reasons = [reason for reason, _ in crawl.skip_counts() if reason in CUT_SHORT] or ["stopped"]
        yield f"The crawl was cut short ({', '.join(reasons)}), so this is not the whole site."
    elif not audit.is_whole:
        yield "The crawl was stopped before it had checked every link."
    if audit.unrendered:
        yield f"{counted(audit.unrendered, 'page')} built by scripts could not be judged without a browser."
    if audit.unchecked:
        counts = ", ".join(f"{count:,} {reason}" for reason, count in audit.unchecked_reasons.items())
        yield f"{counted(audit.unchecked, 'linked URL')} went untested ({counts})."
    if missing := [name for kind, name in _LINK_CHECKS.items() if kind not in crawl.options["check"]]:
        yield f"The crawl did not test {' or '.join(missing)}: -a check=assets,external does."
    kinds_by_reason = defaultdict(list)
    for kind, reason in audit.not_tested.items():
        kinds_by_reason[reason].append(kind)
    for reason, kinds in kinds_by_reason.items():
        yield f"Not tested ({', '.join(kinds)}): {reason}."


def places(finding: Finding) -> Sequence[Location]:
    """Where to put a finding right: lines of files if known, else pages. Never none."""
    pages = [finding.url] if finding.site_wide else finding.pages or [finding.url]
    return finding.locations or [Location(page, None) for page in pages]


def where(finding: Finding) -> str:
    """A few words for those places, or nothing where they are just the finding's URL."""
    first, others = next(iter(finding.locations), None), finding.locations[1:]
    if finding.site_wide:
        return f"on {counted(len(finding.sources), 'page')}, such as {first or finding.sources[0]}"
    if first:
        return f"in {first} and {counted(len(others), 'other place')}" if others else f"in {first}"
    if finding.check.about_links and finding.sources:
        return f"on {one_and_others(finding.sources[0], len(finding.sources) - 1)}"
    return ""
