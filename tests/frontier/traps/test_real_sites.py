"""Real sites that look like traps are crawled whole."""

import random

import pytest

from tests.frontier.traps.model_crawl import Page, footed, number, simulate, tokens
from tests.sites import spelled
from webcrawler.frontier.traps.sampling import Sampler


def chain(size, text, address="/list?page={}", pictures=lambda n: []):
    def site(target):
        n = number(target)
        return Page(text(n), [address.format(n + 1)] * (n < size), pictures(n))

    return site, address.format(1), size


def tree(size, text, fan):
    def site(target):
        n = number(target)
        return Page(text(n), [f"/p/{child}" for child in range(n * fan + 1, min(size, (n + 1) * fan + 1))])

    return site, "/p/0", size


def index(lists, each, item, listing="/list?page={}", address="/item/{}"):
    """Lists that all read the same, with `each` items on each."""
    numbers = {listing.format(n): n for n in range(lists)}

    def site(target):
        if (n := numbers.get(target)) is None:
            return item(number(target))
        items = [address.format(1000 + n * each + row) for row in range(each)]
        return Page("Archive\nmore", items + [listing.format(n + 1)] * (n + 1 < lists))

    return site, listing.format(0), lists * (each + 1)


def through_redirects(target):
    n = number(target)
    if target.startswith("/list/"):
        return Page("Archive", [f"/go/{n}", *[f"/list/{n + 1}"] * (n < 600)])
    return Page(None, [f"/item/{n}"]) if target.startswith("/go/") else article(n)


def albums(size):
    def site(target):
        if target == "/":
            return Page("Albums", [f"/album/{n}" for n in range(size)])
        if target.startswith("/album/"):
            return Page("Album", [f"/photo/{number(target) * 3 + n}" for n in range(3)])
        return photo(number(target))

    return site, "/", 1 + size * 4


def mirrors(address, copies, size=400, fan=5, banner=""):
    """The same pages under each of `copies`. Each copy is linked only from the end of the one before."""
    where = {
        address.format(copy=copy, page=spelled(n)): (c, n)
        for c, copy in enumerate(copies)
        for n in range(size)
    }
    targets = {place: target for target, place in where.items()}

    def site(target):
        c, n = where[target]
        places = [(c, child) for child in range(n * fan + 1, (n + 1) * fan + 1)] + [(c + 1, 0)] * (
            n == size - 1
        )
        text = f"{banner.format(copies[c])}\nThe manual\nHow to {spelled(n)}"
        return Page(text, [targets[place] for place in places if place in targets])

    return site, targets[0, 0], len(where)


def babble(n):
    return " ".join(random.Random(n).choices([spelled(word) for word in range(20)], k=30))


def readings(n):
    return "\n".join(f"{random.Random(n * 5 + row).uniform(0, 9999):.2f}" for row in range(5))


def article(n):
    return Page(spelled(n))


def photo(n):
    return Page("Our holiday", pictures=[f"/img/{n}.jpg?v=3"])


VERSIONS = [f"3.{minor}" for minor in range(12)]

# name: (site, start, pages)
REAL = {
    "a word a page": lambda: chain(1500, spelled),
    "a word a page, and a token": lambda: (footed(chain(1500, spelled)[0], tokens()), "/list?page=1", 1500),
    "a word every fifty pages": lambda: chain(1500, lambda n: spelled(n // 50)),
    "Chinese": lambda: chain(1500, lambda n: f"第{n}页{chr(0x4E00 + n)}茶"),
    "numbers": lambda: chain(1500, readings),
    "serial numbers": lambda: chain(1500, lambda n: " ".join(f"SKU-{n * 10 + row}" for row in range(10))),
    "few words in a chain": lambda: chain(1500, babble, "/p/{}"),
    "few words in a tree": lambda: tree(10_000, babble, 50),
    "numbered pages": lambda: tree(10_000, "Page {}".format, 2),
    "constant lists": lambda: index(600, 3, article),
    "constant lists of one item": lambda: index(600, 1, article),
    "constant lists, one script": lambda: index(600, 3, article, "/index.php?page={}", "/index.php?id={}"),
    "constant lists, one parameter": lambda: index(600, 3, article, "/index.php?id={}", "/index.php?id={}"),
    "constant lists of photos": lambda: index(400, 10, photo),
    "constant lists of numbered pages": lambda: index(100, 50, lambda n: Page(f"Photo {n}")),
    "constant lists of downloads": lambda: index(100, 50, lambda n: Page(None)),
    "constant lists through redirects": lambda: (through_redirects, "/list/1", 1800),
    "photos out of a total": lambda: chain(1500, "Photo {} of 1500".format, "/photo/{}"),
    "albums": lambda: albums(1000),
    "photos by next": lambda: chain(1500, "Photo {}".format, "/photo/{}", lambda n: [f"/img/{n}.jpg"]),
    "photos from a script": lambda: chain(1500, lambda n: "Photo", "/photo/{}", lambda n: [f"/img?id={n}"]),
    "class names": lambda: tree(3000, lambda n: f"class {spelled(n)}Factory", 5),
    "versions": lambda: mirrors("/docs/{copy}/{page}.html", VERSIONS, banner="Version {}"),
    "versions of a book": lambda: mirrors("/{copy}/{page}", VERSIONS, fan=1),
    "languages": lambda: mirrors("/wiki?title={page}&lang={copy}", ["en", "de", "fr", "es", "it", "ja"]),
}


@pytest.mark.parametrize("name", REAL)
def test_a_real_site_is_crawled_whole(name):
    site, start, pages = REAL[name]()
    result = simulate(site, start, in_flight=50, resume_every=1000)
    assert (len(result.fetched), result.cut) == (pages, {})


@pytest.mark.parametrize("name", REAL)
def test_it_is_so_also_where_every_page_is_judged(name, monkeypatch):
    monkeypatch.setattr(Sampler, "picks", lambda self, url: True)
    site, start, pages = REAL[name]()
    result = simulate(site, start, in_flight=1)
    assert (len(result.fetched), result.cut) == (pages, {})


def test_the_text_of_an_ordinary_site_is_only_sampled():
    site, start, pages = chain(50_000, spelled)
    result = simulate(site, start, most=pages)
    assert len(result.fetched) == pages
    assert result.read < pages / 40
