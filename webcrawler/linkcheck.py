"""The crawl behind `linkcheck`: of a site, or of a folder as if it were served."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from webcrawler.crawler import Crawler
from webcrawler.errors import CrawlError
from webcrawler.extract.queue import UrlQueue
from webcrawler.fetch.folder import PLACEHOLDER_ORIGIN, StaticFolder, is_page
from webcrawler.reports.audit import Audit
from webcrawler.store.reader import StoredCrawl, open_crawl
from webcrawler.web import urls
from webcrawler.wording import counted

_SUMMARY = "webcrawler.extensions.summary.Summary"
_FOLDER_SETTINGS = {
    "DOWNLOADER_MIDDLEWARES": {"webcrawler.middlewares.folder.FolderMiddleware": 940},
    # Every file is checked, and a folder has an end.
    "ROBOTSTXT_OBEY": False,
    "TRAPS_ENABLED": False,
}


class _FolderCrawl(StoredCrawl):
    """Every file was a start URL, but clicks and orphans count from the first alone."""

    def start_ids(self) -> Iterator[int]:
        return islice(super().start_ids(), 1)


class LinkCheck:
    """Raises CrawlError for a `target` that is neither a web address nor HTML files."""

    def __init__(self, target: str, base_url: str | None, *, external: bool) -> None:
        self._external = external
        self.folder: StaticFolder | None = None
        path = Path(os.path.expanduser(target))  # noqa: PTH111 - Path's own raises on an unknown ~user
        if target and os.path.exists(path):  # noqa: PTH110 - Path's own raises on a long URL
            self._name = path = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
            self.folder = StaticFolder(path if path.is_dir() else path.parent, _base_url(base_url))
            self._starts = list(self.folder.page_urls()) if path.is_dir() else [self.folder.url_of(path.name)]
            if not self._starts or not (path.is_dir() or is_page(path.name)):
                raise CrawlError(
                    f"There is no HTML in {path}. Name the folder that your site was built into."
                )
        elif not (url := _typed_url(target)):
            raise CrawlError(
                f"There is no folder “{target}”. For a site, give its URL: https://example.com/."
            )
        elif base_url:
            raise CrawlError("Bad --base-url: it says where a folder is published, and a URL needs none.")
        else:
            self._starts = [url]

    def crawl(self, output: Path, arguments: dict[str, Any], settings: dict[str, Any]) -> None:
        """`arguments` and `settings` are the user's own. Raises CrawlError."""
        ours: dict[str, Any] = {
            "check": "both",
            "results": False,
            "output": output,
            "root_url": self._starts[0],
        }
        for name in arguments.keys() & {"check", "output", "root_url", "bus", "settings", "extractors"}:
            raise CrawlError(f"Bad -a: {name} is not for linkcheck. See --external and --output.")
        settings = {"CHECK_OTHER_SITES": self._external, "EXTENSIONS": {_SUMMARY: None}} | settings
        if self.folder:
            ours |= {"within": urls.target(self.folder.base_url), "render": "never", "fresh": True}
            ours["sitemaps"] = not self.folder.base_url.startswith(PLACEHOLDER_ORIGIN)
            settings |= _FOLDER_SETTINGS | {"STATIC_FOLDER": self.folder}
        queue = UrlQueue()
        queue.feed(self._starts[1:])
        Crawler(settings=settings, **ours | arguments).run(queue)

    @contextmanager
    def open(self, output: Path) -> Iterator[StoredCrawl]:
        with open_crawl(output) as crawl:
            yield _FolderCrawl(crawl.db, crawl.folder, crawl.id) if self.folder else crawl

    def heading(self, crawl: StoredCrawl) -> str:
        if self.folder and self._name.is_dir():
            return f"Check of {self._name}: {counted(len(self._starts), 'HTML file')}"
        name = self._name if self.folder else crawl.options["start_url"]
        return f"Check of {name}: {counted(crawl.progress.pages, 'page')}"

    def as_typed(self, found: Audit) -> Audit:
        """With paths in place of the URLs that a folder without a base URL was served under."""
        if not (self.folder and found.site.startswith(PLACEHOLDER_ORIGIN)):
            return found
        shown = self.folder.shown
        findings = [
            replace(
                each, url=shown(each.url), sources=list(map(shown, each.sources)), detail=shown(each.detail)
            )
            for each in found.findings
        ]
        return replace(found, site=f"{self._name}", findings=findings)


def _typed_url(text: str) -> str | None:
    """Only with a scheme or port: a mistyped folder such as `docs/html` must not pass for a host."""
    return urls.parse_typed(text) if ":" in text else None


def _base_url(text: str | None) -> str | None:
    if text is None:
        return None
    if not (url := urls.parse_typed(text)) or "?" in url or "#" in url:
        raise CrawlError("Bad --base-url: expected a URL such as https://example.com/docs/.")
    return urls.without_userinfo(url).removesuffix("/") + "/"
