"""Turning what a request asks for into a crawl's options. None of it names a file, code or a setting."""

from collections.abc import Mapping
from typing import Any

from webcrawler.errors import CrawlError
from webcrawler.options.arguments import Options
from webcrawler.service.refusals import BadRequest
from webcrawler.store.reader import StoredCrawl
from webcrawler.web.harmless import for_xml

_A_CENTURY_IN_HOURS = 876_000.0


def parse_order(arguments: Mapping[str, Any], labels: Mapping[str, str]) -> Options:
    """Validate `arguments`. A complaint calls each by its label, which is what the asker knows it as."""
    try:
        options = Options.parse(arguments)
    except CrawlError as error:
        subject, colon, problem = str(error).partition(":")
        name = subject.removeprefix("Bad ")
        raise BadRequest(f"Bad {labels.get(name, name)}{colon}{problem}") from None
    if any(for_xml(keyword) != keyword for keyword in options.keywords):
        raise BadRequest("Bad keywords: one holds a control character, or half of a surrogate pair.")
    if "root_url" in arguments and not options.root_url:
        raise BadRequest(f"Bad {labels['root_url']}: say where to start, such as https://example.com/.")
    return options


def can_repeat(crawl: StoredCrawl) -> bool:
    """A crawl that read files, ran code, sent headers or had settings is the command line's to run again."""
    options = crawl.options
    needs_more = any(options.get(name) for name in ("urls", "extractors", "headers", "settings"))
    return bool(options["root_url"]) and options.get("spider", "site") == "site" and not needs_more


def repeat_order(crawl: StoredCrawl) -> Options:
    """The options that resume `crawl` if it was interrupted, and else crawl again."""
    if not can_repeat(crawl):
        raise BadRequest("This crawl used files, code, headers or settings. Run its command again.")
    stored = {name: value for name, value in crawl.options.items() if name in Options.model_fields}
    return resuming(parse_order(stored | {"headers": None, "output": None}, {"root_url": "stored URL"}))


def resuming(options: Options) -> Options:
    """Someone who asks for a resume means it, however long ago the crawl was interrupted."""
    return options.model_copy(update={"fresh": False, "resume_hours": _A_CENTURY_IN_HOURS})
