"""The options by which `search`, `diff` and `extract` choose pages."""

import argparse
from typing import TYPE_CHECKING

from webcrawler.options.patterns import url_pattern

if TYPE_CHECKING:
    from webcrawler.reports.selection import PageFilter


def add_page_options(parser: argparse.ArgumentParser, left_out: str) -> None:
    add_url_options(parser)
    parser.add_argument("--all-pages", action="store_true", help=f"keep {left_out}")


def add_url_options(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(all_pages=False)
    for flag, meaning in ("--match", "only the URLs"), ("--ignore", "not the URLs"):
        text = f"{meaning} that contain this (may be repeated)"
        parser.add_argument(flag, action="append", default=[], metavar="REGEX", help=text)


def page_filter(opts: argparse.Namespace) -> "PageFilter":
    """Raises CrawlError."""
    from webcrawler.reports.selection import PageFilter

    match = [url_pattern(text, "--match") for text in opts.match]
    return PageFilter(match, [url_pattern(text, "--ignore") for text in opts.ignore], opts.all_pages)
