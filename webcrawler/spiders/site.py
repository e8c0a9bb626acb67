"""The spider."""

import inspect
from collections.abc import AsyncIterator, Sequence
from functools import cached_property
from typing import Any, Self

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
from webcrawler.parts import part
from webcrawler.spiders.assembly import assemble
from webcrawler.spiders.callbacks import Callbacks
from webcrawler.spiders.links import NewLinkExtractor, PageLink


class SiteSpider(CrawlSpider):
    """Crawls a whole site into one folder. A subclass may bring its own `rules`, `start_urls` or `start`."""

    name = "site"
    rules: Sequence[Rule] = (Rule(NewLinkExtractor()),)

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        components.set_defaults(settings)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **arguments: Any) -> Self:
        """Check the arguments and take the folder, before Scrapy opens any feed. Raises CrawlError."""
        own = {
            name: arguments.pop(name) for name, value in list(arguments.items()) if cls._is_own(name, value)
        }
        spider = super().from_crawler(crawler, *args, **own)
        # `parse`, `fetch` and `check` swap `start` for their own, and `shell` has its engine by now.
        if crawler.settings.frozen or cls.start.__module__.startswith("scrapy.commands."):
            if arguments:
                spider.logger.warning("Only the crawl command uses %s.", ", ".join(arguments))
        else:
            assemble(spider, arguments, has_own_start=cls.start is not SiteSpider.start)
        return spider

    @classmethod
    def _is_own(cls, name: str, value: Any) -> bool:
        """Whether an argument is for the spider itself: from scrapyd or `Crawler`, or a subclass's own."""
        if isinstance(value, Extraction) or name in ("_job", "_version", "start_urls"):
            return True
        if cls is SiteSpider:
            return False
        subclasses = cls.__mro__[: cls.__mro__.index(SiteSpider)]
        if any(name in inspect.signature(each.__init__).parameters for each in subclasses):  # type: ignore[misc]
            return True
        is_attribute = hasattr(cls, name) and not hasattr(SiteSpider, name)
        return name not in Options.model_fields and (is_attribute or not Options.is_misspelt(name))

    async def start(self) -> AsyncIterator[Any]:
        """There may be a million start URLs, so they go to the frontier without a request each."""
        part(self.crawler, Frontier).offer_starts()
        return
        yield

    def parse(self, response: Response, **cb_kwargs: Any) -> Any:
        """What is done with a start URL, for `scrapy parse` and for requests that name it."""
        return self.parse_with_rules(response, self.parse_start_url, cb_kwargs)

    @cached_property
    def reads_start_urls(self) -> bool:
        return type(self).parse_start_url is not CrawlSpider.parse_start_url

    def on_response(self, response: Response, **cb_kwargs: Any) -> AsyncIterator[Any] | None:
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
        return Request(link.url, meta=request_meta | {"link_text": link.text} if link.text else request_meta)
