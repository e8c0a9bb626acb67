"""What is done with a page's response: it is read, rendered if it needs that, and given to extractors."""

from functools import partial
from typing import Any

from scrapy.http import Response

from webcrawler import meta
from webcrawler.browser.renderer import Renderer
from webcrawler.context import CrawlContext
from webcrawler.errors import FetchError
from webcrawler.items import Page
from webcrawler.parse.messages import Job, Reading
from webcrawler.spiders.pages import page_of, read_response


async def visit(
    context: CrawlContext, renderer: Renderer, served: Response
) -> tuple[Response, Page, Reading]:
    """The response is the rendered one, where there is one. Raises CrawlError or CrawlClosingError."""
    read = await read_response(context, served)
    if renderer.wants(served, read.reading):
        try:
            return await _visit_in_browser(context, renderer, served)
        except FetchError as error:
            read = read._replace(reading=read.reading._replace(error=str(error)))
    page = page_of(context, read)
    if meta.EXTRACTORS in served.meta:
        page.data = await _extract(context, served, is_live=False)
    return served, page, read.reading


async def is_shell(context: CrawlContext, url: str, html: bytes) -> bool:
    job = Job(url, 200, {"content-type": ["text/html; charset=utf-8"]}, html, True, may_be_shell=True)
    return (await context.reader.read(job)).is_shell


async def _visit_in_browser(
    context: CrawlContext, renderer: Renderer, served: Response
) -> tuple[Response, Page, Reading]:
    async with renderer.render(served) as (response, route_anchors, tab):
        read = await read_response(context, response, route_anchors)
        page = page_of(context, read)
        if is_live := renderer.is_asked_for(response) and not page.redirect:
            page.data = await tab.lend(response, _extract(context, response, is_live=True)) or {}
    if not is_live:
        page.data = await _extract(context, response, is_live=False)
    return response, page, read.reading


async def _extract(context: CrawlContext, response: Response, *, is_live: bool) -> dict[str, list[Any]]:
    if not 200 <= response.status < 300:
        return {}
    extractors = [each for each in response.meta.get(meta.EXTRACTORS, ()) if is_live or not each.render]
    return await context.extraction.run(
        extractors, response, partial(context.feed, response.meta[meta.TICKET])
    )
