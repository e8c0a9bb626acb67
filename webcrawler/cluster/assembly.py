"""The parts that take the place of a crawl's own where CLUSTER is set."""

import logging

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object

from webcrawler.browser.renderer import HANDLER, Renderer
from webcrawler.cluster.connecting import check_scheduler
from webcrawler.cluster.downloads import ClusterFetcher, ClusterParser
from webcrawler.cluster.exchanges import pickle_with_code
from webcrawler.cluster.extraction import ClusterExtraction
from webcrawler.cluster.records import Setup
from webcrawler.cluster.rendering import ClusterRenderer
from webcrawler.cluster.roster import Roster
from webcrawler.extract.extraction import Extraction
from webcrawler.handlers.http import fetch_settings
from webcrawler.options.arguments import Options
from webcrawler.parse.options import ParseOptions
from webcrawler.web.harmless import for_terminal

logger = logging.getLogger(__name__)

_FOR_THE_BROWSER = ("CONCURRENT_REQUESTS", "DOWNLOAD_MAXSIZE", "DOWNLOAD_TIMEOUT", "USER_AGENT")
_NAME_CODE = ("PLAYWRIGHT_ABORT_REQUEST", "PLAYWRIGHT_BROWSER_PROVIDER", "PLAYWRIGHT_PROCESS_REQUEST_HEADERS")
# These name a browser elsewhere, or a profile on this machine, and may hold credentials.
_BIND_THE_BROWSER = ("PLAYWRIGHT_CDP_URL", "PLAYWRIGHT_CONNECT_URL", "PLAYWRIGHT_CONTEXTS")


class Cluster:
    def __init__(self, crawler: Crawler, parse_options: ParseOptions, extraction: Extraction) -> None:
        """Raises CrawlError."""
        check_scheduler(settings := crawler.settings)
        extractors = (
            _for_workers(extraction.extractors, "The extractors run") if extraction.extractors else None
        )
        self._setup = Setup(fetch_settings(settings), parse_options, extractors, _browser_settings(settings))
        self._crawler, self._roster = crawler, Roster(crawler, self._setup)
        self.fetcher, self.parser = ClusterFetcher(crawler, self._roster), ClusterParser(self._roster)

    def renderer(self, options: Options) -> Renderer:
        arguments = self._crawler, options, self.parser.is_shell
        if not self._setup.browser_settings:
            return Renderer(*arguments)
        return ClusterRenderer(*arguments, self._roster, has_extractors=bool(self._setup.extractors))

    def extraction(self, own: Extraction) -> Extraction:
        return ClusterExtraction(own, self._roster) if self._setup.extractors else own


def _browser_settings(settings: BaseSettings) -> bytes | None:
    handler = str(settings.getdict("DOWNLOAD_HANDLERS_BY_NAME")[HANDLER])
    if any(map(settings.get, _BIND_THE_BROWSER)) or not handler.startswith("webcrawler."):
        return None
    names = [
        str(name) for name in settings if name in _FOR_THE_BROWSER or str(name).startswith("PLAYWRIGHT_")
    ]
    values = {name: settings[name] for name in names}
    values.update({name: load_object(values[name]) for name in _NAME_CODE if values.get(name)})
    return _for_workers(values, "The browser runs")


def _for_workers(value: object, what: str) -> bytes | None:
    try:
        return pickle_with_code(value)
    except Exception as error:  # the user's objects may hold a lock, a file or a connection
        logger.warning("%s on this machine, and not on the workers: %s.", what, for_terminal(str(error)))
        return None
