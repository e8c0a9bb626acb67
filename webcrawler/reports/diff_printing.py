"""A diff, as people see it in a terminal."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import pairwise

from rich.text import Text

from webcrawler.reports.baseline import all_crawls, is_partial
from webcrawler.reports.diff import Diff, Pairs
from webcrawler.reports.terminal import AnswerConsole, plain
from webcrawler.reports.text_changes import Line, same_at_start
from webcrawler.store.reader import StoredCrawl
from webcrawler.web.harmless import for_terminal
from webcrawler.wording import counted

_MOST_LINES = 10
_MOST_LINES_OF_A_PAGE = 40
_LINE_STYLES = {"-": "red", "+": "green", "@": "cyan"}


def print_crawls(latest: StoredCrawl) -> None:
    console = AnswerConsole()
    for crawl in all_crawls(latest):
        state = "" if not is_partial(crawl) else "  cut short" if crawl.progress.concluded else "  unfinished"
        console.print(f"{crawl.id:>3}  {_described(crawl)}{state}")


def print_diff(diff: Diff, *, in_full: bool, with_text: bool = False) -> None:
    console = AnswerConsole()
    console.print(
        f"From crawl {diff.old.id} of {_described(diff.old)} "
        f"to crawl {diff.new.id} of {_described(diff.new)}."
    )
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
            for line in shown:
                console.file.write(f"  {for_terminal(line)}\n")
                if with_text and lines is diff.changed:
                    _print_lines(console, diff.lines(line), in_full)
            if len(shown) < len(lines):
                console.print(f"  and {len(lines) - len(shown):,} more; --all lists them", style="dim")
    if with_text and diff.template_changed:
        console.print(
            f"\nTemplate changed on {counted(len(diff.template_changed), 'page')}, such as", style="bold"
        )
        console.file.write(f"  {for_terminal(diff.template_changed[0])}\n")
        _print_lines(console, diff.lines(diff.template_changed[0]), in_full)
    elif not any(count for _, _, count, _ in sections):
        console.print("\nNo changes.")
    if caveats := [*_caveats(diff), *notes(diff, with_text=with_text)]:
        console.print("\n" + "\n".join(caveats), style="dim")


def _print_lines(console: AnswerConsole, lines: list[Line], in_full: bool) -> None:
    shown = lines if in_full else lines[:_MOST_LINES_OF_A_PAGE]
    texts = [plain(f"    {line}", _LINE_STYLES[line.sign]) for line in shown]
    for number, (went, came) in enumerate(pairwise(shown)):
        if (went.sign, came.sign) == ("-", "+"):
            _mark_difference(texts[number], texts[number + 1])
    for text in texts:
        console.print(text)
    if len(shown) < len(lines):
        console.print(
            f"    and {counted(len(lines) - len(shown), 'line')} more; --all shows them", style="dim"
        )


def _mark_difference(went: Text, came: Text) -> None:
    """A line is a whole paragraph, in which one changed word is hard to spot."""
    indent = len("    - ")
    old, new = went.plain[indent:], came.plain[indent:]
    start = same_at_start(old, new)
    end = same_at_start(old[start:][::-1], new[start:][::-1])
    for text in (went, came) if start or end else ():
        text.stylize("reverse", indent + start, len(text) - end)


def notes(diff: Diff, *, with_text: bool) -> Iterator[str]:
    """What is not in `changed`, though its text differs."""
    if diff.template_changed and not with_text:
        pages = counted(len(diff.template_changed), "page")
        yield f"Not counted as changed: {pages} on which only the template differs; --text shows how."
    if sentence := diff.left_out.sentence():
        yield sentence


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
    if between := [each for each in all_crawls(diff.new) if diff.old.id < each.id < diff.new.id]:
        yield f"This passes over {counted(len(between), 'crawl')} between them; --from chooses another."
    for count, kind, crawl in (diff.unreached_now, "removed", "new"), (diff.unreached_before, "added", "old"):
        if count:
            yield f"Not counted as {kind}: {counted(count, 'page')} that the {crawl} crawl did not reach."
