"""Building the session of a signed-in crawl. An anonymous one never imports this, nor the HTML parser."""

from functools import partial

from scrapy.crawler import Crawler

from webcrawler.frontier.frontier import Frontier
from webcrawler.frontier.login import FormLogin, NoBrowserForFormError
from webcrawler.frontier.session import Session
from webcrawler.options.credentials import Credentials
from webcrawler.parse.options import Hints
from webcrawler.parse.pool import ParserPool
from webcrawler.parts import provide
from webcrawler.spiders.visitor import Accept
from webcrawler.store.writer import Writer


def provide_session(
    crawler: Crawler, frontier: Frontier, credentials: Credentials, store: Writer, parser: ParserPool
) -> Accept:
    login, render, parse = credentials.login, frontier.options.render, partial(parser.parse, hints=Hints())

    async def in_browser() -> str:
        if login and render == "never":
            raise NoBrowserForFormError(str(login.failure("it has no plain form, and render is never")))
        from webcrawler.browser.login import sign_in_with_browser  # Playwright is slow to import

        return await sign_in_with_browser(frontier, credentials, crawler.settings)

    sign_in = None
    if login:
        sign_in = FormLogin(login, frontier.dispatcher, parse, in_browser, prefers_browser=render == "always")
    session = Session(frontier, credentials, store, parse, sign_in)
    provide(crawler.spider, session)
    return session.accept
