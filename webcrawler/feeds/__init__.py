"""Feed exporters and storages for Scrapy, and the feed of a resumed crawl."""
