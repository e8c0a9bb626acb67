"""The crawl's own Scrapy signals."""

#: A page has been parsed. Arguments: `parsed`.
page_parsed = object()

#: One attempt at a page is over. Arguments: `request`, and `status` or else `error`.
attempt_ended = object()

#: The crawl is over and its results are written. Arguments: `crawl`, a StoredCrawl.
crawl_finished = object()

#: The summary is being put together. A receiver returns a list of (heading, line) pairs to add to it.
summary_notes = object()
