"""Checks for pages of one site that say the same. A page that search engines would not list is no copy."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import count
from struct import Struct

from rensa import RMinHash  # type: ignore[import-untyped]
from turbohtml import Comment
from xxhash import xxh3_64_intdigest

from webcrawler.reports.audit.markup import Fault, Markup, content_inspector, late_inspector, quoted
from webcrawler.reports.audit.registry import Group, Severity, check
from webcrawler.reports.audit.survey import Survey
from webcrawler.store.audit import PageSummary
from webcrawler.web.content import main_content
from webcrawler.web.document import Document
from webcrawler.web.text import hidden_elements, visible_text
from webcrawler.web.words import words_of
from webcrawler.wording import one_and_others

_WHITE_SPACE = b" \t\n\f\r"
_FEWEST_WORDS, _WORDS_OF_A_HEADING = 30, 10
# Two texts are near duplicates where this share of their three-word phrases is common to both.
_LEAST_OVERLAP = 0.8
# MinHash. Pages are compared only where one band of their signatures is equal, and a band leads to only a
# few pages, so that the time stays linear however alike the pages are.
_HASHES, _BAND, _PAGES_OF_A_BAND = 128, 8, 3
_BANDS = Struct(f"{_BAND * array('I').itemsize}s" * (_HASHES // _BAND))


def _sharing(
    groups: Iterable[list[PageSummary]], value_of: Callable[[PageSummary], Hashable]
) -> list[list[PageSummary]]:
    """Within each group, the pages that share a value which is not empty."""
    found = defaultdict(list)
    for number, pages in enumerate(groups):
        for page in pages:
            if value := value_of(page):
                found[number, value].append(page)
    return [pages for pages in found.values() if len(pages) > 1]


def _copies(groups: Iterable[list[PageSummary]]) -> Iterator[tuple[PageSummary, str, str]]:
    """Each page of each group, with a few words for the others, and the group's first."""
    for first, *rest in groups:
        for page in first, *rest:
            other = rest[0] if page is first else first
            yield page, one_and_others(other.url, len(rest) - 1), first.url


@late_inspector
def _letters_hash(page: Markup) -> int:
    """Of the pictures and the visible text without its spaces, or 0 without text."""
    if (root := page.tree.find("body")) is None:
        return 0
    pictures = page.document.pictures()
    # What is hidden is only set aside, since other checks read it.
    hidden = [(element, Comment("")) for element in hidden_elements(root) if len(element)]
    for element, stand_in in hidden:
        element.replace_with(stand_in)
    text = root.text
    for element, stand_in in hidden:
        stand_in.replace_with(element)
    if not text or text.isspace():
        return 0
    letters = text.replace("\xa0", " ").encode().translate(None, _WHITE_SPACE)
    return xxh3_64_intdigest(b"\n".join([letters, *map(str.encode, pictures)]))


def _words_hash(page: Markup) -> int:
    """Of the visible text, word by word. This takes longer, and takes the tree apart."""
    return xxh3_64_intdigest(" ".join(visible_text(page.tree).split()).encode())


def _with_one_text(site: Survey, groups: Iterable[list[PageSummary]]) -> list[list[PageSummary]]:
    """Within each group, the pages that have the same visible text and pictures."""
    letters = site.readings(_letters_hash)
    alike = _sharing(groups, lambda page: letters.get(page.url_id))
    # The same letters may still make other words or numbers, unless the files are the same too.
    doubtful = [page.url_id for pages in alike if len({page.digest for page in pages}) > 1 for page in pages]
    words = dict(site.read_again(doubtful, _words_hash))
    return _sharing(alike, lambda page: words.get(page.url_id, True))


@check(
    Group.CONTENT,
    Severity.NOTICE,
    "Duplicate content",
    reads=[_letters_hash],
    finds="each page with the same visible text and images as another",
    why="Search engines choose one copy, and links are spread over all.",
    fix="Name one copy as canonical, or redirect to it.",
    default=True,
)
def duplicate_content(site: Survey) -> Iterator[Fault]:
    for page, others, first in _copies(_with_one_text(site, site.indexed_by_site)):
        yield Fault(page.url, f"the same text as {others}", cause=f"the same text as {first}")


@check(
    Group.CONTENT,
    Severity.NOTICE,
    "Duplicate titles",
    finds="each page with the same title as another",
    why="Tabs, bookmarks and search results show these pages alike.",
    fix="Say in each title what its page is about.",
    default=True,
)
def duplicate_title(site: Survey) -> Iterator[Fault]:
    for page, others, _ in _copies(_sharing(site.indexed_by_site, lambda page: page.title)):
        title = quoted(page.title or "")
        yield Fault(page.url, f"{title}, as on {others}", "title", f"the same title, {title}")


@check(
    Group.CONTENT,
    Severity.NOTICE,
    "Duplicate descriptions",
    finds="each page with the same description as another",
    why="Search results show these pages alike, or make up another text.",
    fix="Describe each page in its own words.",
)
def duplicate_description(site: Survey) -> Iterator[Fault]:
    for page, others, _ in _copies(_sharing(site.indexed_by_site, lambda page: page.description)):
        text = quoted(page.description or "")
        yield Fault(page.url, f"{text}, as on {others}", "meta[name=description i]", f"the same text, {text}")


@content_inspector
def _signature(page: Markup) -> bytes:
    words = words_of(page.main_text)
    if len(words) <= _WORDS_OF_A_HEADING and page.main.is_marked and page.main.had_template:
        # Where most of a site's pages have one text, that text passes for the template.
        words = words_of(main_content(Document(page.url, *page.document.source)).text())
    if len(words) < _FEWEST_WORDS:
        return b""
    minhash = RMinHash(_HASHES, 0)
    minhash.update(map(b" ".join, zip(words, words[1:], words[2:], strict=False)))
    return array("I", minhash.digest()).tobytes()


@check(
    Group.CONTENT,
    Severity.NOTICE,
    "Near duplicates",
    reads=[_letters_hash, _signature],
    finds=f"each page whose main content, of {_FEWEST_WORDS} words or more, shares about "
    f"{_LEAST_OVERLAP:.0%} of its three-word phrases with another's, without being a `duplicate_content`",
    why="Search engines list only one of them.",
    fix="Merge the pages, name one as canonical, or give each its own text.",
)
def near_duplicate(site: Survey) -> Iterator[Fault]:
    signatures = site.readings(_signature)
    clusters = [
        each for pages in site.indexed_by_site for each in _clusters(pages, signatures) if len(each) > 1
    ]
    exact = {(pages[0].url_id, len(pages)) for pages in _with_one_text(site, clusters)}
    for page, others, first in _copies(each for each in clusters if (each[0].url_id, len(each)) not in exact):
        yield Fault(page.url, f"nearly the same text as {others}", cause=f"nearly the same text as {first}")


def _clusters(pages: list[PageSummary], signatures: dict[int, bytes]) -> Iterable[list[PageSummary]]:
    """Each page joins the first earlier page that it is like, or else starts a cluster."""
    clusters: dict[int, list[PageSummary]] = {}
    firsts_by_band: dict[int, tuple[int, ...]] = {}
    for page in pages:
        if not (signature := signatures.get(url_id := page.url_id)):
            continue
        bands = list(map(xxh3_64_intdigest, _BANDS.unpack(signature), count()))
        shared = {band: firsts_by_band[band] for band in firsts_by_band.keys() & bands}
        candidates = sorted(set().union(*shared.values()))
        if first := next((each for each in candidates if _are_alike(signature, signatures[each])), None):
            clusters[first].append(page)
            continue
        clusters[url_id] = [page]
        firsts_by_band |= dict.fromkeys(bands, (url_id,))
        firsts_by_band |= {band: (url_id, *firsts)[:_PAGES_OF_A_BAND] for band, firsts in shared.items()}
    return clusters.values()


def _are_alike(one: bytes, other: bytes) -> bool:
    differences = (int.from_bytes(one) ^ int.from_bytes(other)).to_bytes(len(one))  # 0 where equal
    return array("I", differences).count(0) >= _LEAST_OVERLAP * _HASHES
