"""What a site shows for URLs that cannot exist, and which of its pages read the same."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from webcrawler.reports.audit.markup import Inspection, Markup
from webcrawler.reports.audit.survey import Survey
from webcrawler.store.audit import checked_pages, checked_urls
from webcrawler.store.contents import stored_page
from webcrawler.web import media, urls
from webcrawler.web.directives import parse_refresh
from webcrawler.web.document import Document
from webcrawler.web.not_found import PROBE_PREFIX, echoed_words, is_probe, plain_words
from webcrawler.web.shells import is_shell
from webcrawler.web.sign_in import PASSWORD_FIELD, prompt
from webcrawler.web.sign_in_words import SIGN_IN
from webcrawler.web.static import is_static
from webcrawler.web.text import decode_plain
from webcrawler.web.words import words_of
from webcrawler.workers.rereading import document_of

# The share of words in common. Less is enough under the same heading, as the rest may be suggestions.
_ALIKE, _ALIKE_UNDER_ONE_HEADING = 0.85, 0.4
_LONGEST_PLAIN_NOTICE = 1000  # bytes
_SIGN_IN = re.compile(r"log[-_]?[io]n|sign[-_]?in|\b(?:o?auth|sso)\b", re.I)
_EMAIL_FIELD = "input[type=email i]"
_ASKS_TO_SIGN_IN = re.compile(rf"\b(?:{SIGN_IN})\b", re.I)
_INDEX = re.compile(r"/(?:(?:.*/)?(?:index|default|home|start)(?:\.\w+)?/?|\w\w(?:[-_]\w\w)?/?)?", re.I)
_NAMES_OF_A_FOLDER = ("", "index.html", "index.htm", "index.php")


class _Wording(NamedTuple):
    url: str
    title: frozenset[str]
    heading: frozenset[str]
    words: frozenset[str]
    asks_to_sign_in: bool


def _wording(page: Markup) -> _Wording:
    title, heading = page.document.title or "", page.heading
    is_wall = page.tree.select_one(PASSWORD_FIELD) or prompt(page.document) == "instead"
    asks_to_sign_in = bool(is_wall or _asks_for_an_address(page) or _SIGN_IN.search(urls.target(page.url)))
    texts = title, heading, b" ".join(words_of(page.main_text)).decode()
    words = (frozenset(plain_words(text)) for text in texts)
    return _Wording(page.url, next(words), next(words), next(words), asks_to_sign_in)


def _asks_for_an_address(page: Markup) -> bool:
    """To send a link that signs in. A newsletter's form has no word of signing in beside it."""
    return bool(page.tree.select_one(_EMAIL_FIELD) and _ASKS_TO_SIGN_IN.search(page.main.root.text))


def short_plain_pages(site: Survey) -> Iterator[tuple[int, str]]:
    """The text of each page that is empty, or is a few lines of plain text."""
    for url_id, page in site.summaries.items():
        is_short = page.size <= (_LONGEST_PLAIN_NOTICE if page.content_type == "text/plain" else 0)
        if is_short and (stored := stored_page(site.crawl.db, page.content_id)):
            yield url_id, decode_plain(stored.body, stored.content_type)


class Probes:
    def __init__(self, site: Survey) -> None:
        self._site = site
        #: By the probed folder's URL: where its probe ended.
        self._ends = {
            url.rpartition("/")[0] + "/": site.destinations.end(url_id)
            for url_id, url in checked_urls(site.crawl, PROBE_PREFIX)
            if is_probe(url)
        }
        ends = set(self._ends.values())
        self._bodies = {url_id: page for url_id, page in checked_pages(site.crawl) if url_id in ends}
        #: Those of the bodies that are HTML.
        self._documents = {end: shown for end, page in self._bodies.items() if (shown := document_of(page))}
        for folder, end in self._ends.items():
            if end in self._documents and (target := self._refresh_target(self._documents[end])):
                self._ends[folder] = site.destinations.end(target)
        #: What scripts would have built, and no browser did.
        self._shells = {end for end, document in self._documents.items() if is_shell(document.tree)}
        # A probe may be sent on to a page in its own right, such as the home page or a search form.
        self._real_ends = {end for end in self._ends.values() if end in site.linked or end in site.starts}

    def _refresh_target(self, document: Document) -> int | None:
        for refresh in filter(None, map(parse_refresh, document.refreshes)):
            if url := self._site.identity(document.resolve(refresh.href)):
                return self._site.url_ids.find(url)
        return None

    def why_in_vain(self) -> str | None:
        """Why they do not show how the site answers for what is missing, if they do not."""
        if not self._ends:
            return "which take a crawl with -a check="
        site = self._site
        tops = {urls.origin(folder): end for folder, end in sorted(self._ends.items(), reverse=True)}
        for end in tops.values():
            status, error, _, _ = site.destinations.answer(end)
            if end in self._shells:
                return "since a URL that cannot exist is a page that scripts build"
            is_elsewhere = site.url(end) not in site.destinations.own_site
            if not (status in (404, 410) or self._is_read(end) or is_elsewhere):
                outcome = f"answered {status}" if status and not error else "failed"
                return f"since a URL that cannot exist {outcome}, and showed no page to compare them to"
        return None

    def _is_read(self, end: int) -> bool:
        return end in self._bodies or end in self._site.summaries

    def is_sent_away(self, url: str, end: int) -> bool:
        """Whether `url` redirects to the same real page as the probe of a folder that it is in."""
        if (
            end not in self._real_ends
            or self._is_index(url)
            or _SIGN_IN.search(urls.target(self._site.url(end)))
        ):
            return False
        return any(url.startswith(folder) and its_end == end for folder, its_end in self._ends.items())

    def _is_index(self, url: str) -> bool:
        """Many sites show a folder's own page for whatever is missing in it."""
        address = url.partition("?")[0]
        return address.removesuffix("/") + "/" in self._ends or bool(_INDEX.fullmatch(urls.target(address)))

    def lookalikes(self) -> Iterator[int]:
        """The pages that read like what a probe was shown."""
        yield from self._plain_lookalikes()
        yield from self._pages_in_place_of_files()
        site, samples = self._site, self._samples()
        if not samples:
            return
        candidates = [
            url_id
            for url_id, page in site.pages.items()
            if any(
                _has_title_of(each, page.url, page.title or "")
                for each in samples.get(urls.origin(page.url), ())
            )
        ]
        for url_id, wording in site.read_again(candidates, _wording):
            origin, is_index = urls.origin(wording.url), self._is_index(wording.url)
            if any(
                _is_like(sample, wording, self._homes.get(origin)) and (is_no_index or not is_index)
                for sample, is_no_index in samples[origin].items()
            ):
                yield url_id

    def _plain_lookalikes(self) -> Iterator[int]:
        plain = [
            (folder, set(plain_words(decode_plain(page.body, page.content_type))) - echoed_words(page.url))
            for folder, end in self._ends.items()
            if (page := self._bodies.get(end)) and not (page.body and end in self._documents)
        ]
        for url_id, text in short_plain_pages(self._site) if plain else ():
            url = self._site.url(url_id)
            words, echoes = set(plain_words(text)), echoed_words(url)
            for folder, shown in plain:
                # Text without words, such as a number, is not like an empty answer.
                if url.startswith(folder) and words - echoes == shown - echoes and (shown or not text):
                    yield url_id

    def _pages_in_place_of_files(self) -> Iterator[int]:
        """An asset's body was not read. But a picture or script that comes as HTML is none."""
        site = self._site
        folders = tuple(folder for folder, end in self._ends.items() if self._is_read(end))
        for end in set(map(site.destinations.end, site.loaded)) if folders else ():
            is_html = media.parse_content_type(site.header(end, b"Content-Type"))[0] in media.HTML_TYPES
            if is_html and is_static(url := site.url(end)) and url.startswith(folders):
                yield end

    @cached_property
    def _homes(self) -> dict[str, _Wording]:
        """By origin."""
        site = self._site
        starts = sorted(map(site.destinations.end, site.starts), reverse=True)
        homes = {urls.origin(site.url(start)): start for start in starts if start in site.readable}.values()
        return {urls.origin(wording.url): wording for _, wording in site.read_again(homes, _wording)}

    def _samples(self) -> dict[str, dict[_Wording, bool]]:
        """By origin: what the probes were shown, and whether each is known to be no folder's page."""
        site, ends = self._site, set(self._ends.values()) - self._real_ends - self._shells
        checked = {end: page for end, page in self._bodies.items() if end in ends}
        read = zip(checked, Inspection([_wording], ())(checked.values()), strict=True)
        wordings = {end: values[0] for end, values in read if values}
        wordings |= site.read_again(ends & site.readable, _wording)
        samples: defaultdict[str, dict[_Wording, bool]] = defaultdict(dict)
        for folder, end in self._ends.items():
            if (wording := wordings.get(end)) and wording.words and not wording.asks_to_sign_in:
                its_sites = samples[urls.origin(wording.url)]
                its_sites[wording] = its_sites.get(wording) or self._differs_from_index(wording, folder)
        return dict(samples)

    def _differs_from_index(self, sample: _Wording, folder: str) -> bool:
        site = self._site
        named = filter(None, (site.url_ids.find(folder + name) for name in _NAMES_OF_A_FOLDER))
        pages = site.readable.intersection(map(site.destinations.end, named))
        indexes = [wording for _, wording in site.read_again(pages, _wording)]
        home = self._homes.get(urls.origin(folder))
        return bool(indexes) and not any(
            _is_like(sample, each, home) for each in filter(None, [*indexes, home])
        )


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
