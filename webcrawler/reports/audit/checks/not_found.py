"""The check for "not found" pages that answer as if they were there."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from webcrawler.reports.audit.markup import Fault, Inspection, Markup, quoted
from webcrawler.reports.audit.registry import Group, NotTested, Severity, check
from webcrawler.reports.audit.survey import Survey
from webcrawler.store.audit import checked_pages, checked_urls
from webcrawler.web import urls
from webcrawler.web.not_found import PROBE_PREFIX, echoed_words, is_probe, plain_words, says_not_found
from webcrawler.web.words import words_of

# A page that says "not found" at greater length is about that.
_MOST_WORDS = 60
# The share of words in common. Less is enough under the same heading, as the rest may be suggestions.
_ALIKE, _ALIKE_UNDER_ONE_HEADING = 0.85, 0.4
_SIGN_IN = re.compile(r"log[-_]?[io]n|sign[-_]?in|\b(?:o?auth|sso)\b", re.I)
_INDEX = re.compile(r"/(?:(?:.*/)?(?:index|default|home|start)(?:\.\w+)?/?|\w\w(?:[-_]\w\w)?/?)?", re.I)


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
    main = words_of(page.main_text)
    words = (frozenset(plain_words(text)) for text in (title, heading, b" ".join(main).decode()))
    return _Wording(page.url, next(words), next(words), next(words), len(main), asks_for_password)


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
    probes = _Probes(site)
    if not probes.ends and not site.folder:
        yield NotTested("pages that do not plainly say “not found”, which take a crawl with -a check=")
    headings = site.readings(_not_found_heading)
    missing = {
        page: f"says {quoted(headings[page])}"
        for page, wording in site.read_again(headings.keys() & site.readable, _wording)
        if wording.length <= _MOST_WORDS
    }
    missing |= dict.fromkeys(probes.lookalikes(), "is the page for a URL that cannot exist")
    for url_id in site.linked | site.listed:
        end = site.destinations.end(url_id)
        if end in missing:
            start = "answers" if end == url_id else f"redirects to {site.url(end)}, which answers"
            yield Fault(site.url(url_id), f"{start} 200, but {missing[end]}")
        elif end != url_id and probes.is_sent_away(site.url(url_id), end):
            yield Fault(site.url(url_id), f"redirects to {site.url(end)}, as a URL that cannot exist does")


class _Probes:
    """How the site answered for URLs that cannot exist."""

    def __init__(self, site: Survey) -> None:
        self._site = site
        #: By the probed folder's URL: where its probe ended.
        self.ends = {
            url.rpartition("/")[0] + "/": site.destinations.end(url_id)
            for url_id, url in checked_urls(site.crawl, PROBE_PREFIX)
            if is_probe(url)
        }
        # A probe may be sent on to a page in its own right, such as the home page or a search form.
        self._real_ends = {end for end in self.ends.values() if end in site.linked or end in site.starts}

    def is_sent_away(self, url: str, end: int) -> bool:
        """Whether `url` redirects to the same real page as the probe of a folder that it is in."""
        if (
            end not in self._real_ends
            or self._is_index(url)
            or _SIGN_IN.search(urls.target(self._site.url(end)))
        ):
            return False
        return any(url.startswith(folder) and its_end == end for folder, its_end in self.ends.items())

    def _is_index(self, url: str) -> bool:
        """Many sites show a folder's own page for whatever is missing in it."""
        address = url.partition("?")[0]
        return address.removesuffix("/") + "/" in self.ends or bool(_INDEX.fullmatch(urls.target(address)))

    def lookalikes(self) -> Iterator[int]:
        """The pages that read like what a probe was shown."""
        site, samples = self._site, self._samples()
        if not samples:
            return
        starts = sorted(map(site.destinations.end, site.starts), reverse=True)
        homes = {urls.origin(site.url(start)): start for start in starts if start in site.readable}.values()
        home_of = {urls.origin(wording.url): wording for _, wording in site.read_again(homes, _wording)}
        candidates = [
            url_id
            for url_id, page in site.pages.items()
            if any(
                _has_title_of(each, page.url, page.title or "")
                for each in samples.get(urls.origin(page.url), ())
            )
            and not self._is_index(page.url)
        ]
        for url_id, wording in site.read_again(candidates, _wording):
            origin = urls.origin(wording.url)
            if any(_is_like(sample, wording, home_of.get(origin)) for sample in samples[origin]):
                yield url_id

    def _samples(self) -> dict[str, list[_Wording]]:
        """By origin."""
        site, read = self._site, Inspection([_wording], ())
        ends = set(self.ends.values()) - self._real_ends
        checked = read(page for url_id, page in checked_pages(site.crawl) if url_id in ends)
        wordings = [values[0] for values in checked if values]
        wordings += [wording for _, wording in site.read_again(ends & site.readable, _wording)]
        samples = defaultdict(list)
        for wording in wordings:
            asks_to_sign_in = wording.asks_for_password or _SIGN_IN.search(urls.target(wording.url))
            if wording.words and not asks_to_sign_in:
                samples[urls.origin(wording.url)].append(wording)
        return dict(samples)


def _has_title_of(sample: _Wording, url: str, title: str) -> bool:
    differences = sample.title.symmetric_difference(plain_words(title))
    return differences <= echoed_words(url) | echoed_words(sample.url)


def _is_like(sample: _Wording, page: _Wording, home: _Wording | None) -> bool:
    echoes = echoed_words(page.url) | echoed_words(sample.url)
    if (page.heading ^ sample.heading) - echoes:
        return False
    # What the home page has too is the template, unless the home page is what the probe was shown.
    template = sample.words & home.words if home and sample.words - home.words - echoes else frozenset()
    ours, theirs = (words - echoes - template for words in (page.words, sample.words))
    has_own_heading = sample.heading - echoes and home and sample.heading != home.heading
    least = _ALIKE_UNDER_ONE_HEADING if has_own_heading else _ALIKE
    return bool(theirs) and len(ours & theirs) >= least * len(ours | theirs)
