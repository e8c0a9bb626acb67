"""The `Request.meta` keys by which the crawl's components talk to each other."""

from scrapy import Request

from webcrawler.store.records import Ticket

TICKET = "webcrawler_ticket"  # what the frontier let out, and this request carries
SOURCE = "webcrawler_source"  # the ticket of the response that a new request comes from
OWN_REQUEST = "webcrawler_own_request"  # the request as the user's code made it, with its callbacks
REFUSAL = "webcrawler_refusal"  # why this request goes straight to its errback
NEW_LINKS = "webcrawler_new_links"  # what the frontier leaves for the rules to choose from
EXTRACTORS = "webcrawler_extractors"  # those whose `can_crawl` wants the page
PAGE_BODY_ONLY = "webcrawler_page_body_only"  # a large body that is neither HTML nor text is dropped
READS_DOCUMENTS = "webcrawler_reads_documents"  # even so, a document's body is kept
IN_BROWSER = "webcrawler_in_browser"  # it has been downloaded, and is being rendered

SECRETS = ("proxy", "proxy_headers", "http_user", "http_pass")  # Scrapy's keys that may hold credentials


def is_private(key: object) -> bool:
    """Whether the value must reach neither `crawl.db` nor a cluster's worker."""
    return key in SECRETS or str(key).startswith(("webcrawler_", "_"))


def ticket_of(request: Request) -> Ticket | None:
    """None for a request that passed the scheduler by, as a pipeline's does, whatever `meta` it copied."""
    ticket: Ticket | None = request.meta.get(TICKET)
    return ticket if ticket and ticket.carrier is request else None
