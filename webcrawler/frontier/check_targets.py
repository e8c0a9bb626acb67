"""Finding the URLs that `-a check=` tests, once the pages are stored."""

import asyncio

from webcrawler.frontier.checks import LinkChecker
from webcrawler.frontier.frontier import Frontier
from webcrawler.store.contents import stored_page
from webcrawler.store.records import Reason
from webcrawler.store.writer import Writer
from webcrawler.web import media, urls
from webcrawler.web.assets import assets
from webcrawler.web.document import Document

_SKIPS_TO_TEST = {"assets": (Reason.STATIC,), "external": (Reason.OFFSITE, Reason.NOFOLLOW)}
_URLS_BETWEEN_PAUSES = 1000


async def queue_targets(checker: LinkChecker, frontier: Frontier, store: Writer) -> None:
    options = frontier.options
    store.commit()
    frontier.admission.nofollows = {ticket.id for ticket in store.frontier.skipped_for(Reason.NOFOLLOW)}
    for reason in (reason for kind in options.check for reason in _SKIPS_TO_TEST[kind]):
        for number, ticket in enumerate(store.frontier.skipped_for(reason)):
            checker.want(ticket.url, ticket.parent_id)
            if number % _URLS_BETWEEN_PAUSES == 0:
                await asyncio.sleep(0)  # for checkpoints and Ctrl-C
    for url_id, content_id, _ in list(store.reader().visits()) if "assets" in options.check else ():
        if store.progress.stopped:
            return
        page = stored_page(store.db, content_id)
        if page and media.media_type(page.content_type, page.body) in media.HTML_TYPES:
            for url in assets(Document(*page)):
                checker.want(urls.identity(url, options.ignore_params), url_id)
            await asyncio.sleep(0)
