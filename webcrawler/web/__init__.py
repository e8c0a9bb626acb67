"""What we know about the web, as plain functions with no Scrapy and no I/O."""
