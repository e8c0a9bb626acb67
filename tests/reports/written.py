"""Crawls put straight into a store, for tests that need more sites, or larger ones, than servers can give."""

from datetime import timedelta

from hypothesis import strategies as st

from webcrawler.items import Page
from webcrawler.options.arguments import Options
from webcrawler.store import bodies
from webcrawler.store.records import Reason, Ticket, Visit, timestamp
from webcrawler.store.writer import Writer

SITE = "http://site.test"


def page(target, *links, body=None, **fields):
    """A page of SITE, and its body."""
    fields = {"status": 200, "content_type": "text/html", "fetched_at": timestamp()} | fields
    return Page(SITE + target, links=[SITE + link for link in links], **fields), body


def write_crawl(folder, pages, starts=("/",), skipped_as=Reason.STATIC, **options):
    """Store a finished crawl that fetched `pages` in that order. Other link targets are skipped."""
    described = Options.parse(options).public() | {"start_url": SITE + starts[0]}
    writer = Writer(folder, "shape", described, timedelta())
    number = writer.urls.number
    for item, body in pages:
        visit = Visit(Ticket(item.url, number(item.url)), list(map(number, item.links)))
        if body is not None:
            visit.capture.headers = {"content-type": [f"{item.content_type}; charset=utf-8"]}
            visit.capture.digest, visit.capture.packed_body = (
                bodies.digest(body.encode()),
                bodies.pack(body.encode()),
            )
        writer.pages.add(item, visit)
        if item.keywords:
            writer.pages.add_hits(visit.ticket.id, item.keywords)
    for url in {link for item, _ in pages for link in item.links} - {item.url for item, _ in pages}:
        writer.frontier.add(Ticket(url, number(url)), skipped_as)
    for target in starts:
        writer.frontier.add_start(number(SITE + target))
    writer.progress.started, writer.progress.pages = True, len(pages)
    writer.conclude(Reason.LIMIT, 0, saw_everything=True)
    writer.finish(options.get("keep"))
    writer.close()
    return folder


TARGETS = ["/", "/a", "/a/", "/a/b", "/a/b/c", "/a?x=1", "/a-b", "/ab", "/b/c", "/b/c/d?y", "/?q", "/z"]


@st.composite
def sites(draw):
    """Pages in any order of fetching, and their start targets."""
    targets = draw(st.lists(st.sampled_from(TARGETS), min_size=1, unique=True))
    pages = []
    for target in targets:
        links = draw(st.lists(st.sampled_from([*targets, "/logo.png"]), max_size=4))
        status = draw(st.sampled_from([200, 200, 200, 301, 404, None]))
        if status == 301 and links:
            pages.append(page(target, links[0], status=status, redirect=SITE + links[0]))
        elif status == 200:
            words = draw(st.lists(st.sampled_from(["tea", "milk"]), unique=True))
            pages.append(page(target, *links, keywords=dict.fromkeys(words, 1)))
        else:
            pages.append(page(target, status=status))
    return pages, draw(st.lists(st.sampled_from(targets), min_size=1, max_size=2, unique=True))
