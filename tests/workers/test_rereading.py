from operator import attrgetter

import pytest

from tests.reports.written import page, write_crawl
from webcrawler.store.reader import open_crawl
from webcrawler.workers.rereading import reread


@pytest.mark.parametrize("size", [0, 5, 1000, 1030])
def test_bodies_come_back_in_the_order_asked_for_with_none_for_a_page_without(tmp_path, size):
    bodies = [f"<p>{number}" if number % 7 else None for number in range(size + 1)]
    write_crawl(tmp_path, [page(f"/{number}", body=body) for number, body in enumerate(bodies)], ["/0"])
    with open_crawl(tmp_path) as crawl:
        read = list(reread(crawl, range(size, 0, -1), attrgetter("body")))
    assert read == [body and body.encode() for body in reversed(bodies[:size])]
