"""The audit as one HTML file that needs no other, and can be sent by mail."""

from base64 import b64encode
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from hashlib import sha256
from heapq import nlargest
from importlib.resources import files
from typing import Any, NamedTuple
from urllib.parse import unquote

import orjson
from jinja2 import Environment, StrictUndefined

from webcrawler.reports.audit.checks import CHECKS
from webcrawler.reports.audit.findings import Audit, Finding
from webcrawler.reports.audit.priorities import FindingChanges, by_priority, changes, fix_first
from webcrawler.reports.audit.registry import Group
from webcrawler.reports.audit.summary import caveats, verdict
from webcrawler.reports.graph import Graph
from webcrawler.reports.ranks import Ranks
from webcrawler.store.audit import page_summaries
from webcrawler.store.reader import StoredCrawl
from webcrawler.web import urls

_MOST_URGENT = 8
_MOST_LOCATIONS = 20
_MOST_LINKED = 15
_DEEPEST_BAR = 10
_TONES = {2: "good", 3: "notice"}


class Bar(NamedTuple):
    label: str
    pages: int
    tone: str


def html_report(crawl: StoredCrawl, audit: Audit, name: str = "") -> Iterator[bytes]:
    """The summary and charts are plain HTML. A script lists the findings and the tree, a part at a time."""
    graph = Graph(crawl)
    ranks = Ranks(graph)
    titles = {graph.page_ids[page.url_id]: page.title for page in page_summaries(crawl)}
    page_ids = {graph.url(page): page for page in graph}
    findings, changed = by_priority(audit, ranks, page_ids), changes(crawl, audit)
    counts = Counter(finding.kind for finding in findings)
    origin = urls.origin(crawl.options["start_url"])
    style, script = _resource("report.css"), _resource("report.js")
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["number"] = "{:,}".format
    environment.filters["short"] = lambda url: unquote(_short(url, origin))
    chunks = environment.from_string(_resource("report.html")).generate(
        start_url=crawl.options["start_url"],
        site=name or origin.partition("//")[2] + crawl.options["within"].removesuffix("/"),
        crawled_at=datetime.fromisoformat(crawl.started_at),
        page_count=len(graph),
        verdict=verdict(audit),
        caveats=list(caveats(crawl, audit)),
        severities=Counter(finding.check.severity for finding in findings),
        groups={
            group: [
                (check, counts[kind])
                for kind, check in CHECKS.items()
                if check.group == group and counts[kind]
            ]
            for group in Group
        },
        changes=changed,
        changed_since=changed and datetime.fromisoformat(changed.since),
        statuses=_status_bars(map(graph.status, graph)),
        depths=_depth_bars(ranks.depths[1:]),
        most_linked=[
            (graph.url(page), titles.get(page), graph.status(page), ranks.inlinks[page])
            for page in nlargest(_MOST_LINKED, graph, key=ranks.inlinks.__getitem__)
            if ranks.inlinks[page]
        ],
        data=_script_safe(_data(graph, page_ids, titles, findings, changed, origin)),
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src '{_hash(style)}'; script-src '{_hash(script)}'",
    )
    return (chunk.encode() for chunk in chunks)


def _status_bars(statuses: Iterable[int | None]) -> list[Bar]:
    counts = Counter(statuses)
    return [
        Bar(str(status or "No answer"), counts[status], _TONES.get((status or 0) // 100, "error"))
        for status in sorted(counts, key=lambda status: status or 1000)
    ]


def _depth_bars(depths: Iterable[int | None]) -> list[Bar]:
    counts = Counter(None if depth is None else min(depth, _DEEPEST_BAR) for depth in depths)
    labels = {0: "Start", 1: "1 click", _DEEPEST_BAR: f"{_DEEPEST_BAR} or more"}
    unlinked = [Bar("Unlinked", counts.pop(None), "warning")] if None in counts else []
    known = sorted(depth for depth in counts if depth is not None)
    return [Bar(labels.get(depth, f"{depth} clicks"), counts[depth], "notice") for depth in known] + unlinked


def _data(
    graph: Graph,
    page_ids: dict[str, int],
    titles: dict[int, str | None],
    findings: list[Finding],
    changed: FindingChanges | None,
    origin: str,
) -> dict[str, Any]:
    """Each page is written once, and so is each list of sources: a footer's links all share one."""
    # What a whole sitemap gets wrong is a finding on URLs that may be no pages.
    others = dict.fromkeys(
        url for each in findings if each.site_wide for url in each.sources if url not in page_ids
    )
    numbers = {url: number for number, url in enumerate([*page_ids, *others])}
    lists: dict[tuple[str, ...], int] = {(): 0}
    new = {id(finding) for finding in (changed.new if changed else findings) if changed or finding.is_new}
    positions = {id(finding): position for position, finding in enumerate(findings)}

    def row(finding: Finding, sources: Iterable[str]) -> tuple[object, ...]:
        marks = finding.site_wide, id(finding) in new, list(map(str, finding.locations[:_MOST_LOCATIONS]))
        return finding.kind, finding.url, finding.detail, lists.setdefault(tuple(sources), len(lists)), *marks

    return {
        "origin": origin,
        "kinds": {
            kind: {"heading": each.heading, "severity": each.severity, "why": each.why, "fix": each.fix}
            for kind, each in CHECKS.items()
        },
        "pages": [
            (_short(url, origin), graph.status(page), titles.get(page)) for url, page in page_ids.items()
        ],
        "unfetched": [_short(url, origin) for url in others],
        "findings": [row(finding, finding.sources) for finding in findings],
        "first": [positions[id(finding)] for finding in fix_first(findings, _MOST_URGENT)],
        "fixed": [row(finding, ()) for finding in changed.fixed] if changed else [],
        "sources": [[numbers[url] for url in sources] for sources in lists],
    }


def _short(url: str, origin: str) -> str:
    return url.removeprefix(origin) if url.startswith(f"{origin}/") else url


def _script_safe(data: dict[str, Any]) -> str:
    """JSON in which no text can end its `<script>` element."""
    return orjson.dumps(data).decode().replace("<", "\\u003c")


def _resource(name: str) -> str:
    return files(__package__).joinpath("templates").joinpath(name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"sha256-{b64encode(sha256(source.encode()).digest()).decode()}"
