"""The check for "not found" pages that answer as if they were there."""

from collections import defaultdict
from collections.abc import Iterator

from webcrawler.reports.audit.markup import Fault, Markup, quoted
from webcrawler.reports.audit.probes import Probes, short_plain_pages
from webcrawler.reports.audit.registry import Group, NotTested, Severity, check
from webcrawler.reports.audit.survey import Survey
from webcrawler.web.not_found import says_not_found
from webcrawler.web.words import words_of

_MOST_WORDS = 60


def _not_found_heading(page: Markup) -> str:
    return next(filter(says_not_found, (page.document.title or "", page.heading)), "")


def _is_a_notice(page: Markup) -> bool:
    """A page that says "not found" at greater length, or with code or a table, is about that."""
    has_more = page.main.root.select_one("pre, th")
    return not has_more and len(words_of(page.main_text)) <= _MOST_WORDS


@check(
    Group.LINKS,
    Severity.WARNING,
    "Soft 404s",
    reads=[_not_found_heading],
    finds="a link to a “not found” page that answers 200. See [soft 404s](#soft-404s)",
    why="The link is broken, and search engines and link checkers are told that it works.",
    fix="Correct the link, and make the server answer 404 for what is missing.",
    default=True,
    about_links=True,
)
def soft_404(site: Survey) -> Iterator[Fault | NotTested]:
    probes = Probes(site)
    if not site.folder and (reason := probes.why_in_vain()):
        yield NotTested(f"pages that do not plainly say “not found”, {reason}")
    missing = {page: f"says {quoted(words)}" for page, words in _saying_not_found(site)}
    missing |= dict.fromkeys(probes.lookalikes(), "is the page for a URL that cannot exist")
    canonicals = _named_as_canonical(site) if missing else {}
    for url_id in site.linked | site.listed | canonicals.keys():
        url, end = site.url(url_id), site.destinations.end(url_id)
        if end in missing:
            is_direct = len(site.destinations.way(url_id)) == 1
            start = "answers" if is_direct else f"redirects to {site.url(end)}, which answers"
            sources = None if url_id in site.linked else canonicals.get(url_id)
            remark = "; it is a canonical URL" if sources else ""
            yield Fault(url, f"{start} 200, but {missing[end]}{remark}", sources=sources)
        elif end != url_id and probes.is_sent_away(url, end):
            yield Fault(url, f"redirects to {site.url(end)}, as a URL that cannot exist does")


def _saying_not_found(site: Survey) -> Iterator[tuple[int, str]]:
    headings = site.readings(_not_found_heading)
    notices = site.read_again(headings.keys() & site.readable, _is_a_notice)
    yield from ((page, headings[page]) for page, is_a_notice in notices if is_a_notice)
    for page, text in short_plain_pages(site):
        if says_not_found(line := " ".join(text.split())) and not line.isdigit():
            yield page, line


def _named_as_canonical(site: Survey) -> dict[int, list[str]]:
    """By url id: the other pages that name it."""
    found = defaultdict(list)
    for page in site.pages.values():
        if (canonical := site.other_canonical(page)) and (url_id := site.url_ids.find(canonical)):
            found[url_id].append(page.url)
    return found
