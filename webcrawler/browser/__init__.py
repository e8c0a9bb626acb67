"""Rendering: Chromium runs a page's scripts, and the crawl makes every request on its behalf."""
