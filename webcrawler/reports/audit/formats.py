"""The audit for other programs: CI systems, code hosts and spreadsheets."""

import re
from collections.abc import Callable, Collection, Iterator
from importlib.metadata import version
from itertools import islice
from typing import NamedTuple
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import orjson
from xxhash import xxh3_64_hexdigest

from webcrawler.reports.audit.checks import CHECKS
from webcrawler.reports.audit.findings import Audit, Finding
from webcrawler.reports.audit.registry import Severity
from webcrawler.reports.audit.summary import places, verdict, where
from webcrawler.reports.csv_table import csv_table
from webcrawler.web.harmless import for_terminal, for_xml

_SARIF_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_SARIF_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTICE: "note"}
# A footer's link is broken on every page, and code hosts refuse a file with that many results.
_MOST_PLACES = 100
_MOST_ROWS = 50  # of a kind, in Markdown


class Report(NamedTuple):
    audit: Audit
    caveats: list[str]
    fail_on: Collection[str]


def _message(finding: Finding) -> str:
    site_wide = f" ({where(finding)})" if finding.site_wide else ""
    return f"{finding.url}: {finding.detail}{site_wide}"


def _sarif(report: Report) -> Iterator[bytes]:
    audit = report.audit
    rules = [
        {
            "id": check.kind,
            "shortDescription": {"text": check.heading},
            "fullDescription": {"text": check.why},
            "help": {"text": check.fix},
            "defaultConfiguration": {"level": _SARIF_LEVELS[check.severity]},
            "properties": {"tags": [check.group]},
        }
        for check in map(CHECKS.__getitem__, audit.kinds)
    ]
    notes = [{"level": "note", "message": {"text": _sarif_text(caveat)}} for caveat in report.caveats]
    run = {
        "tool": {"driver": {"name": "webcrawler", "version": version("webcrawler"), "rules": rules}},
        "invocations": [{"executionSuccessful": audit.is_whole, "toolExecutionNotifications": notes}],
        "results": [result for finding in audit.findings for result in _sarif_results(finding)],
    }
    log = {"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}
    yield orjson.dumps(log, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def _sarif_results(finding: Finding) -> Iterator[dict[str, object]]:
    for name, line in islice(places(finding), _MOST_PLACES):
        # A browser leaves some characters in a URL that a URI may not hold.
        uri = quote(name) if line else re.sub(r"(?<=[^/:])[][]|[|{}^`\\]|%(?![\dA-Fa-f]{2})", _escaped, name)
        region = {"region": {"startLine": line}} if line else {}
        yield {
            "ruleId": finding.kind,
            "level": _SARIF_LEVELS[finding.check.severity],
            "message": {"text": _sarif_text(_message(finding))},
            "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, **region}}],
            "partialFingerprints": {"finding/v1": xxh3_64_hexdigest(f"{finding.url} {name}".encode())},
            **({} if finding.is_new is None else {"baselineState": "new" if finding.is_new else "unchanged"}),
        }


def _escaped(match: re.Match[str]) -> str:
    return quote(match[0])


def _sarif_text(text: str) -> str:
    """In a message, brackets make a link and braces a placeholder."""
    return re.sub(r"[][\\]", r"\\\g<0>", text).replace("{", "{{").replace("}", "}}")


def _junit(report: Report) -> Iterator[bytes]:
    """A suite for each kind. A finding fails where it gives exit code 1, and is skipped otherwise."""
    audit, root = report.audit, Element("testsuites", name="webcrawler")
    suites = {kind: SubElement(root, "testsuite", name=kind) for kind in audit.kinds}
    for finding in audit.findings:
        case = SubElement(suites[finding.kind], "testcase", classname=finding.kind, name=for_xml(finding.url))
        if finding.locations:
            case.attrib |= {
                "file": for_xml(finding.locations[0].file),
                "line": str(finding.locations[0].line),
            }
        fails = finding.kind in report.fail_on and finding.is_new is not False
        outcome = SubElement(case, "failure" if fails else "skipped", message=for_xml(finding.detail))
        outcome.text = for_xml("\n".join(map(str, islice(places(finding), _MOST_PLACES))))
    for kind, suite in suites.items():
        if not len(suite):
            case = SubElement(suite, "testcase", classname=kind, name="no findings")
            if kind in audit.not_tested:
                SubElement(case, "skipped", message=f"not tested: {audit.not_tested[kind]}")
    for each in root, *suites.values():
        for attribute, tag in ("tests", "testcase"), ("failures", "failure"), ("skipped", "skipped"):
            each.set(attribute, str(len(each.findall(f".//{tag}"))))
    indent(root)
    yield tostring(root, encoding="utf-8", xml_declaration=True) + b"\n"


def _csv(report: Report) -> Iterator[bytes]:
    """A row for each place."""
    header = "kind", "group", "severity", "url", "detail", "source", "line", "new"
    rows = (
        (each.kind, each.check.group, each.check.severity, each.url, each.detail, *place, each.is_new)
        for each in report.audit.findings
        for place in places(each)
    )
    return csv_table(header, rows)


def _markdown(report: Report) -> Iterator[bytes]:
    audit = report.audit
    lines = [f"# Audit of {_code(audit.site)}", "", verdict(audit), ""]
    for kind, findings in audit.by_kind().items():
        check = CHECKS[kind]
        lines += [f"## {check.heading}: {len(findings):,}", "", f"{check.severity.title()}. {check.fix}", ""]
        lines += ["| URL | finding | where |", "| --- | --- | --- |"]
        for each in findings[:_MOST_ROWS]:
            lines.append(f"| {_code(each.url)} | {_code(each.detail)} | {_code(where(each))} |")
        rest = len(findings) - _MOST_ROWS
        lines += ["", f"And {rest:,} more.", ""] if rest > 0 else [""]
    lines += [f"- {caveat}" for caveat in report.caveats]
    yield "\n".join(lines).rstrip().encode() + b"\n"


def _code(text: str) -> str:
    """A code span, in which a page's text can make no markup, link or mention."""
    text = for_terminal(text).replace("\\|", "\\ |").replace("|", "\\|")
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else text and f"`{text}`"


def _github(report: Report) -> Iterator[bytes]:
    """Workflow commands, which GitHub Actions shows as annotations."""
    for finding in report.audit.new_findings:
        check, message = finding.check, _message(finding)
        title = f"title={_github_property(f'{check.heading} ({check.kind})')}"
        for file, line in finding.locations[:_MOST_PLACES]:
            properties = f"file={_github_property(file)},line={line},{title}"
            yield f"::{check.severity} {properties}::{_github_text(message)}\n".encode()
        if not finding.locations:
            place = f" ({where(finding)})" if where(finding) and not finding.site_wide else ""
            yield f"::{check.severity} {title}::{_github_text(message + place)}\n".encode()
    yield "".join(f"{line}\n" for line in (verdict(report.audit), *report.caveats)).encode()


def _github_text(text: str) -> str:
    return for_terminal(text).replace("%", "%25")


def _github_property(text: str) -> str:
    return _github_text(text).replace(":", "%3A").replace(",", "%2C")


FORMATS: dict[str, Callable[[Report], Iterator[bytes]]] = {
    "json": lambda report: report.audit.as_json(),
    "sarif": _sarif,
    "junit": _junit,
    "csv": _csv,
    "markdown": _markdown,
    "github": _github,
}
