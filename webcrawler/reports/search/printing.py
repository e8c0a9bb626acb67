"""Search, as people see it in a terminal."""

from rich.text import Text

from webcrawler.reports.search import Found, SnippetPart
from webcrawler.reports.terminal import AnswerConsole, plain
from webcrawler.wording import counted

_WIDEST = 100


def print_found(found: Found, query: str) -> None:
    console = AnswerConsole()
    width = min(console.width, _WIDEST)
    for hit in found.hits:
        if hit.title:
            title = _marked(hit.title_parts, "bold")
            if hit.section and hit.section.title.casefold() not in hit.title.casefold():
                title.append(plain(f" › {hit.section.title}", "not bold"))
            title.truncate(2 * width, overflow="ellipsis")
            console.print(title)
        console.print(plain(hit.section_url, "cyan"))
        for line in _marked(hit.snippet).wrap(console, width - 2) if hit.snippet else ():
            line.rstrip()
            console.print(Text.assemble("  ", line))
        console.print()
    if not found.total:
        console.print(plain(f"No page has “{query}”. Try fewer words, or the start of one with a *."))
    elif len(found.hits) < found.total:
        console.print(
            f"The best {len(found.hits):,} of {found.total:,} pages. --limit N shows more.", style="dim"
        )
    else:
        console.print(f"{counted(found.total, 'page')}.", style="dim")
    if left_out := found.left_out.sentence():
        console.print(left_out, style="dim")


def _marked(parts: list[SnippetPart], style: str = "") -> Text:
    return Text.assemble(*(plain(text, "bold yellow" * is_match) for text, is_match in parts), style=style)
