"""Thin Scrapy commands, and the console script."""
