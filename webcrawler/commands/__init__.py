"""What `scrapy` and `webcrawler` load as commands."""
