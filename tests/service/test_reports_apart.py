import os
from operator import attrgetter

import pytest

from tests.sites import html
from webcrawler.errors import CrawlError
from webcrawler.reports.diff import diff
from webcrawler.service.cache import cached_by_state
from webcrawler.service.slow_reports import ask_apart
from webcrawler.store.reader import open_crawl
from webcrawler.workers.blocking import call_in_worker


def test_a_report_run_apart_gives_its_answer_its_error_or_word_of_its_death(cli, serve):
    cli.crawl(serve({"/": html()}).url())
    with open_crawl(cli.folder / "out") as crawl:
        assert ask_apart(attrgetter("progress.pages"), crawl) == 1
        with pytest.raises(CrawlError, match="only one crawl"):
            ask_apart(diff, crawl)
        with pytest.raises(CrawlError, match="ended before it had an answer"):
            call_in_worker(os._exit, 1)


def test_an_answer_is_kept_until_the_crawl_moves_on(cli, serve):
    cli.crawl(serve({"/": html()}).url())
    ask = cached_by_state(most=2)(lambda crawl: object())
    with open_crawl(cli.folder / "out") as crawl, open_crawl(cli.folder / "out") as same:
        assert ask(crawl) is ask(same)
        before = ask(crawl)
        crawl.progress.pages += 1
        assert ask(crawl) is not before
