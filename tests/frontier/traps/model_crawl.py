"""A crawl with no network, fast enough to put whole sites through the trap detector."""

import itertools
import random
import re
import string
from collections import deque
from dataclasses import dataclass, field
from urllib.parse import urljoin

from webcrawler.frontier.traps import Cut, ProbeResult, Review, Traps
from webcrawler.web.fingerprints import fingerprint
from webcrawler.web.url_shapes import pattern

ORIGIN = "https://site.example"


@dataclass
class Page:
    text: str | None  # None for a redirect, an error or a download
    hrefs: list = field(default_factory=list)
    pictures: list = field(default_factory=list)
    status: int = 200


NOT_FOUND = Page(None, status=404)


@dataclass
class Crawl:
    fetched: set = field(default_factory=set)
    cut: dict = field(default_factory=dict)
    probed: list = field(default_factory=list)
    redundant: set = field(default_factory=set)
    read: int = 0

    @property
    def patterns(self):
        return {pattern(ORIGIN + target).removeprefix(ORIGIN) for target in self.cut}

    def count(self, prefix):
        return sum(target.startswith(prefix) for target in self.fetched)


def simulate(site, start="/", *, in_flight=10, most=30_000, resume_every=None):
    """Crawl `site`, a function from a target to a Page, first in first out. Answers come in any order."""
    order, traps, crawl = random.Random(in_flight), Traps(), Crawl()
    queue, flying, taken = deque([(start, None, 0)]), [], {start}

    def get(target):
        assert len(crawl.fetched) + len(crawl.probed) < most, f"still going at {target}"
        try:
            page = site(target)
        except (
            LookupError,
            TypeError,
            ValueError,
            OverflowError,
        ):  # as a careless server fails on a made-up URL
            page = Page(None, status=500)
        links = (href if href.startswith("/") else urljoin(target, href) for href in page.hrefs)
        return page, list(dict.fromkeys(links))

    def is_cut(target, parent, mark):
        if not traps.cuts(ORIGIN + target, mark):
            return False
        crawl.cut[target] = Cut(ORIGIN + target, ORIGIN + parent, mark)
        taken.discard(target)
        if (plain := traps.parameters.plain_form(ORIGIN + target).removeprefix(ORIGIN)) != target:
            offer(plain, parent, mark)
        return True

    def offer(target, parent, mark):
        if target not in taken and not is_cut(target, parent, mark):
            taken.add(target)
            crawl.cut.pop(target, None)
            queue.append((target, parent, mark))

    def visit(target, parent, mark):
        url, (page, links), sketch = ORIGIN + target, get(target), None
        assert page.status != 500, target
        if traps.wants_text(url, mark) and page.text is not None:
            sketch = fingerprint(url, page.text, page.pictures)
            crawl.read += 1
        new = [link for link in links if link not in taken]
        if page.text is None and links:
            traps.observe_redirect(url, ORIGIN + links[0])
        mark = traps.observe(url, mark, sketch, [ORIGIN + link for link in new])
        for link in new:
            offer(link, target, mark)
        crawl.fetched.add(target)

    async def probe(url):
        for _ in range(20):
            page, links = get(target := url.removeprefix(ORIGIN))
            crawl.probed.append(target)
            if page.text is None and links:
                url = ORIGIN + links[0]
                continue
            sketch = None if page.text is None else fingerprint(url, page.text, page.pictures)
            return ProbeResult(url, page.status, [ORIGIN + link for link in links], sketch)
        return None

    def is_seen(url):
        return (target := url.removeprefix(ORIGIN)) in taken or target in crawl.cut

    def refill():
        while not queue and (again := finish(review.run(crawl.cut.values()))):
            crawl.redundant |= review.redundant_parameters
            for url, parent, mark in [cut for cut in crawl.cut.values() if cut.url in again]:
                offer(url.removeprefix(ORIGIN), parent.removeprefix(ORIGIN), mark)
        return queue

    review = Review(traps, probe, is_seen)
    while queue or flying or refill():
        while queue and len(flying) < in_flight:
            if not is_cut(*(waiting := queue.popleft())):
                flying.append(waiting)
        if flying:
            visit(*flying.pop(order.randrange(len(flying))))
            if resume_every and len(crawl.fetched) % resume_every == 0:
                traps = Traps(traps.save())
                review = Review(traps, probe, is_seen)
    return crawl


def finish(coroutine):
    """Run a coroutine that never has to wait."""
    try:
        coroutine.send(None)
    except StopIteration as stop:
        return stop.value
    raise AssertionError("it waited")


def number(target):
    return int(re.findall(r"-?\d+", target)[-1])


def tokens(alphabet=string.hexdigits[:16], length=16):
    dice = random.Random(0)
    return ("".join(dice.choices(alphabet, k=length)) for _ in itertools.count())


def footed(site, footers):
    def footed_site(target):
        page = site(target)
        return page if page.text is None else Page(f"{page.text}\nServed as {next(footers)}", page.hrefs)

    return footed_site
