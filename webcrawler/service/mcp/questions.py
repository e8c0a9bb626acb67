"""What the tools ask of a stored crawl, by the code that the commands use. It runs in a worker process.

The worker stays for the next question, so a slow report is made once for all the pages of its answer.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, Literal, get_args
from urllib.parse import unquote

import can_ada
from turbohtml import Text

from webcrawler.errors import CrawlError
from webcrawler.options.patterns import url_pattern
from webcrawler.reports import audit as audits
from webcrawler.reports import diff as diffs
from webcrawler.reports import search as searches
from webcrawler.reports.audit.summary import caveats, verdict
from webcrawler.reports.content import learn_template, page_markdown
from webcrawler.reports.extracting import select
from webcrawler.reports.selection import PageFilter
from webcrawler.service.cache import cached_by_state
from webcrawler.service.mcp.paging import ToolAnswer, paged, shortened
from webcrawler.store.contents import StoredPage, stored_page
from webcrawler.store.lookup import find_page
from webcrawler.store.reader import StoredCrawl, open_crawl
from webcrawler.web import urls
from webcrawler.web.content import main_content
from webcrawler.web.content.markdown import markdown
from webcrawler.web.text import decode_plain
from webcrawler.wording import counted
from webcrawler.workers.rereading import document_of

ChangeKind = Literal[
    "added",
    "removed",
    "changed",
    "status_changed",
    "template_changed",
    "keywords_added",
    "keywords_removed",
    "links_added",
    "links_removed",
]

_ANCHOR_MARK = "\U000f0000"  # a private-use character
_MOST_SOURCES = 5

_template_of = cached_by_state(most=4)(learn_template)


def ask(question: Callable[..., ToolAnswer], folder: Path, arguments: Mapping[str, Any]) -> ToolAnswer:
    with open_crawl(folder) as crawl:
        answer = question(crawl, **arguments)
        notes = [each.replace("--all-pages", "all_pages") for each in answer.pop("notes", ()) if each]
        if not crawl.progress.concluded:
            notes.append(
                f"The crawl is unfinished: this covers its first {counted(crawl.progress.pages, 'page')}."
            )
    return answer | ({"notes": shortened(notes, 2000)} if notes else {})


def search(
    crawl: StoredCrawl, query: str, match: str | None, all_pages: bool, offset: int, limit: int
) -> ToolAnswer:
    pages = _page_filter(match, all_pages=all_pages)
    found = searches.search(crawl, query, limit + 1, offset, pages=pages)
    hits = paged("hits", (hit.json() for hit in found.hits), offset, limit)
    return {"total": found.total, **hits, "notes": [found.left_out.sentence()]}


def read_page(crawl: StoredCrawl, url: str | None, form: str, offset: int, max_chars: int) -> ToolAnswer:
    url_id, content_id = _page_at(crawl, url)
    page, stored = crawl.facts(url_id), stored_page(crawl.db, content_id)
    if not stored:
        cause = page.error or f"it answered {page.status} with {page.content_type or 'no content'}"
        raise CrawlError(f"{page.url} has no text to read: {cause}.")
    if form == "markdown":
        text = page_markdown(stored, _template_of(crawl))
        offset = offset or _offset_of_anchor(crawl, stored, unquote((url or "").partition("#")[2]))
    elif form == "links":
        text = "\n".join(map(crawl.url, dict.fromkeys(crawl.link_ids(content_id))))
    else:
        text = decode_plain(stored.body, stored.content_type)
    end = offset + max_chars
    return {
        "url": page.url,
        "title": shortened(page.title, 1000),
        "total_chars": len(text),
        "offset": offset,
        "text": text[offset:end],
        "next_offset": end if end < len(text) else None,
    }


def _offset_of_anchor(crawl: StoredCrawl, page: StoredPage, anchor: str) -> int:
    """Where in the page's Markdown the line starts that has this anchor, or else 0."""
    if not anchor or not (document := document_of(page)):
        return 0
    content = main_content(document, _template_of(crawl))
    if not (place := content.root.find(id=anchor) or content.root.find("a", attrs={"name": anchor})):
        return 0
    place.insert(0, Text(_ANCHOR_MARK))
    before, mark, _ = markdown(content).partition(_ANCHOR_MARK)
    return before.rfind("\n") + 1 if mark else 0


def _page_at(crawl: StoredCrawl, typed: str | None) -> tuple[int, int]:
    """The url id and content id of the page that a browser would end at."""
    start = crawl.url(next(crawl.start_ids()))
    # Without a scheme, `docs/index.html` may start with a folder or with a host.
    meant = [urls.resolve(typed, can_ada.parse(start)), urls.parse_typed(typed)] if typed else [start]
    if not (candidates := [url for url in meant if url and urls.is_web(url)]):
        raise CrawlError("Bad url: expected one that `search` gives, or a path such as /about.")
    ignored = crawl.options["ignore_params"]
    for _ in range(urls.MOST_REDIRECTS):
        names = (name(url, ignored) for url in candidates for name in (urls.start_identity, urls.identity))
        if not (found := next(filter(None, (find_page(crawl, each) for each in names)), None)):
            raise CrawlError(f"{candidates[0]} is not among the crawl's pages. Find one with `search`.")
        if not (target := crawl.facts(found[0]).redirect):
            return found
        candidates = [target]
    raise CrawlError(f"{typed or start} redirects without end.")


def extract(
    crawl: StoredCrawl, fields: dict[str, str], each: str | None, match: str | None, offset: int, limit: int
) -> ToolAnswer:
    notes: list[str] = []
    table = select(crawl, fields, each, _page_filter(match), notes.append)
    return paged("rows", islice(table.records(), offset, None), offset, limit) | {"notes": notes}


def audit(crawl: StoredCrawl, checks: str, ignore: str | None, offset: int, limit: int) -> ToolAnswer:
    found = _audit_of(crawl, checks, ignore)
    page = paged("findings", map(_finding, found.findings[offset:]), offset, limit)
    return {
        "verdict": verdict(found),
        "counts": {kind: len(findings) for kind, findings in found.by_kind().items()},
        "fixes": {each["kind"]: audits.CHECKS[each["kind"]].fix for each in page["findings"]},
        **page,
        "notes": list(caveats(crawl, found)),
    }


@cached_by_state(most=2)
def _audit_of(crawl: StoredCrawl, checks: str, ignore: str | None) -> audits.Audit:
    kinds = audits.parse_kinds(checks, "checks", all=audits.CHECKS, default=audits.DEFAULT_KINDS)
    return audits.audit(crawl, [url_pattern(ignore, "ignore")] if ignore else [], kinds)


def _finding(finding: audits.Finding) -> ToolAnswer:
    """A link in a site's menu has every page as a source."""
    return finding.as_dict() | {
        "sources": finding.sources[:_MOST_SOURCES],
        "source_count": len(finding.sources),
    }


def diff(
    crawl: StoredCrawl, kind: str | None, match: str | None, all_pages: bool, offset: int, limit: int
) -> ToolAnswer:
    found = _diff_of(crawl, match, all_pages)
    counts = {each: len(getattr(found, each)) for each in get_args(ChangeKind)}
    changes = (
        _change(each, entry)
        for each in ([kind] if kind else [each for each in counts if each != "template_changed"])
        for entry in getattr(found, each)
    )
    return {
        "before": found.old.started_at,
        "after": found.new.started_at,
        "counts": {each: count for each, count in counts.items() if count},
        **paged("changes", islice(changes, offset, None), offset, limit),
        "notes": [found.left_out.sentence()],
    }


def changed_lines(crawl: StoredCrawl, url: str, all_pages: bool, offset: int, limit: int) -> ToolAnswer:
    found, url = _diff_of(crawl, None, all_pages), crawl.url(_page_at(crawl, url)[0])
    if url not in found.content_ids:
        raise CrawlError(f"{url} is not among the pages whose text changed.")
    lines = replace(found, new=crawl).lines(url)  # the crawl that it was made with is closed by now
    return {"url": url, "total": len(lines), **paged("lines", map(str, lines[offset:]), offset, limit)}


@cached_by_state(most=2)
def _diff_of(crawl: StoredCrawl, match: str | None, all_pages: bool) -> diffs.Diff:
    return diffs.diff(crawl, pages=_page_filter(match, all_pages=all_pages))


def _change(kind: str, entry: Any) -> ToolAnswer:
    if isinstance(entry, diffs.StatusChange):
        return {"kind": kind, **entry._asdict()}
    if isinstance(entry, str):
        return {"kind": kind, "url": entry}
    names = ("url", "target") if kind.startswith("links") else ("keyword", "url")
    return {"kind": kind, **dict(zip(names, entry, strict=True))}


def _page_filter(match: str | None, *, all_pages: bool = False) -> PageFilter:
    return PageFilter([url_pattern(match, "match")] if match else [], all_pages=all_pages)
