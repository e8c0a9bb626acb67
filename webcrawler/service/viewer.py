"""Serving a stored page with its hits marked, shut away from the service that it is served by."""

from collections.abc import Sequence

from fastapi.responses import HTMLResponse

from webcrawler.service.cache import cached_by_state
from webcrawler.service.hits import Term
from webcrawler.service.refusals import NotFound
from webcrawler.store.contents import stored_page
from webcrawler.store.reader import StoredCrawl
from webcrawler.web.inert import inert_page
from webcrawler.web.keywords import KeywordMatcher
from webcrawler.web.marks import Marks

# The sandbox gives the page an origin of its own, so what it asks of the service is another site's request.
_POLICY = (
    "sandbox allow-popups allow-popups-to-escape-sandbox; default-src 'none'; form-action 'none'; "
    "style-src http: https: data: 'unsafe-inline'; img-src http: https: data:; font-src http: https: data:; "
    "media-src http: https:; frame-ancestors 'self'"
)


@cached_by_state(most=8)
def marked_page(crawl: StoredCrawl, content_id: int, terms: Sequence[Term]) -> tuple[str, Marks]:
    if not (page := stored_page(crawl.db, content_id)):
        raise NotFound("No text was stored for this page.")
    matchers = [
        KeywordMatcher([term.keyword for term in terms if term.whole_words == whole], whole_words=whole)
        for whole in {term.whole_words for term in terms}
    ]
    return inert_page(page.url, page.body, page.content_type, matchers)


def sandboxed(markup: str) -> HTMLResponse:
    return HTMLResponse(
        markup, headers={"Content-Security-Policy": _POLICY, "Referrer-Policy": "no-referrer"}
    )
