"""Crawl a whole site into one folder, then search, audit and diff it offline."""
