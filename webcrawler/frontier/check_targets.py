"""Finding the URLs that `-a check=` tests, once the pages are stored."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from webcrawler.frontier.checks import LinkChecker
from webcrawler.frontier.frontier import Frontier
from webcrawler.store.audit import link_headers
from webcrawler.store.contents import stored_page
from webcrawler.store.records import Reason
from webcrawler.store.writer import Writer
from webcrawler.web import media, urls
from webcrawler.web.alternates import alternate_urls
from webcrawler.web.anchors import names_an_anchor
from webcrawler.web.assets import assets
from webcrawler.web.document import Document
from webcrawler.web.not_found import probe_url
from webcrawler.web.static import is_static

_SKIPS_TO_TEST = {"assets": (Reason.STATIC,), "external": (Reason.OFFSITE, Reason.NOFOLLOW)}
_URLS_BETWEEN_PAUSES = 1000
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
    headers = dict(link_headers(crawl)) if wants_assets else {}
    wants_anchors = "external" in options.check and frontier.settings.checks_other_sites
    for url_id, content_id, _ in list(crawl.visits()) if wants_assets or wants_anchors else ():
        if store.progress.stopped:
            return
        page = stored_page(store.db, content_id)
        if not page or media.media_type(page.content_type, page.body) not in media.HTML_TYPES:
            continue
        document = Document(*page)
        if wants_assets:
            for url in [*assets(document), *alternate_urls(page.url, document, headers.get(url_id, ()))]:
                checker.want(urls.identity(url, options.ignore_params), url_id)
        for url in _anchored_elsewhere(document, frontier) if wants_anchors else ():
            checker.want(urls.identity(url, options.ignore_params), url_id, with_body=True)
        await asyncio.sleep(0)


def _anchored_elsewhere(document: Document, frontier: Frontier) -> Iterator[str]:
    """The links that name an anchor in what may be a page outside the crawl."""
    for href in {href: None for _, href in document.links() if "#" in href[1:]}:
        url = document.resolve(href) if "//" in href or frontier.options.within != "/" else None
        is_elsewhere = url and urls.is_web(url) and url not in frontier.scope and not is_static(url)
        if url and is_elsewhere and names_an_anchor(href.partition("#")[2]):
            yield url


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
