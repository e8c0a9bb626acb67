"""The `Request.meta` keys by which the crawl's components talk to each other."""

TICKET = "webcrawler_ticket"  # the page that a request fetches
FOUND_ON = "webcrawler_found_on"  # the ticket of the page that a new request comes from
ERRAND = "webcrawler_errand"  # a request that is not for a page: robots.txt, a sitemap, a link check
NOT_BEFORE = "webcrawler_not_before"  # epoch seconds until which the scheduler holds a retry
IMPATIENT = "webcrawler_impatient"  # a 429 or 503 is retried like any failure, and never after a long pause
GIVEN_UP = "webcrawler_given_up"  # why a 429 or 503 is not retried any more
NEW_LINKS = "webcrawler_new_links"  # what the gate leaves for the rules to choose from
PAGE_BODY_ONLY = "webcrawler_page_body_only"  # a large body that is neither HTML nor text is dropped
COOKIES_SENT = "webcrawler_cookies_sent"
EXTRACTORS = "webcrawler_extractors"  # those whose `can_crawl` wants the page
