"""A crawl with no network, fast enough to put whole sites through the trap detector."""

import itertools
import random
import re
import string
from collections import deque
from dataclasses import dataclass, field
from urllib.parse import urljoin

from webcrawler.frontier.traps import Traps
from webcrawler.web.kinds import pattern
from webcrawler.web.novelty import fingerprint

ORIGIN = "https://site.example"


@dataclass
class Page:
    text: str | None  # None for a redirect, an error or a download
    hrefs: list = field(default_factory=list)
    pictures: list = field(default_factory=list)


@dataclass
class Crawl:
    fetched: set = field(default_factory=set)
    cut: set = field(default_factory=set)
    read: int = 0

    @property
    def patterns(self):
        return {pattern(ORIGIN + target).removeprefix(ORIGIN) for target in self.cut}

    def count(self, prefix):
        return sum(target.startswith(prefix) for target in self.fetched)


def simulate(site, start="/", *, in_flight=10, most=30_000, resume_every=None):
    """Crawl `site`, a function from a target to a Page, first in first out. Answers come in any order."""
    order, traps, crawl = random.Random(in_flight), Traps(), Crawl()
    queue, flying, seen = deque([(start, 0)]), [], {start}

    def is_cut(target, mark):
        if verdict := traps.cuts(ORIGIN + target, mark):
            crawl.cut.add(target)
            seen.remove(target)
        return verdict

    while queue or flying:
        while queue and len(flying) < in_flight:
            if not is_cut(*(waiting := queue.popleft())):
                flying.append(waiting)
        if not flying:
            break
        target, mark = flying.pop(order.randrange(len(flying)))
        url, page, sketch = ORIGIN + target, site(target), None
        if traps.wants_text(url, mark) and page.text is not None:
            sketch = fingerprint(url, page.text, page.pictures)
            crawl.read += 1
        links = (href if href.startswith("/") else urljoin(target, href) for href in page.hrefs)
        new = [link for link in dict.fromkeys(links) if link not in seen]
        mark = traps.observe(url, mark, sketch, [ORIGIN + link for link in new])
        seen.update(new)
        queue.extend((link, mark) for link in new if not is_cut(link, mark))
        crawl.fetched.add(target)
        crawl.cut.discard(target)
        assert len(crawl.fetched) <= most, f"still going at {target}"
        if resume_every and len(crawl.fetched) % resume_every == 0:
            traps = Traps(traps.save())
    return crawl


def number(target):
    return int(re.findall(r"-?\d+", target)[-1])


def tokens(alphabet=string.hexdigits[:16], length=16):
    dice = random.Random(0)
    return ("".join(dice.choices(alphabet, k=length)) for _ in itertools.count())


def footed(site, footers):
    def footed_site(target):
        page = site(target)
        return Page(f"{page.text}\nServed as {next(footers)}", page.hrefs)

    return footed_site
