"""The link extractor for the spider's rules, and what else of a spider chooses URLs."""

from collections.abc import Callable, Sequence
from typing import Any

from scrapy import Spider
from scrapy.http import TextResponse
from scrapy.link import Link
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import Rule
from w3lib.url import canonicalize_url

from webcrawler import meta
from webcrawler.web import urls

_NEED_ONLY_THE_URL = frozenset({"allow", "deny", "allow_domains", "deny_domains"})


class PageLink(Link):
    """A link whose URL is a page's identity, and so goes on the wire as it is."""

    __slots__ = ()


class TextlessLink(PageLink):
    """One whose text was not looked for, as against one that has none."""

    __slots__ = ()


class NewLinkExtractor(LinkExtractor):
    """Scrapy's LinkExtractor, choosing among the links of the page that are new to the crawl.

    It takes the same arguments, as keywords. The page has been parsed already, so `allow`, `deny` and the
    domains cost next to nothing; any other, such as `restrict_css`, has Scrapy parse it again.
    """

    def __init__(self, **arguments: Any) -> None:
        defaults: dict[str, Any] = {"tags": ("a", "area", "frame", "iframe"), "attrs": ("href", "src")}
        super().__init__(**defaults | arguments)
        self._wants_files = "deny_extensions" in arguments
        self._filters_urls = bool(arguments)
        self._needs_the_page = not arguments.keys() <= _NEED_ONLY_THE_URL

    def extract_links(self, response: TextResponse) -> list[Link]:
        new: list[str] | None = response.meta.get(meta.NEW_LINKS) if response.request else None
        if new is None or self._wants_files:  # the response is no page, or the links are not
            return super().extract_links(response)
        if not (new and self._needs_the_page):
            return [TextlessLink(url) for url in new if not self._filters_urls or self.matches(url)]
        texts = {_comparable(link.url): link.text for link in reversed(super().extract_links(response))}
        return [PageLink(url, texts[key]) for url in new if (key := _comparable(url)) in texts]


def rule_chooser(rules: Sequence[Rule]) -> Callable[[str], int | None]:
    """What finds the first rule to take a URL that is on no page, such as a sitemap's."""
    plain = Rule()
    by_url_alone = [
        (index, extractor.matches)
        for index, rule in enumerate(rules)
        if isinstance(extractor := rule.link_extractor, LinkExtractor)
        and not (extractor.restrict_xpaths or extractor.restrict_text or rule.from_rules)
        and (rule.process_links, rule.process_request) == (plain.process_links, plain.process_request)
    ]
    return lambda url: next((index for index, matches in by_url_alone if matches(url)), None)


def allowed_hosts(spider: Spider) -> list[str]:
    """Its `allowed_domains`, in the form of the argument `hosts`."""
    return [f"*.{domain}" for domain in getattr(spider, "allowed_domains", None) or () if domain]


def _comparable(url: str) -> str:
    return canonicalize_url(urls.identity(urls.parse_typed(url) or "http://invalid/"))
