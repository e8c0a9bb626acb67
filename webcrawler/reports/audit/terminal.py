"""The audit for a person at a terminal: a screen or two, however much is wrong."""

from collections.abc import Iterator
from pathlib import Path

from rich.text import Text

from webcrawler.reports.audit.findings import MEANINGS, Audit, Finding, Kind
from webcrawler.reports.audit.remarks import caveats, one_and_others, verdict
from webcrawler.reports.terminal import AnswerConsole
from webcrawler.store.reader import StoredCrawl
from webcrawler.web.harmless import for_terminal
from webcrawler.wording import counted

_COLOURS = {"error": "red", "warning": "yellow", "notice": "cyan"}
_MOST_SHOWN = {"error": 10, "warning": 5, "notice": 3}
_LONGEST_LINE = 300


def print_audit(crawl: StoredCrawl, audit: Audit, report: Path | None) -> None:
    console = AnswerConsole()
    for line in _lines(crawl, audit, report):
        console.print(line)


def _lines(crawl: StoredCrawl, audit: Audit, report: Path | None) -> Iterator[Text]:
    yield _line(f"Audit of {crawl.options['start_url']}: {counted(crawl.progress.pages, 'page')}", "bold")
    for kind, findings in audit.by_kind().items():
        yield Text()
        yield from _group(kind, findings)
    yield Text()
    yield _line(verdict(audit), "bold" if audit.findings else "bold green")
    yield from map(_line, caveats(crawl, audit))
    if report:
        yield _line(f"The whole report is in {report}.")
    elif audit.findings:
        yield _line("For every finding and every page that links there, add --html FILE or --json.", "dim")


def _group(kind: Kind, findings: list[Finding]) -> Iterator[Text]:
    heading, severity, _ = MEANINGS[kind]
    title = _line(f"{heading}: {len(findings):,}", f"bold {_COLOURS[severity]}")
    yield Text.assemble(title, _line(f"  ({kind})", "dim"))
    shown = findings[: _MOST_SHOWN[severity]]
    for finding in shown:
        yield Text.assemble(_line(f"  {finding.url}", "bold"), _line(f"  {finding.detail}"))
        if finding.sources and (severity != "notice" or kind == Kind.REDIRECT_CHAIN):
            yield _line(f"      on {one_and_others(finding.sources[0], len(finding.sources) - 1)}", "dim")
    if len(findings) > len(shown):
        yield _line(f"  and {len(findings) - len(shown):,} more", "dim")


def _line(text: str, style: str = "") -> Text:
    """A Text, so that rich reads no markup in it."""
    return Text(for_terminal(text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}…"), style)
