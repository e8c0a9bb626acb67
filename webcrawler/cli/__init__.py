"""The commands that need no Scrapy. `commands` offers them to `scrapy` too."""
