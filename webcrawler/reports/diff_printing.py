"""A diff, as people see it in a terminal."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

from webcrawler.reports.diff import Diff, Pairs
from webcrawler.reports.terminal import AnswerConsole
from webcrawler.store.reader import StoredCrawl
from webcrawler.web.harmless import for_terminal
from webcrawler.wording import counted

_MOST_LINES = 10


def print_diff(diff: Diff, *, in_full: bool) -> None:
    console = AnswerConsole()
    console.print(f"From the crawl of {_described(diff.old)} to that of {_described(diff.new)}.")
    statuses = [
        f"{old or 'no answer'} → {new or 'no answer'}  {url}" for url, old, new in diff.status_changed
    ]
    sections: list[tuple[str, str, int, Sequence[str]]] = [
        ("Pages added", "green", len(diff.added), diff.added),
        ("Pages removed", "red", len(diff.removed), diff.removed),
        ("Status changed", "yellow", len(statuses), statuses),
        ("Text changed", "yellow", len(diff.changed), diff.changed),
        ("Links added", "green", len(diff.links_added), _link_lines(diff.links_added, in_full)),
        ("Links removed", "red", len(diff.links_removed), _link_lines(diff.links_removed, in_full)),
        ("Keywords added", "green", len(diff.keywords_added), _keyword_lines(diff.keywords_added)),
        ("Keywords removed", "red", len(diff.keywords_removed), _keyword_lines(diff.keywords_removed)),
    ]
    for heading, colour, count, lines in sections:
        if count:
            console.print(f"\n{heading}: {count:,}", style=f"bold {colour}")
            shown = lines if in_full else lines[:_MOST_LINES]
            console.file.writelines(f"  {for_terminal(line)}\n" for line in shown)
            if len(shown) < len(lines):
                console.print(f"  and {len(lines) - len(shown):,} more; --all lists them", style="dim")
    if not any(count for _, _, count, _ in sections):
        console.print("\nNo changes.")
    for caveat in _caveats(diff):
        console.print(f"\n{caveat}", style="dim")


def _described(crawl: StoredCrawl) -> str:
    started = datetime.fromisoformat(crawl.started_at).astimezone()
    return f"{started:%Y-%m-%d %H:%M} ({counted(crawl.progress.pages, 'page')})"


def _link_lines(links: Pairs, in_full: bool) -> list[str]:
    """One line a target, since a new entry in a menu is a new link on every page."""
    if in_full:
        return [f"{source} → {target}" for source, target in links]
    sources: defaultdict[str, list[str]] = defaultdict(list)
    for source, target in links:
        sources[target].append(source)
    return [
        f"{pages[0] if len(pages) == 1 else counted(len(pages), 'page')} → {target}"
        for target, pages in sorted(sources.items(), key=lambda entry: (-len(entry[1]), entry[0]))
    ]


def _keyword_lines(hits: Pairs) -> list[str]:
    return [f"“{keyword}” on {url}" for keyword, url in hits]


def _caveats(diff: Diff) -> Iterator[str]:
    for count, kind, crawl in (diff.unreached_now, "removed", "new"), (diff.unreached_before, "added", "old"):
        if count:
            yield f"Not counted as {kind}: {counted(count, 'page')} that the {crawl} crawl did not reach."
