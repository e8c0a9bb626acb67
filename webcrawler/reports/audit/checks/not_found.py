"""The check for "not found" pages that answer as if they were there."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from webcrawler.reports.audit.markup import Fault, Markup, MarkupReader, quoted
from webcrawler.reports.audit.registry import Group, NotTested, Severity, check
from webcrawler.reports.audit.survey import Survey
from webcrawler.store.audit import checked_pages, checked_urls
from webcrawler.store.contents import stored_page
from webcrawler.web import urls
from webcrawler.web.not_found import PROBE_PREFIX, echoed_words, plain_words, says_not_found

# A page that says "not found" at greater length is about that.
_MOST_WORDS = 60
# The share of words in common. Less is enough under the same heading, as the rest may be suggestions.
_ALIKE, _ALIKE_UNDER_ONE_HEADING = 0.85, 0.4
_HOME_PATH = re.compile(r"/(?:(?:.*/)?(?:index|default|home|start)(?:\.\w+)?/?|\w\w(?:[-_]\w\w)?/?)?", re.I)


class _Wording(NamedTuple):
    url: str
    title: frozenset[str]
    heading: frozenset[str]
    words: frozenset[str]
    length: int
    asks_for_password: bool


def _wording(page: Markup) -> _Wording:
    title, heading = page.document.title or "", _heading(page)
    asks_for_password = page.tree.select_one("input[type=password i]") is not None
    words = (frozenset(plain_words(text)) for text in (title, heading, " ".join(page.main_words)))
    return _Wording(page.url, next(words), next(words), next(words), len(page.main_words), asks_for_password)


def _heading(page: Markup) -> str:
    return " ".join(heading.text.split()) if (heading := page.tree.find("h1")) else ""


def _not_found_heading(page: Markup) -> str:
    return next(filter(says_not_found, (page.document.title or "", _heading(page))), "")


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
    probes = [url_id for url_id, _ in checked_urls(site.crawl, f"/{PROBE_PREFIX}")]
    if not probes and not site.folder:
        yield NotTested("pages that do not plainly say “not found”, which take a crawl with -a check=")
    headings = site.readings(_not_found_heading)
    missing = {
        page: f"says {quoted(headings[page])}"
        for page, wording in site.read_again(headings.keys() & site.readable, _wording)
        if wording.length <= _MOST_WORDS
    }
    homes = {site.destinations.end(url_id) for url_id in site.starts if _is_home(site, url_id)}
    ends = {site.destinations.end(probe) for probe in probes}
    missing |= dict.fromkeys(
        _like_missing_pages(site, ends, homes), "is the page for a URL that cannot exist"
    )
    for url_id in site.linked | site.listed:
        way = site.destinations.way(url_id) if url_id in site.destinations.unusual else [url_id]
        if (end := way[-1]) in missing:
            start = f"redirects to {site.url(end)}, which answers" if len(way) > 1 else "answers"
            yield Fault(site.url(url_id), f"{start} 200, but {missing[end]}")
        elif len(way) > 1 and end in ends and end in homes and not _is_home(site, url_id):
            yield Fault(site.url(url_id), "redirects to the home page, as a URL that cannot exist does")


def _is_home(site: Survey, url_id: int) -> bool:
    path = urls.target(site.url(url_id)).partition("?")[0]
    return bool(_HOME_PATH.fullmatch(path)) or path.rstrip("/") == site.crawl.options["within"].rstrip("/")


def _like_missing_pages(site: Survey, ends: set[int], homes: set[int]) -> Iterator[int]:
    """The pages that read like those at `ends`, where the probes ended."""
    read = MarkupReader([_wording], ())
    answers = [page for url_id, page in checked_pages(site.crawl) if url_id in ends]
    answers += filter(
        None, (stored_page(site.crawl.db, site.summaries[end].content_id) for end in ends & site.readable)
    )
    samples = [values[0] for values in map(read, answers) if values]
    if not (samples := [each for each in samples if each.words and not each.asks_for_password]):
        return
    home_headings = {wording.heading for _, wording in site.read_again(homes & site.readable, _wording)}
    by_origin = defaultdict(list)
    for sample in samples:
        by_origin[urls.origin(sample.url)].append(sample)
    candidates = [
        url_id
        for url_id, page in site.pages.items()
        if url_id not in homes
        and any(_has_title_of(each, page.url, page.title or "") for each in by_origin[urls.origin(page.url)])
        and not _is_home(site, url_id)
    ]
    for url_id, wording in site.read_again(candidates, _wording):
        if any(_is_like(each, wording, home_headings) for each in by_origin[urls.origin(wording.url)]):
            yield url_id


def _has_title_of(sample: _Wording, url: str, title: str) -> bool:
    return sample.title.symmetric_difference(plain_words(title)) <= echoed_words(url) | echoed_words(
        sample.url
    )


def _is_like(sample: _Wording, page: _Wording, home_headings: set[frozenset[str]]) -> bool:
    echoes = echoed_words(page.url) | echoed_words(sample.url)
    if page.title - echoes != sample.title - echoes or page.heading - echoes != sample.heading - echoes:
        return False
    shared, either = (page.words & sample.words) - echoes, (page.words | sample.words) - echoes
    has_own_heading = sample.heading - echoes and sample.heading not in home_headings
    return bool(shared) and len(shared) >= len(either) * (
        _ALIKE_UNDER_ONE_HEADING if has_own_heading else _ALIKE
    )
