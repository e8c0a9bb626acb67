"""Which of a crawl's pages Markdown, search and diff are about, and which they leave out."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from webcrawler.store.bodies import digest
from webcrawler.store.readable import ReadablePage
from webcrawler.web import urls
from webcrawler.wording import counted

_FEWEST_WITH_ONE_CANONICAL = 5


@dataclass(frozen=True)
class PageFilter:
    """What `--match`, `--ignore` and `--all-pages` ask for."""

    match: Sequence[re.Pattern[str]] = ()
    ignore: Sequence[re.Pattern[str]] = ()
    all_pages: bool = False

    def allows(self, url: str) -> bool:
        """A pattern may spell a URL as it is stored, or with its letters unescaped."""
        if not self.match and not self.ignore:
            return True
        from urllib.parse import unquote

        spellings = {url, unquote(url)}
        is_matched = not self.match or any(each.search(text) for each in self.match for text in spellings)
        return is_matched and not any(each.search(text) for each in self.ignore for text in spellings)


DEFAULT_PAGES = PageFilter()


class Flaw(StrEnum):
    """Why a page is left out. Each value is what to call such a page."""

    NOINDEX = "noindex page"
    ERROR = "error page"
    DUPLICATE = "duplicate"


class LeftOut(Counter[Flaw]):
    def sentence(self) -> str:
        """Empty where nothing is left out."""
        if not (counts := [counted(self[flaw], flaw) for flaw in Flaw if self[flaw]]):
            return ""
        listing = " and ".join(filter(None, [", ".join(counts[:-1]), counts[-1]]))
        return f"Left out {listing}; --all-pages brings {'it' if self.total() == 1 else 'them'} back."


class Selection:
    """`pages` are those that stay, in the order given. Some prove to be duplicates once they are read."""

    def __init__(self, readable: Sequence[ReadablePage], wanted: PageFilter = DEFAULT_PAGES) -> None:
        #: By URL: why a page is left out, and the page that a duplicate repeats.
        self.flaws: dict[str, Flaw] = {}
        self.originals: dict[str, str] = {}
        self._keeps_all = wanted.all_pages
        self._first_with: dict[bytes, str] = {}
        allowed = [page for page in readable if wanted.allows(page.url)]
        if not wanted.all_pages:
            unlisted = noindex_urls(readable)
            self.flaws |= {page.url: Flaw.NOINDEX for page in allowed if page.url in unlisted}
            self.flaws |= {page.url: Flaw.ERROR for page in allowed if page.is_error}
            self._find_duplicates([page for page in allowed if page.url not in self.flaws])
        kept = [page for page in allowed if page.url not in self.flaws]
        # Of two pages with one text the first stays, and that should be the one without a query.
        plain = {page.url for page in kept if "?" not in page.url}
        self.pages = sorted(kept, key=lambda page: "?" in page.url and page.url.partition("?")[0] in plain)

    def _find_duplicates(self, pages: list[ReadablePage]) -> None:
        by_url = {page.url: page for page in pages}
        named = Counter(page.canonical for page in pages)
        for page in pages:
            original = by_url.get(page.canonical or "")
            if original and original is not page and original.canonical in (None, original.url):
                is_for_most = named[original.url] >= max(_FEWEST_WITH_ONE_CANONICAL, len(pages) / 2)
                is_home = urls.target(original.url) == "/"
                is_same_path = page.url.partition("?")[0] == original.url.partition("?")[0]
                # Sites often name their home page as every page's canonical URL by mistake.
                if is_same_path or not (is_for_most or is_home):
                    self._add_duplicate(page.url, original.url)
        first_with: dict[tuple[bytes, str | None], str] = {}
        for page in sorted(pages, key=lambda page: (not named[page.url], len(page.url), page.url)):
            if page.url not in self.flaws:
                first = first_with.setdefault((page.digest, page.title), page.url)
                if first != page.url:
                    self._add_duplicate(page.url, first)

    def _add_duplicate(self, url: str, original: str) -> None:
        self.flaws[url], self.originals[url] = Flaw.DUPLICATE, original

    def is_duplicate(self, page: ReadablePage, content: bytes | None) -> bool:
        """Whether an earlier page had this title and `content_digest`. Ask once for each page, in order."""
        if self._keeps_all or content is None:
            return False
        original = self._first_with.setdefault(content + (page.title or "").encode(), page.url)
        if original != page.url:
            self._add_duplicate(page.url, original)
        return original != page.url

    @property
    def left_out(self) -> LeftOut:
        return LeftOut(self.flaws.values())


def content_digest(text: str) -> bytes | None:
    """None for a page with no content, which is no other's duplicate."""
    return digest(text.encode(errors="replace")) if text else None


def noindex_urls(pages: Iterable[ReadablePage]) -> set[str]:
    """The pages that say `noindex`, but not on a site where most do, such as a preview or an intranet.

    Nor are they those that the user asked for one by one.
    """
    sites: defaultdict[str, list[ReadablePage]] = defaultdict(list)
    for page in pages:
        if not page.is_error:
            sites[urls.origin(page.url)].append(page)
    marked = (site for site in sites.values() if any(page.noindex for page in site))
    public = (page for site in marked if not _is_mostly_noindex(site) for page in site)
    return {page.url for page in public if page.noindex and not page.is_asked_for}


def _is_mostly_noindex(site: list[ReadablePage]) -> bool:
    """A wiki has several forms and lists for each article, so only the plainest URLs have a say."""
    plainest = min(_intricacy(page.url) for page in site)
    votes = [page.noindex for page in site if _intricacy(page.url) == plainest]
    return 2 * sum(votes) > len(votes)


def _intricacy(url: str) -> int:
    """Its parameters, and one more for a namespace such as `Special:`."""
    target = urls.target(url)
    return target.count("?") + target.count("&") + (":" in target or "%3A" in target)
