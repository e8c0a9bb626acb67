"""The two files of the llms.txt convention: a list of the site's pages, and all of their text."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain
from os.path import commonprefix
from textwrap import shorten
from urllib.parse import unquote

from webcrawler.reports.content import main_text, page_markdown
from webcrawler.reports.markdown.pages import Conversion
from webcrawler.store.contents import StoredPage
from webcrawler.store.readable import ReadablePage
from webcrawler.web import urls
from webcrawler.web.content.links import link_target
from webcrawler.web.content.markdown import escaped
from webcrawler.web.content.template import Template
from webcrawler.web.titles import title_ending

_OTHER_PAGES = "Pages"
_LONGEST_NOTE = 200
_SHORTEST_SENTENCE = 40


def index(conversion: Conversion) -> Iterator[bytes]:
    """A heading, a summary, and under a heading for each top folder a list of `[title](url): note`."""
    pages = list(conversion.written(_opening))
    descriptions = Counter(page.description for page, _ in pages)
    paths = [page.url.partition("?")[0] for page, _ in pages]
    top = commonprefix(paths).rpartition("/")[0]  # noqa: RUF071 - these are URLs, cut back to a slash
    sizes = Counter(_folder_name(page.url, top) for page, _ in pages)
    folders: defaultdict[str, list[str]] = defaultdict(list)
    for page, opening in pages:
        # A description that several pages have is the site's.
        note = page.description if page.description and descriptions[page.description] == 1 else opening
        entry = f"- [{escaped(page.title or page.url)}]({link_target(page.url)})"
        folder = _folder_name(page.url, top)
        folders[folder if sizes[folder] > 1 else _OTHER_PAGES].append(
            f"{entry}: {_note(note)}" if note else entry
        )
    yield _head(conversion, pages[0][1] if pages else "").encode()
    for name, entries in folders.items():
        yield "\n".join(["", f"## {escaped(name)}", "", *entries, ""]).encode()


def whole_site(conversion: Conversion) -> Iterator[bytes]:
    """Each page under its heading and a line `Source: url`."""
    pages = (_whole_page(page, text).encode() for page, text in conversion.written(_markdown))
    return chain([_head(conversion, "").encode()], pages)


def _whole_page(page: ReadablePage, text: str) -> str:
    heading, _, rest = text.partition("\n")
    if not heading.startswith("# "):
        heading, rest = f"# {escaped(page.title or page.url)}", text
    body = rest.strip("\n")
    return f"\n---\n\n{heading}\n\nSource: {page.url}\n" + (f"\n{body}\n" if body else "")


def _markdown(page: StoredPage, template: Template) -> tuple[str, str]:
    text = page_markdown(page, template)
    return text, text


def _opening(page: StoredPage, template: Template) -> tuple[str, str]:
    """Its first block that reads as a sentence."""
    text = main_text(page, template)
    sentences = (line for line in text.split("\n") if len(line) >= _SHORTEST_SENTENCE and line[-1] in ".!?。")
    return text, next(sentences, "")[: 2 * _LONGEST_NOTE]


def _note(text: str) -> str:
    short = shorten(text, _LONGEST_NOTE, placeholder="…")
    return escaped(short if short != "…" else f"{text[:_LONGEST_NOTE]}…")


def _head(conversion: Conversion, opening: str) -> str:
    pages = conversion.selection.pages or conversion.readable
    if not pages:
        return "# No pages\n"
    # What most titles end in is the site's name.
    endings = Counter(filter(None, (title_ending(page.title or "") for page in pages)))
    shared = [ending for ending, count in endings.most_common(1) if count > max(1, len(pages) / 2)]
    name = next(iter(shared), pages[0].title or urls.host_and_port(pages[0].url)[0])
    summary = pages[0].description or opening
    return f"# {escaped(name)}\n" + (f"\n> {_note(summary)}\n" if summary else "")


def _folder_name(url: str, top: str) -> str:
    """`top` is the folder that holds all pages. Where they are of several hosts, each host is a folder."""
    if top.count("/") < 2:
        return urls.origin(url).partition("//")[2]
    name, slash, _ = url.partition("?")[0][len(top) + 1 :].partition("/")
    # To the convention, a list named "Optional" may be skipped.
    return unquote(name) if slash and name and name != "Optional" else _OTHER_PAGES
