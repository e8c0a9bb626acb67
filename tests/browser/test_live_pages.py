"""Extractors with `render = True`."""

import sys

import pytest

from tests.browser.apps import showing
from tests.sites import html, text

pytestmark = pytest.mark.usefixtures("chromium")

EXTRACTORS = """
import asyncio
from webcrawler import Extractor

pages = []

class Clicking(Extractor):
    render = True
    def can_crawl(self, url): return url.endswith("/first")
    async def extract(self, response, bus, queue):
        pages.append(page := response.meta["playwright_page"])
        await page.click("a")
        await page.wait_for_url("**/second")
        await bus.push("clicked", await page.inner_text("p"))
        await page.goto(response.urljoin("/private"))

class Hanging(Extractor):
    render = True
    def can_crawl(self, url): return url.endswith("/hang")
    async def extract(self, response, bus, queue):
        pages.append(response.meta["playwright_page"])
        queue.feed("/last")
        await asyncio.Event().wait()

class Plain(Extractor):
    def can_crawl(self, url): return url.endswith("/last")
    async def extract(self, response, bus, queue):
        await bus.push("built", response.css("#root::text").get())
        await bus.push("closed", [page.is_closed() for page in pages])
"""


def test_a_live_page_keeps_to_the_rules_and_is_always_closed(serve, cli):
    site = serve(
        {
            "/robots.txt": text("User-agent: *\nDisallow: /private"),
            "/first": html("/second"),
            "/second": html("/hang", text="two"),
            "/hang": html(),
            "/last": showing("oolong"),
        }
    )
    (cli.folder / "live.py").write_text(EXTRACTORS)
    crawl = cli.crawl(
        site.url("/first"), extractors="live.py", DOWNLOAD_TIMEOUT=1.5, PLAYWRIGHT_MAX_CONTEXTS=1
    )
    assert crawl.pages[site.url("/first")]["data"] == {"clicked": ["two"]}
    assert crawl.pages[site.url("/last")]["data"] == {"built": ["oolong"], "closed": [[True, True]]}
    assert "/private" not in site.requested
    assert f"An extractor was stopped after 6 s on {site.url('/hang')}" in crawl.stderr


def test_a_crawler_renders_in_its_own_thread_and_again(serve, cli):
    script = f"""
import asyncio
from webcrawler import Crawler

async def notebook():
    return Crawler(root_url={serve({"/": showing("<a href=/in>on</a>"), "/in": html()}).url()!r}).run()

print([asyncio.run(notebook()).pages for _ in range(2)])
"""
    assert cli.spawn(sys.executable, "-c", script).wait().stdout == "[2, 2]\n"
