"""The `Request.meta` keys by which the crawl's components talk to each other."""

TICKET = "webcrawler_ticket"  # the page that a request fetches
FOUND_ON = "webcrawler_found_on"  # the ticket of the page that a new request comes from
ERRAND = "webcrawler_errand"  # a request that is not for a page: robots.txt, a sitemap, a link check
NOT_BEFORE = "webcrawler_not_before"  # epoch seconds until which the scheduler holds a retry
NEW_LINKS = "webcrawler_new_links"  # what the gate leaves for the rules to choose from
COOKIES_SENT = "webcrawler_cookies_sent"
EXTRACTORS = "webcrawler_extractors"  # those whose `can_crawl` wants the page
