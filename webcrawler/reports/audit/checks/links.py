"""Checks of where links end."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from urllib.parse import unquote

from turbohtml import Element

from webcrawler.reports.audit.markup import Fault, Markup, quoted
from webcrawler.reports.audit.registry import Group, NotTested, Severity, check, page_check
from webcrawler.reports.audit.survey import Survey
from webcrawler.store.audit import unread_checked_pages
from webcrawler.store.records import Reason
from webcrawler.web import urls
from webcrawler.web.document import link_label
from webcrawler.web.text import HIDDEN
from webcrawler.web.url_shapes import pattern
from webcrawler.wording import counted

_PERMANENT = (200, 301, 308)  # a refresh has 200
_NAMED = ":is([aria-label], [aria-labelledby], [alt], [title], [label]):not([aria-label=''], [alt=''])"


def _entries(site: Survey) -> Iterator[tuple[int, str]]:
    """Each URL without a plain answer that a visitor could start at, with a remark on where it is named.

    A failure is reported there, and not again at every redirect on the way.
    """
    for url_id in site.destinations.unusual:
        if url_id in site.listed:
            yield url_id, "; the sitemap lists it"
        elif url_id in site.linked:
            yield url_id, ""
        elif url_id in site.starts:
            yield url_id, "; it is a start URL"
        elif site.folder and site.folder.file_of(site.url(url_id)):
            yield url_id, ""


def _failures(site: Survey, *, certain: bool) -> Iterator[Fault]:
    for url_id, remark in _entries(site):
        if (failure := site.destinations.failure(url_id)) and failure.is_certain == certain:
            yield Fault(site.url(url_id), failure.detail + remark)


def _sound_redirects(site: Survey) -> Iterator[tuple[int, list[int], str]]:
    """How the user spelled a start URL is no fault of the site."""
    destinations = site.destinations
    for url_id, remark in _entries(site):
        is_named = url_id in site.linked or url_id in site.listed
        if is_named and not (destinations.loop(url_id) or destinations.failure(url_id)):
            yield url_id, destinations.way(url_id), remark


@check(
    Group.LINKS,
    Severity.ERROR,
    "Broken links",
    finds="on the site, any 4xx or 5xx but 429, or no answer; on another site, 404, 410, 500, "
    "an unknown host or a refused connection",
    why="Visitors meet an error, or a page without its picture, style or script.",
    fix="Correct or remove the link, or bring its page back.",
    default=True,
    about_links=True,
)
def broken_link(site: Survey) -> Iterator[Fault | NotTested]:
    yield from _failures(site, certain=True)
    # Such a page was tested, and so counts as no untested link, but what it links to is unknown.
    unread = (url_id for url_id in unread_checked_pages(site.crawl) if site.destinations.works(url_id))
    if count := sum(site.skip_reasons.get(url_id) == Reason.NOFOLLOW for url_id in unread):
        pages = f"{counted(count, 'page')} behind nofollow"
        yield NotTested(f"the links on {pages}, which -s ROBOTSTXT_OBEY=False would read")


@check(
    Group.LINKS,
    Severity.ERROR,
    "Redirect loops",
    finds=f"redirects that come back, or more than {urls.MOST_REDIRECTS} of them",
    why="A browser gives up, and shows an error.",
    fix="Remove one of the rules that send to each other.",
    default=True,
    about_links=True,
)
def redirect_loop(site: Survey) -> Iterator[Fault]:
    for url_id, remark in _entries(site):
        if loop := site.destinations.loop(url_id):
            yield Fault(site.url(url_id), loop + remark)


def _invalid_hrefs(page: Markup) -> list[str]:
    # Only an href that names a scheme or a host can be invalid.
    absolute = {href: None for href in page.hrefs if ":" in href or "//" in href or "\\" in href}
    links, _ = page.resolver.resolve_apart(page.document, list(absolute))  # which knows most already
    return [
        href for href, link in zip(absolute, links, strict=True) if not (link or page.document.resolve(href))
    ]


@check(
    Group.LINKS,
    Severity.WARNING,
    "Invalid links",
    reads=[_invalid_hrefs],
    finds="an href that a browser cannot parse. The `url` is the href as written",
    why="The link leads nowhere.",
    fix="Correct the address.",
    default=True,
    about_links=True,
)
def invalid_link(site: Survey) -> Iterator[Fault]:
    sources = defaultdict(list)
    readings = site.readings(_invalid_hrefs)
    for page in sorted(readings, key=site.graph.page_ids.__getitem__):
        for href in readings[page]:
            sources[href].append(site.url(page))
    return (Fault(href, "not a valid URL", sources=pages) for href, pages in sources.items())


@check(
    Group.LINKS,
    Severity.WARNING,
    "Crawler traps",
    finds="links without end that the crawl cut, once for each pattern",
    why="Search engines spend their visit there, and not on real pages.",
    fix="End the series, or forbid it in robots.txt.",
    default=True,
    about_links=True,
)
def trap(site: Survey) -> Iterator[Fault]:
    firsts: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for url, _ in site.crawl.skipped(Reason.TRAP):
        firsts.setdefault(shape := pattern(url), url)
        counts[shape] += 1
    for shape, url in firsts.items():
        yield Fault(url, f"the crawl left out {counted(counts[shape], 'URL')} like {shape}")


@check(
    Group.LINKS,
    Severity.WARNING,
    "Unverified links",
    finds="any other failure of another site, such as 403, 503, a timeout or an untrusted certificate; "
    "a 429; an unknown host, where too few other sites answered to show that there was a network; "
    "a host that the crawl gave up",
    why="The link may be broken, or its site may only turn robots away.",
    fix="Try it in a browser.",
    default=True,
    about_links=True,
)
def unverified(site: Survey) -> Iterator[Fault]:
    yield from _failures(site, certain=False)
    for origin, cause in site.crawl.dead_hosts():
        yield Fault(f"{origin}/", f"the crawl gave this host up: {cause}")


@check(
    Group.LINKS,
    Severity.NOTICE,
    "Redirect chains",
    finds="two redirects or more",
    why="Each step makes visitors wait, and search engines follow only a few.",
    fix="Link straight to where the redirects end.",
    default=True,
    about_links=True,
)
def redirect_chain(site: Survey) -> Iterator[Fault]:
    for url_id, way, remark in _sound_redirects(site):
        if len(way) > 2:
            yield Fault(site.url(url_id), f"redirects {len(way) - 1} times, to {site.url(way[-1])}{remark}")


@check(
    Group.LINKS,
    Severity.NOTICE,
    "Links to redirects",
    finds="a link to one redirect within the site, but not to one that asks visitors to sign in",
    why="Every click costs one more request.",
    fix="Link to the new address.",
    about_links=True,
)
def link_to_redirect(site: Survey) -> Iterator[Fault]:
    own_site = site.destinations.own_site
    for url_id, way, _ in _sound_redirects(site):
        url, end = site.url(url_id), site.url(way[-1])
        if len(way) == 2 and url_id in site.linked and url in own_site and end in own_site:
            # A sign-in page is told where to return to.
            returns = urls.target(url).partition("?")[0] in unquote(end.partition("?")[2])
            if site.destinations.answer(way[0]).status in _PERMANENT or not returns:
                yield Fault(url, f"redirects to {end}")


@page_check(
    Group.LINKS,
    Severity.NOTICE,
    "Links without text",
    finds="a page with a link that has no text, `aria-label`, `title` or described picture",
    why="A screen reader can only spell out the address.",
    fix="Give the link text, or an `aria-label`.",
)
def empty_link_text(page: Markup) -> Iterator[Fault]:
    for link in [link for link in page.tagged("a") if not link.text.strip()]:
        if (href := link.attr("href")) is not None and _is_nameless(link):
            yield page.fault(f"the link to {quoted(href)} has no text", link)


def _is_nameless(link: Element) -> bool:
    is_named = link_label(link) or link.matches(_NAMED) or link.select_one(_NAMED)
    return not (is_named or link.closest(f"{HIDDEN}, [aria-hidden=true i]"))
