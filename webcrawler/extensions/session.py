"""Signing in before the first request, and saying in the summary how the session went."""

from scrapy import signals as scrapy_signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from webcrawler import signals
from webcrawler.options.credentials import Credentials
from webcrawler.parts import Component, part
from webcrawler.supervisor import Supervisor
from webcrawler.wording import counted


class SignIn(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not part(crawler, Credentials).may_sign_in:
            raise NotConfigured
        from webcrawler.frontier.session import Session  # which loads the HTML parser

        self._session = part(crawler, Session)
        crawler.signals.connect(self.spider_opened, scrapy_signals.spider_opened)
        crawler.signals.connect(self.summary_notes, signals.summary_notes)

    def spider_opened(self) -> None:
        part(self.crawler, Supervisor).run(self._session.begin())

    def summary_notes(self) -> list[tuple[str, str]]:
        session, lines = self._session, []
        if session.sign_ins:
            lines.append("signed in " + ("once" if session.sign_ins == 1 else f"{session.sign_ins:,} times"))
        if session.closed_pages:
            lines.append(f"{counted(len(session.closed_pages), 'page')} asked for a sign-in all the same")
        return [("Session", "; ".join(lines))] if lines else []
