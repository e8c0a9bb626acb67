"""Checks of how search engines find a site's pages: by links, and by the sitemap."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from webcrawler.reports.audit.markup import Fault
from webcrawler.reports.audit.registry import Group, NotTested, Severity, check
from webcrawler.reports.audit.survey import Survey
from webcrawler.reports.ranks import Ranks
from webcrawler.store.records import Reason
from webcrawler.web import urls
from webcrawler.web.scope import site_of
from webcrawler.wording import counted

_UNREAD_PAGES = (Reason.ROBOTS, Reason.NOFOLLOW, Reason.DENIED)
_MOST_CLICKS = 4
_ESCAPE = re.compile("%[0-9A-Fa-f]{2}")
_NOT_WHOLE = NotTested("the crawl is not the whole site")


def _lacks_sitemaps(site: Survey) -> NotTested | None:
    if site.folder and not site.crawl.options["sitemaps"]:
        has_one = site.folder.file_of(f"{site.folder.base_url}sitemap.xml")
        return NotTested("without --base-url, the sitemap's URLs lead to no file") if has_one else None
    if not site.crawl.options["sitemaps"]:
        return NotTested("the crawl did not read the sitemaps")
    return NotTested("a sitemap could not be read") if site.crawl.progress.sitemap_failed else None


@check(
    Group.INDEXING,
    Severity.NOTICE,
    "Orphan pages",
    finds="a page in the sitemap that no other page links to. `detail` counts the unread pages "
    "that could hide a link",
    why="Visitors cannot reach it, and search engines think little of it.",
    fix="Link to the page, or take it out of the sitemap.",
    default=True,
)
def orphan(site: Survey) -> Iterator[Fault | NotTested]:
    if reason := _lacks_sitemaps(site) if site.crawl.fin else _NOT_WHOLE:
        yield reason
    if not (site.crawl.fin and site.listed):
        return
    end = site.destinations.end
    # A page may link to itself by another name.
    other_names = site.linking_pages(site.linked.intersection(site.destinations.unusual))
    to_itself = {url_id for url_id, pages in other_names.items() if pages == [end(url_id)]}
    reached = set(map(end, site.linked - to_itself | site.starts))
    canonicals = [page.canonical for url_id, page in site.summaries.items() if url_id in reached]
    reached.update(map(end, filter(None, map(site.url_ids.find, filter(None, canonicals)))))
    detail = f"the sitemap lists it, and no page links to it{_doubts(site)}"
    is_reached = _in_any_spelling(site, reached)
    for url_id in site.listed:
        if not is_reached(end(url_id)) and site.destinations.works(end(url_id)):
            yield Fault(site.url(url_id), detail)


def _in_any_spelling(site: Survey, url_ids: set[int]) -> Callable[[int], bool]:
    """Tells whether a URL is among these. `%c3` and `%C3` are the same (RFC 3986, 6.2.2.1)."""

    def spelling(url_id: int) -> str:
        return _ESCAPE.sub(lambda escape: escape[0].upper(), site.url(url_id))

    spellings = cache(lambda: set(map(spelling, url_ids)))
    return lambda url_id: url_id in url_ids or ("%" in site.url(url_id) and spelling(url_id) in spellings())


def _doubts(site: Survey) -> str:
    """The pages whose links were never seen."""
    failed = sum(
        answer.status not in (404, 410) and not site.destinations.works(url_id)
        for url_id, answer in site.destinations.unusual.items()
        if site.graph.page_ids[url_id] and not answer.redirect_id
    )
    skipped = sum(count for reason, count in site.crawl.skip_counts() if reason in _UNREAD_PAGES)
    counts = {"failed page": failed, "unrendered page": len(site.unrendered), "skipped page": skipped}
    doubts = " or ".join(counted(count, noun) for noun, count in counts.items() if count)
    return f"; {doubts} could hide a link" if doubts else ""


@check(
    Group.INDEXING,
    Severity.NOTICE,
    "Deep pages",
    finds=f"a page more than {_MOST_CLICKS} clicks from the start",
    why="Few visitors get there, and search engines come by seldom.",
    fix="Link to it from a page nearer the start.",
)
def deep_page(site: Survey) -> Iterator[Fault | NotTested]:
    if not site.crawl.fin:  # a page that was left out may hold a shorter way
        yield _NOT_WHOLE
        return
    if site.graph.most_steps <= _MOST_CLICKS:  # which counts redirects too
        return
    depths = Ranks(site.graph).depths
    for url_id, page in site.indexed_pages.items():
        if (depth := depths[site.graph.page_ids[url_id]] or 0) > _MOST_CLICKS:
            cause = f"more than {_MOST_CLICKS} clicks from the start"
            yield Fault(page.url, f"{depth} clicks from the start", cause=cause)


@check(
    Group.INDEXING,
    Severity.WARNING,
    "Bad sitemap entries",
    finds="a listed URL that is broken, redirects, is `noindex`, has another canonical URL, "
    "or that robots.txt forbids",
    why="Search engines trust a sitemap less for each entry that they cannot list.",
    fix="List only the final addresses of pages that should be found.",
)
def bad_sitemap_entry(site: Survey) -> Iterator[Fault | NotTested]:
    if reason := _lacks_sitemaps(site):
        yield reason
    for url_id in site.listed:
        if site.skip_reasons.get(url_id) == Reason.ROBOTS:
            yield Fault(site.url(url_id), "the sitemap lists it, but robots.txt forbids it")
        elif flaw := site.why_not_indexed(url_id):
            detail, cause = flaw
            yield Fault(
                site.url(url_id), f"the sitemap lists it, but it {detail}", cause=f"its entry {cause}"
            )


@check(
    Group.INDEXING,
    Severity.NOTICE,
    "Pages not in the sitemap",
    finds="a page that search engines may list, and that its site's sitemap lacks. "
    "A URL with a query is exempt, and so is a site without a sitemap",
    why="Search engines hear of the page, and of its changes, later.",
    fix="Add it to the sitemap, or mark it `noindex`.",
)
def not_in_sitemap(site: Survey) -> Iterator[Fault | NotTested]:
    if reason := _lacks_sitemaps(site):
        yield reason
        return
    listed = set(map(site.destinations.end, site.listed))
    with_sitemap = {site_of(urls.origin(site.url(url_id))) for url_id in site.listed}
    is_listed = _in_any_spelling(site, listed)
    for url_id, page in site.indexed_pages.items() if listed else ():
        if is_listed(url_id) or "?" in page.url or site_of(urls.origin(page.url)) not in with_sitemap:
            continue
        folder, _, name = page.url.rpartition("/")
        is_listed_as_folder = name.startswith("index.") and site.url_ids.find(f"{folder}/") in listed
        if not (is_listed_as_folder or name == "404.html"):
            yield Fault(page.url, "the sitemap does not list it")
