"""The check that a link's fragment names a place in its page."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain, filterfalse
from typing import cast
from urllib.parse import unquote

import orjson

from webcrawler.reports.audit.markup import Fault, Markup, quoted
from webcrawler.reports.audit.registry import Group, NotTested, Severity, check
from webcrawler.reports.audit.survey import Survey
from webcrawler.store import bodies
from webcrawler.store.audit import checked_pages, redirect_answer, unread_checked_pages
from webcrawler.store.contents import StoredPage, stored_page
from webcrawler.web.anchors import anchor_names, is_control, missing_anchor, names_an_anchor
from webcrawler.web.directives import parse_refresh
from webcrawler.web.shells import is_shell
from webcrawler.wording import counted
from webcrawler.workers.rereading import document_of

# By the identity of the page that they point into. They are joined, since many pages have the same ones.
Fragments = dict[str, str]

_WORTH_PACKING = 2000  # bytes
_SEPARATOR = "\0"  # which the HTML parser lets into no attribute
_SOURCE_LINES = re.compile(r"L\d+(?:C\d+)?(?:-L?\d+(?:C\d+)?)?")


def _anchors_and_fragments(page: Markup) -> tuple[str, bytes]:
    """The page's own anchors, and its links' fragments but for those that work within it.

    Both are packed, since they are kept for every page of the site.
    """
    anchors = anchor_names(page.document)
    by_address: defaultdict[str, list[str]] = defaultdict(list)
    for href in {href: None for href in page.hrefs if "#" in href}:
        address, _, fragment = href.partition("#")
        by_address[address].append(fragment)
    # A space at the end is part of an address only if something follows it.
    addresses = [f"{address}#" if "" < address[-1:] <= " " else address for address in by_address]
    links, _ = page.resolver.resolve_apart(page.document, addresses)
    found: defaultdict[str, list[str]] = defaultdict(list)
    for link, fragments in zip(links, by_address.values(), strict=True):
        if link:
            found[link.identity] += fragments
    if own := _leading_nowhere(page, found.pop(page.url.partition("#")[0], []), set(anchors)):
        found[page.url] = own
    text = orjson.dumps({identity: _SEPARATOR.join(each) for identity, each in found.items()})
    return _SEPARATOR.join(anchors), bodies.pack(text) if len(text) > _WORTH_PACKING else text


def _leading_nowhere(page: Markup, fragments: list[str], anchors: set[str]) -> list[str]:
    """Those of a page's links into itself that find no anchor, and are no script's buttons."""
    has_anchor = anchors.__contains__
    if not (missing := {each for each in set(fragments) - anchors if missing_anchor(each, has_anchor)}):
        return []
    asking = ((link, href.partition("#")[2]) for link, href in page.document.links())
    return [fragment for link, fragment in asking if fragment in missing and not is_control(link)]


@check(
    Group.LINKS,
    Severity.ERROR,
    "Broken anchors",
    reads=[_anchors_and_fragments],
    finds="the HTML page at the end of the link has no such `id` or `<a name>`. The `url` has the fragment. "
    "Where a redirect names an anchor, that one counts",
    why="The page opens, but not at the place named.",
    fix="Correct the fragment, or give the place its `id` back.",
    default=True,
    about_links=True,
)
def broken_anchor(site: Survey) -> Iterator[Fault | NotTested]:
    wanted: defaultdict[str, set[str]] = defaultdict(set)
    for page in site.readings(_anchors_and_fragments):
        for identity, fragments in _fragments(site, page).items():
            wanted[identity].add(fragments)
    asked = {url_id: _apart(*each) for url, each in wanted.items() if (url_id := site.url_ids.find(url))}
    imposed = dict(_anchors_of_redirects(site))
    asked |= {url_id: {fragment} for url_id, fragment in imposed.items()}
    missing = dict(_missing_anchors(site, asked))
    if unread := _count_unread(site, asked):
        yield NotTested(f"the anchors of {counted(unread, 'page')} that a link check did not read")
    for target, pages in site.linking_pages(missing).items():
        url, end = site.url(target), site.destinations.way(target)
        place = "the page" if len(end) == 1 else f"redirects to {site.url(end[-1])}, which"
        if target in imposed:
            yield from (Fault(url, _lacks(place, name)) for name in missing[target].values())
            continue
        sources: defaultdict[str, dict[int, None]] = defaultdict(dict)
        for page in sorted([target, *pages], key=site.graph.page_ids.__getitem__):
            if (joined := _fragments(site, page).get(url)) is not None:
                for fragment in missing[target].keys() & _apart(joined):
                    sources[missing[target][fragment]][page] = None
        for name, linking in sources.items():
            # A template's link, such as "skip to content", fails on each page under that page's own URL.
            cause = _lacks("a link into the page itself", name, "finds") if [*linking] == [target] else ""
            address = f"{url.partition('#')[0]}#{name}"
            at = f"a[href$={orjson.dumps(f'#{name}').decode()}]" if cause else ""  # quoted as CSS is
            yield Fault(address, _lacks(place, name), at, cause, list(map(site.url, linking)))


def _lacks(subject: str, name: str, verb: str = "has") -> str:
    return f"{subject} {verb} no anchor {quoted(unquote(name))}"


def _apart(*joined: str) -> set[str]:
    return set(_SEPARATOR.join(joined).split(_SEPARATOR))


def _fragments(site: Survey, page: int) -> Fragments:
    _, data = site.readings(_anchors_and_fragments).get(page, ("", b"{}"))
    return cast("Fragments", orjson.loads(data if data.startswith(b"{") else bodies.unpack(data)))


def _missing_anchors(site: Survey, asked: dict[int, set[str]]) -> Iterator[tuple[int, dict[str, str]]]:
    """For each target that lacks any: the anchors that are asked for in vain, by fragment as written."""
    by_end = defaultdict(list)
    for target in asked:
        by_end[site.destinations.end(target)].append(target)
    readings = site.readings(_anchors_and_fragments)
    own = ((end, _apart(readings[end][0]).__contains__) for end in by_end if end in site.readable)
    others = ((end, _foreign_anchors(page)) for end, page in checked_pages(site.crawl) if end in by_end)
    for end, has_anchor in chain(own, others):
        for target in by_end[end]:
            names = {
                each: missing_anchor(each, has_anchor) for each in filterfalse(has_anchor, asked[target])
            }
            if missing := {fragment: name for fragment, name in names.items() if name}:
                yield target, missing


def _count_unread(site: Survey, asked: dict[int, set[str]]) -> int:
    ends = {
        end
        for target, fragments in asked.items()
        if not site.graph.page_ids[end := site.destinations.end(target)]
        and site.destinations.works(end)
        and any(map(names_an_anchor, fragments))
    }
    return len(ends.intersection(unread_checked_pages(site.crawl))) if ends else 0


def _foreign_anchors(page: StoredPage) -> Callable[[str], bool]:
    """No browser ran the scripts of a page that was only checked, so it has the benefit of the doubt."""
    if not (document := document_of(page)) or is_shell(document.tree):
        return lambda _: True
    # Code hosts prefix the ids in what their users write, and their scripts scroll to those and to lines.
    anchors = {name.removeprefix("user-content-") for name in anchor_names(document)}
    anchors.update(anchor_names(document))
    if not (scripts := list(document.tree.iter_elements(("script",)))):
        return anchors.__contains__
    code = "".join(script.text for script in scripts)
    return lambda name: name in anchors or name in code or bool(_SOURCE_LINES.fullmatch(name))


def _anchors_of_redirects(site: Survey) -> Iterator[tuple[int, str]]:
    """Each linked redirect that names an anchor. A browser uses the last one named, and not the link's."""
    for url_id in site.linked.intersection(site.destinations.unusual):
        steps = reversed(site.destinations.way(url_id)[:-1])
        if target := next((href for step in steps if "#" in (href := _redirect_href(site, step))), None):
            yield url_id, target.partition("#")[2]


def _redirect_href(site: Survey, url_id: int) -> str:
    headers, content_id = redirect_answer(site.crawl, url_id)
    if site.destinations.answer(url_id).status != 200:
        return next(filter(None, headers.get("location", ())), "")
    page = stored_page(site.crawl.db, content_id) if content_id else None
    document = document_of(page) if page else None
    refreshes = map(parse_refresh, [*headers.get("refresh", ()), *(document.refreshes if document else ())])
    return next((refresh.href for refresh in refreshes if refresh), "")
