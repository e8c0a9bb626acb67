"""Crawl a whole site into one folder, then search, audit and diff it offline."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from webcrawler.crawler import Crawler, CrawlResult
    from webcrawler.errors import CrawlError
    from webcrawler.extract.bus import DataBus, Datagram
    from webcrawler.extract.extractor import Extractor, ExtractorSet
    from webcrawler.extract.queue import UrlQueue

__all__ = [
    "CrawlError",
    "CrawlResult",
    "Crawler",
    "DataBus",
    "Datagram",
    "Extractor",
    "ExtractorSet",
    "UrlQueue",
]

_MODULES = {
    "CrawlError": "errors",
    "CrawlResult": "crawler",
    "Crawler": "crawler",
    "DataBus": "extract.bus",
    "Datagram": "extract.bus",
    "Extractor": "extract.extractor",
    "ExtractorSet": "extract.extractor",
    "UrlQueue": "extract.queue",
}


def __getattr__(name: str) -> object:
    """Import on first use, so that a worker starts without Scrapy."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
