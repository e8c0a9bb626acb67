"""Checks of what each page says, and of what it tells browsers and screen readers."""

from collections.abc import Iterator
from unicodedata import east_asian_width

from webcrawler.errors import ErrorCode
from webcrawler.reports.audit.markup import Fault, Markup, content_inspector, quoted
from webcrawler.reports.audit.registry import Group, Severity, check, page_check
from webcrawler.reports.audit.survey import Survey
from webcrawler.web import media
from webcrawler.web.text import HIDDEN
from webcrawler.web.words import words_of
from webcrawler.wording import counted

_UNREAD = (ErrorCode.UNREADABLE, ErrorCode.ENCRYPTED, ErrorCode.NO_TEXT)
_SHORTEST_TITLE, _LONGEST_TITLE = 10, 70
_FEWEST_WORDS = 50
# A page with few words may be there for these instead.
_OTHER_CONTENT = "table, pre, img"
# The same, for those that are not kept in the main content.
_CONTROL_TAGS = ("video", "audio", "iframe", "canvas", "frameset", "object", "embed", "textarea", "form")
_CONTROLS = ":not(form), main form, form:has([type=password i])"
_LINKS_OF_AN_INDEX = 5
_UNDESCRIBED = (
    ":is(img, input[type=image i], area[href]):not([alt], [aria-labelledby], "
    "[aria-label]:not([aria-label='']), [title]:not([title='']), "
    "[role=presentation i], [role=none i], [width='1'][height='1'], [width='0'], "
    r"[\:alt], [v-bind\:alt], [x-bind\:alt])"  # which Vue or Alpine fill in
)


@check(
    Group.CONTENT,
    Severity.NOTICE,
    "Missing titles",
    finds="an HTML page without a title",
    why="Tabs and search results show only an address.",
    fix="Add a `<title>`.",
    default=True,
)
def missing_title(site: Survey) -> Iterator[Fault]:
    return (Fault(page.url, "the page has no title") for page in site.pages.values() if not page.title)


@check(
    Group.CONTENT,
    Severity.NOTICE,
    "Titles too long or too short",
    finds=f"a title of under {_SHORTEST_TITLE} or over {_LONGEST_TITLE} characters; a wide one counts twice",
    why="Search results cut a long title, and a short one says little.",
    fix="Name the page's subject first, in a few words.",
)
def title_length(site: Survey) -> Iterator[Fault]:
    for page in site.indexed_pages.values():
        title = page.title or ""
        width = len(title) + (0 if title.isascii() else sum(east_asian_width(c) in "WF" for c in title))
        if title and not _SHORTEST_TITLE <= width <= _LONGEST_TITLE:
            fault = "too short" if width < _SHORTEST_TITLE else "too long"
            detail = f"{quoted(title)} is {fault}: {counted(len(title), 'character')}"
            yield Fault(page.url, detail, "title", f"the title is {fault}")


@check(
    Group.CONTENT,
    Severity.NOTICE,
    "Missing descriptions",
    finds="a page without `<meta name=description>`, or with an empty one",
    why="Search results and link previews show whatever text comes first.",
    fix="Sum the page up in a sentence or two.",
)
def missing_description(site: Survey) -> Iterator[Fault]:
    pages = site.indexed_pages.values()
    return (Fault(page.url, "the page has no description") for page in pages if not page.description)


@page_check(
    Group.CONTENT,
    Severity.NOTICE,
    "Missing main headings",
    indexed_only=True,
    finds="a page without an `<h1>` that says anything",
    why="Screen readers and search engines take it for the page's subject.",
    fix="Make the page's main heading an `<h1>`.",
)
def missing_h1(page: Markup) -> Iterator[Fault]:
    headings = page.tagged("h1", "frameset")
    if any(
        each.text.strip() or each.select_one("[alt]:not([alt='']), [aria-label], frame") for each in headings
    ):
        return
    if not page.tree.select_one("[role=heading i][aria-level='1'], h1[aria-label]"):
        yield page.fault("the page has no main heading", page.tree.find("h1"))


@page_check(
    Group.CONTENT,
    Severity.WARNING,
    "Pictures without a description",
    finds='a page with a picture that has no `alt` or other label. `alt=""` marks decoration, and is fine',
    why="A screen reader can only read out the file's name.",
    fix='Say in `alt` what the picture shows, or write `alt=""`.',
)
def missing_alt(page: Markup) -> Iterator[Fault]:
    for picture in page.tagged("img", "input", "area"):
        if picture.matches(_UNDESCRIBED) and not picture.closest(f"{HIDDEN}, [aria-hidden=true i]"):
            address = picture.attr("data-src") or picture.attr("src") or picture.attr("href") or ""
            # Resolved, so that a template's picture has the same words on every page.
            name = (page.identity(address) if address else None) or f"an <{picture.tag}>"
            yield page.fault(f"{name} has no alt", picture)


@page_check(
    Group.CONTENT,
    Severity.NOTICE,
    "Missing languages",
    finds="a page whose `<html>` has no `lang`",
    why="Screen readers pronounce it in the wrong language, and browsers cannot offer to translate it.",
    fix='Write `<html lang="en">`, with the page\'s own language.',
)
def missing_lang(page: Markup) -> Iterator[Fault]:
    if (root := page.tree.root) and not (root.attr("lang") or root.attr("xml:lang") or "").strip():
        yield Fault(page.url, "the page does not name its language", "html")


@page_check(
    Group.CONTENT,
    Severity.NOTICE,
    "Missing viewports",
    finds="a page without `<meta name=viewport>`",
    why="Phones show it at a desktop's width, too small to read.",
    fix='Add `<meta name="viewport" content="width=device-width, initial-scale=1">`.',
)
def missing_viewport(page: Markup) -> Iterator[Fault]:
    if not any(name == "viewport" and content.strip() for name, content in page.document.named_metas):
        yield page.fault("the page has no viewport")


def _has_controls(page: Markup) -> bool:
    return any(
        each.matches(_CONTROLS) and not each.closest("noscript") for each in page.tagged(*_CONTROL_TAGS)
    )


@content_inspector
def _too_few_words(page: Markup) -> str:
    main = page.main.root
    is_index = len(main.find_all("a", limit=_LINKS_OF_AN_INDEX)) == _LINKS_OF_AN_INDEX
    if is_index or main.select_one(_OTHER_CONTENT):
        return ""
    count = len(words_of(page.main_text))
    return counted(count, "word") if count < _FEWEST_WORDS else ""


@check(
    Group.CONTENT,
    Severity.NOTICE,
    "Thin pages",
    reads=[_has_controls, _too_few_words],
    finds=f"main content of under {_FEWEST_WORDS} words, with no picture, player, form, table, code "
    "or list of links to make up for them",
    why="Visitors find next to nothing, and search engines leave such pages out.",
    fix="Write more, merge it into another page, or mark it `noindex`.",
)
def thin_content(site: Survey) -> Iterator[Fault]:
    for page, words in site.readings(_too_few_words).items():
        if page in site.indexed_pages and page not in site.readings(_has_controls):
            cause = f"the main content has under {_FEWEST_WORDS} words"
            yield Fault(site.url(page), f"the main content has {words}", cause=cause)


@check(
    Group.CONTENT,
    Severity.WARNING,
    "Unreadable documents",
    finds="with `-a files=documents`, a PDF or the like that is damaged, locked, or a scan without text",
    why="Search engines and screen readers get nothing from it, and visitors may not either.",
    fix="Upload it again, without a password and with its text.",
)
def unreadable_document(site: Survey) -> Iterator[Fault]:
    for url_id, answer in site.destinations.unusual.items():
        is_unread = answer.error and answer.error_code in _UNREAD and site.graph.page_ids[url_id]
        if is_unread and site.crawl.facts(url_id).content_type not in media.READABLE_TYPES:
            yield Fault(site.url(url_id), answer.error or "")
