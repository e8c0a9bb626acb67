"""The spider."""

import inspect
from collections.abc import AsyncIterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, Self, cast

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.link import Link
from scrapy.settings import BaseSettings
from scrapy.spiders import CrawlSpider, Rule
from twisted.python.failure import Failure

from webcrawler import components
from webcrawler.extract.extraction import Extraction
from webcrawler.frontier.frontier import Frontier
from webcrawler.options.arguments import Options
from webcrawler.parts import Component, part
from webcrawler.spiders.assembly import assemble
from webcrawler.spiders.callbacks import Callbacks
from webcrawler.spiders.links import NewLinkExtractor, PageLink, TextlessLink

_NOT_THE_USERS = ("_job", "_version", "start_urls")


class AssemblyAddon(Component):
    """The last add-on. By its turn the settings are final, and Scrapy has built no component yet."""

    def update_settings(self, settings: BaseSettings) -> None:
        cast("SiteSpider", self.crawler.spider)._assemble()


class SiteSpider(CrawlSpider):
    """Crawls a whole site into one folder. A subclass may bring its own `rules`, `start_urls` or `start`."""

    name = "site"
    rules: Sequence[Rule] = (Rule(NewLinkExtractor()),)

    _arguments: tuple[dict[str, Any], dict[str, Any]]  # the crawl's, and a subclass's own

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        components.set_defaults(settings)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **arguments: Any) -> Self:
        own = {
            name: arguments.pop(name) for name, value in list(arguments.items()) if cls._is_own(name, value)
        }
        spider = super().from_crawler(crawler, *args, **own)
        # `parse`, `fetch` and `check` swap `start` for their own, and `shell` has its engine by now.
        if crawler.settings.frozen or cls.start.__module__.startswith("scrapy.commands."):
            if arguments:
                spider.logger.warning("Only the crawl command uses %s.", ", ".join(arguments))
        else:
            spider._arguments = arguments, own
            crawler.settings.set_in_component_priority_dict("ADDONS", AssemblyAddon, 1_000_000)
        return spider

    def _assemble(self) -> None:
        """Check the arguments and take the folder, before Scrapy opens any feed. Raises CrawlError."""
        arguments, own = vars(self).pop("_arguments")
        own = {name: value for name, value in own.items() if name not in (*_NOT_THE_USERS, "extraction")}
        self._has_own_start = type(self).start is not SiteSpider.start
        assemble(self, arguments, own, has_own_start=self._has_own_start)
        self._first_start_urls = set(self.start_urls)

    @classmethod
    def _is_own(cls, name: str, value: Any) -> bool:
        """Whether an argument is for the spider itself: from scrapyd or `Crawler`, or a subclass's own."""
        if isinstance(value, Extraction) or name in _NOT_THE_USERS:
            return True
        if cls is SiteSpider:
            return False
        subclasses = cls.__mro__[: cls.__mro__.index(SiteSpider)]
        if any(name in inspect.signature(each.__init__).parameters for each in subclasses):  # type: ignore[misc]
            return True
        is_attribute = hasattr(cls, name) and not hasattr(SiteSpider, name)
        return name not in Options.model_fields and (is_attribute or not Options.is_misspelt(name))

    async def start(self) -> AsyncIterator[Any]:
        """There may be a million start URLs, so each gets a request only for the user's code to see."""
        frontier = part(self.crawler, Frontier)
        added = [url for url in self.start_urls if url not in self._first_start_urls]
        middlewares = self.crawler.engine.scraper.spidermw.methods["process_start"]  # ours is one
        if not (self._has_own_start or len(middlewares) > 1 or added):
            frontier.offer_starts()
            return
        for url in chain(frontier.take_starts(), added):
            yield Request(url, meta={"verbatim_url": True})

    def parse(self, response: Response, **cb_kwargs: Any) -> Any:
        """What is done with a start URL, for `scrapy parse` and for requests that name it."""
        return self.parse_with_rules(response, self.parse_start_url, cb_kwargs)

    @cached_property
    def reads_start_urls(self) -> bool:
        return type(self).parse_start_url is not CrawlSpider.parse_start_url

    def on_response(self, response: Response, **cb_kwargs: Any) -> Any:
        """The callback of every request that the frontier lets out. It calls the rule's, or the user's."""
        return part(self.crawler, Callbacks).on_response(response, cb_kwargs)

    def on_failure(self, failure: Failure) -> AsyncIterator[Any] | None:
        """Their errback."""
        return part(self.crawler, Callbacks).on_failure(failure)

    def _build_request(self, rule_index: int, link: Link) -> Request:
        """The one private name of Scrapy's that we use: its own would escape a page's URL again."""
        if not hasattr(self, "_parts"):
            return super()._build_request(rule_index, link)
        request_meta = {"rule": rule_index, "verbatim_url": isinstance(link, PageLink)}
        has_text = type(link) is not TextlessLink
        return Request(link.url, meta=request_meta | {"link_text": link.text} if has_text else request_meta)
