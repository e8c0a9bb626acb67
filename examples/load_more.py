"""Click "Load more" until a list is whole, in the live browser page.

From Python:            python examples/load_more.py URL
From the command line:  webcrawler crawl site -a root_url=URL -a extractors=examples/load_more.py -O out.jsonl
"""

import sys

from playwright.async_api import Page
from scrapy.http import HtmlResponse

from webcrawler import Crawler, DataBus, Extractor, ExtractorSet, UrlQueue


class Notes(Extractor):
    render = True

    def can_crawl(self, url: str) -> bool:
        return url.endswith("/notes/")

    async def extract(self, response: HtmlResponse, bus: DataBus, queue: UrlQueue) -> None:
        page: Page = response.meta["playwright_page"]
        notes, button = page.locator(".note"), page.get_by_role("button", name="Load more")
        while await button.count():
            shown = await notes.count()
            await button.click()
            await notes.nth(shown).wait_for()
        for note in await notes.all_inner_texts():
            await bus.push("note", note)


if __name__ == "__main__":
    bus, queue = DataBus(), UrlQueue()
    bus.listen("note", lambda datagram: print(datagram.data))
    queue.feed(sys.argv[1:])
    Crawler(bus, ExtractorSet([Notes()]), output="crawls/notes").run(queue)
