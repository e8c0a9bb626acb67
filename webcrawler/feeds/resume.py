"""A resumed crawl's feeds: one that overwrites gets the stored pages again, and one that appends does not."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

from scrapy.extensions.feedexport import ItemFilter
from scrapy.settings import BaseSettings
from w3lib.url import file_uri_to_path

from webcrawler.items import Page
from webcrawler.store.writer import Writer


class Refill:
    def __init__(self, settings: BaseSettings, store: Writer) -> None:
        self.pages = prepare_refill(settings, store)


class RefilledPage(Page):
    """A page that an earlier run of the crawl has stored."""


class NewPagesOnly(ItemFilter):
    def accepts(self, item: Any) -> bool:
        return super().accepts(item) and not isinstance(item, RefilledPage)


def prepare_refill(settings: BaseSettings, store: Writer) -> Iterable[Page]:
    """The pages to put through the feeds again."""
    feeds = settings.getdict("FEEDS")
    appending = [uri for uri, feed in feeds.items() if _appends(str(uri), feed, settings)]
    if not store.is_resumed or len(appending) == len(feeds):
        return ()
    for uri in appending:
        feeds[uri] = {"item_filter": NewPagesOnly, **feeds[uri]}
    settings.set("FEEDS", feeds, settings.getpriority("FEEDS") or 0)
    return (RefilledPage(**vars(page)) for page in store.reader().pages())


def _appends(uri: str, feed: dict[str, Any], settings: BaseSettings) -> bool:
    overwrites = feed.get("overwrite")
    mode = feed.get("mode") or {True: "overwrite", False: "append", None: settings["FEED_MODE"]}[overwrites]
    # A file that is not there yet, as with %(time)s or a scrapyd job's, has nothing to append to.
    is_new_file = urlparse(uri).scheme in ("", "file") and not Path(file_uri_to_path(uri)).exists()
    return mode in ("append", None) and not is_new_file
