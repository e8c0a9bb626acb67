"""The sentences that sum an audit up, in the terminal and in the HTML report alike."""

from collections import Counter
from collections.abc import Iterator

from webcrawler.reports.audit.findings import MEANINGS, Audit
from webcrawler.store.reader import StoredCrawl
from webcrawler.store.records import CUT_SHORT
from webcrawler.wording import counted

_CHECKS = {"assets": "assets (images, scripts, styles, files)", "external": "links to other sites"}


def verdict(audit: Audit) -> str:
    counts = Counter(MEANINGS[finding.kind].severity for finding in audit.findings)
    parts = [counted(count, severity) for severity, count in counts.items()]
    return f"Found {', '.join(parts)}." if parts else "Found nothing wrong."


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
        yield f"{counted(audit.unchecked, 'linked URL')} went untested."
    if missing := [name for kind, name in _CHECKS.items() if kind not in crawl.options["check"]]:
        yield f"The crawl did not test {' or '.join(missing)}: -a check=assets,external does."


def one_and_others(url: str, others: int) -> str:
    return f"{url} and {counted(others, 'other page')}" if others else url
