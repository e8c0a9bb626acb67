from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import given, settings
from hypothesis import strategies as st

from webcrawler.items import Page
from webcrawler.store.reader import open_crawl
from webcrawler.store.records import Ticket, Visit
from webcrawler.store.writer import Writer

urls = st.integers(0, 30).map(lambda number: f"http://site.test/{number}")
words = st.none() | st.text()
pages = st.builds(
    Page,
    url=urls,
    status=st.none() | st.integers(100, 999),
    error=words,
    depth=st.none() | st.integers(0, 9),
    parent=st.none() | urls,
    size=st.none() | st.integers(0, 2**62),
    title=words,
    description=words,
    noindex=st.booleans(),
    redirect=st.none() | urls,
    links=st.lists(urls, unique=True),
    keywords=st.dictionaries(st.text(), st.integers(1, 99)),
    data=st.dictionaries(st.text(), st.lists(words)),
    rendered=st.booleans(),
)


def add(store, page):
    parent_id = page.parent and store.urls.number(page.parent)
    ticket = Ticket(page.url, store.urls.number(page.url), page.depth, page.parent, parent_id)
    store.pages.add(page, Visit(ticket, store.urls.number_all(page.links * 2)))
    if page.keywords:
        store.pages.add_hits(ticket.id, page.keywords)


@settings(max_examples=40)
@given(st.lists(pages, unique_by=lambda page: page.url, max_size=6), st.integers(0, 6))
def test_a_reader_gets_back_just_the_pages_that_were_committed(written, committed):
    with TemporaryDirectory() as name:
        store = Writer(Path(name), "shape", {}, resume_within=timedelta())
        store.progress.started = True
        for page in written[:committed]:
            add(store, page)
        store.commit()
        with open_crawl(Path(name)) as crawl:
            for page in written[committed:]:
                add(store, page)
            store.commit()
            assert list(map(asdict, crawl.pages())) == list(map(asdict, written[:committed]))
        store.close()
