"""The audit for a person at a terminal: a screen or two, however much is wrong."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from rich.text import Text

from webcrawler.reports.audit.checks import CHECKS
from webcrawler.reports.audit.findings import Audit, Finding
from webcrawler.reports.audit.registry import Check
from webcrawler.reports.audit.summary import verdict, where
from webcrawler.reports.terminal import AnswerConsole
from webcrawler.web.harmless import for_terminal

_COLOURS = {"error": "red", "warning": "yellow", "notice": "cyan"}
_MOST_SHOWN = {"error": 10, "warning": 5, "notice": 3}
_LONGEST_LINE = 300


def print_audit(audit: Audit, heading: str, caveats: Iterable[str], report: Path | None) -> None:
    console = AnswerConsole()
    for line in _lines(audit, heading, caveats, report):
        console.print(line)


def _lines(audit: Audit, heading: str, caveats: Iterable[str], report: Path | None) -> Iterator[Text]:
    yield _line(heading, "bold")
    for kind, findings in audit.by_kind().items():
        yield Text()
        yield from _of_kind(CHECKS[kind], findings)
    yield Text()
    yield _line(verdict(audit), "bold" if audit.new_findings else "bold green")
    yield from map(_line, caveats)
    if report:
        yield _line(f"The whole report is in {report}.")
    elif audit.new_findings:
        yield _line("For every finding and every page that links there, add --html FILE or --json.", "dim")


def _of_kind(check: Check, findings: list[Finding]) -> Iterator[Text]:
    title = _line(f"{check.heading}: {len(findings):,}", f"bold {_COLOURS[check.severity]}")
    yield Text.assemble(title, _line(f"  ({check.kind})", "dim"))
    shown = findings[: _MOST_SHOWN[check.severity]]
    for finding in shown:
        yield Text.assemble(_line(f"  {finding.url}", "bold"), _line(f"  {finding.detail}"))
        if place := where(finding):
            yield _line(f"      {place}", "dim")
    if len(findings) > len(shown):
        yield _line(f"  and {len(findings) - len(shown):,} more", "dim")


def _line(text: str, style: str = "") -> Text:
    """A Text, so that rich reads no markup in it."""
    return Text(for_terminal(text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}…"), style)
