"""Finding the URLs that `-a check=` tests, once the pages are stored."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import filterfalse

import can_ada

from webcrawler.frontier.checks import LinkChecker
from webcrawler.frontier.frontier import Frontier
from webcrawler.store.audit import header_alternates, listed_translations
from webcrawler.store.contents import StoredPage
from webcrawler.store.records import Reason
from webcrawler.store.writer import Writer
from webcrawler.web import urls
from webcrawler.web.alternates import alternate_urls, alternates
from webcrawler.web.anchors import names_an_anchor
from webcrawler.web.assets import assets
from webcrawler.web.not_found import probe_url
from webcrawler.web.static import is_static
from webcrawler.workers.rereading import document_of, reread

_SKIPS_TO_TEST = {"assets": (Reason.STATIC,), "external": (Reason.OFFSITE, Reason.NOFOLLOW)}
_URLS_BETWEEN_PAUSES, _PAGES_BETWEEN_PAUSES = 1000, 10
_MOST_PROBED_FOLDERS = 8


async def queue_targets(checker: LinkChecker, frontier: Frontier, store: Writer) -> None:
    options = frontier.options
    store.commit()
    frontier.admission.nofollows = {ticket.id for ticket in store.frontier.skipped_for(Reason.NOFOLLOW)}
    for reason in (reason for kind in options.check for reason in _SKIPS_TO_TEST[kind]):
        for number, ticket in enumerate(store.frontier.skipped_for(reason)):
            checker.want(ticket.url, ticket.parent_id)
            if number % _URLS_BETWEEN_PAUSES == 0:
                await asyncio.sleep(0)  # for checkpoints and Ctrl-C
    crawl = store.reader()
    for folder in _folders_to_probe(frontier, (url for _, url in crawl.urls_in_order())):
        checker.want(probe_url(folder), None, with_body=True)
    wants_assets = "assets" in options.check
    wants_anchors = "external" in options.check and frontier.settings.checks_other_sites
    if not (wants_assets or wants_anchors):
        return
    for url_id, named in [*header_alternates(crawl), *listed_translations(crawl)] if wants_assets else ():
        for url in alternate_urls(named, partial(urls.resolve, base=can_ada.parse(crawl.url(url_id)))):
            checker.want(urls.identity(url, options.ignore_params), url_id)
        await asyncio.sleep(0)
    visits = list(crawl.visits())
    read = partial(_named_urls, wants_assets, wants_anchors, options.within == "/")
    found = reread(crawl, [content_id for _, content_id, _ in visits], read)
    wanted: set[str] = set()
    for number, ((url_id, _, _), targets) in enumerate(zip(visits, found, strict=True)):
        if store.progress.stopped:
            return
        loaded, anchored = targets or ([], [])
        for url in filterfalse(wanted.__contains__, loaded):
            wanted.add(url)
            checker.want(urls.identity(url, options.ignore_params), url_id)
        for url in anchored:
            if url not in frontier.scope and not is_static(url):
                checker.want(urls.identity(url, options.ignore_params), url_id, with_body=True)
        if number % _PAGES_BETWEEN_PAUSES == 0:
            await asyncio.sleep(0)


def _named_urls(
    wants_assets: bool, wants_anchors: bool, is_whole_site: bool, page: StoredPage
) -> tuple[list[str], list[str]]:
    """A page's assets and alternates, and its links that name an anchor in what may be outside the crawl."""
    if not (document := document_of(page)):
        return [], []
    loaded = (
        [*assets(document), *alternate_urls(alternates(document), document.resolve)] if wants_assets else []
    )
    hrefs = {href: None for href in document.hrefs() if "#" in href[1:]} if wants_anchors else {}
    leaving = (href for href in hrefs if "//" in href or not is_whole_site)
    anchored = (document.resolve(href) for href in leaving if names_an_anchor(href.partition("#")[2]))
    return loaded, [url for url in anchored if url and urls.is_web(url)]


def _folders_to_probe(frontier: Frontier, pages: Iterable[str]) -> Iterator[str]:
    """The top of each site, and its largest folders, which another program may serve in its own way."""
    top = frontier.options.within.removesuffix("/") + "/"
    folders: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for url in pages:
        sizes = folders[urls.origin(url)]
        path = urls.target(url).partition("?")[0]
        name, _, rest = path.removeprefix(top).partition("/")
        if rest and path.startswith(top):
            sizes[name] += 1
    for origin, sizes in folders.items():
        if "*" not in frontier.options.hosts or frontier.scope.is_start_site(origin):
            yield origin + top
            yield from (f"{origin}{top}{name}/" for name, _ in sizes.most_common(_MOST_PROBED_FOLDERS))
