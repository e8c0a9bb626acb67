"""A series that ends is crawled whole, however alike its pages are. One that only seems to end is not."""

import itertools
import random
import re
import uuid
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.frontier.traps.model_crawl import NOT_FOUND, ORIGIN, Page, finish, number, simulate, tokens
from tests.sites import spelled
from webcrawler.frontier.traps import Cut, ProbeResult
from webcrawler.frontier.traps.series import has_end, series_of

SIZE = 450


def archive(targets, beyond=lambda target: NOT_FOUND, start=0):
    """Pages that all read the same, each linked to the one before and the one after."""
    places = {target: n for n, target in enumerate(targets)}

    def site(target):
        if (n := places.get(target)) is None:
            return beyond(target)
        return Page("Strip", [targets[m] for m in (n - 1, n + 1) if 0 <= m < len(targets)])

    return site, targets[start], set(targets)


def numbered(address, **options):
    return archive([address.format(n) for n in range(1, SIZE + 1)], **options)


def dated(address, days=1):
    return archive([address.format(date(2015, 1, 1) + timedelta(n * days)) for n in range(SIZE)])


def tree(targets, fan=3):
    pages = {
        target: Page("Node", targets[n * fan + 1 : n * fan + fan + 1]) for n, target in enumerate(targets)
    }
    return lambda target: pages.get(target, NOT_FOUND), targets[0], set(targets)


def outline():
    paths = [path for depth in range(6) for path in itertools.product("1234", repeat=depth)]
    return tree(["/".join(["/t", *path]) for path in paths], fan=4)


def catalogue(target):
    """Any number is answered, as by a server that does not look at it closely."""
    n = number(target)
    return Page(f"Part {n}\nIn stock", [f"/part/{(n + step) % 1500}" for step in (1, 7)])


def with_comments():
    site, start, targets = numbered("/strip/{}")

    def commented(target):
        page = site(target.removesuffix("/comments"))
        if page.status == 200 and not target.endswith("comments"):
            page.hrefs.append(f"{target}/comments")
        return page

    return commented, start, targets | {f"{target}/comments" for target in targets}


def soft_404(target):
    return Page("No such strip", ["/strip/1", f"/login?next={target}", "/news/70000"])


FINITE = {
    "404": lambda: numbered("/strip/{}"),
    "500": lambda: numbered("/strip/{}", beyond=lambda target: Page(None, status=500)),
    "soft 404": lambda: numbered("/strip/{}", beyond=soft_404),
    "redirect to the first": lambda: numbered("/strip/{}", beyond=lambda target: Page(None, ["/strip/1"])),
    "the last page again": lambda: numbered("/s?n={}", beyond=lambda t: Page("Strip", [f"/s?n={SIZE - 1}"])),
    "no next link": lambda: numbered("/s/{}", beyond=lambda t: Page("Strip", [f"/s/{number(t) - 1}"])),
    "backwards": lambda: numbered("/strip/{}", start=-1),
    "from the middle": lambda: numbered("/strip/{}", start=SIZE // 2),
    "padded": lambda: numbered("/v2/P-{:05}.html"),
    "offsets": lambda: archive([f"/list?size=20&start={n * 20}" for n in range(SIZE)]),
    "among many parameters": lambda: numbered("/index.php?app=comic&view=strip&lang=en&id={}"),
    "deep down": lambda: numbered("/en/fun/comics/daily/strips/{}/"),
    "numbers like years": lambda: archive([f"/strip/{n}" for n in range(1850, 1850 + SIZE)]),
    "with gaps": lambda: archive([f"/part/{n}" for n in sorted(random.Random(0).sample(range(10**6), SIZE))]),
    "two numbers": lambda: archive([f"/book/{n // 20}/{n % 20}" for n in range(SIZE * 2)]),
    "days": lambda: dated("/strip/{:%Y/%m/%d}"),
    "days in a query": lambda: dated("/strip?day={}"),
    "packed days": lambda: dated("/strip/{:%Y%m%d}.html"),
    "months": lambda: archive([f"/cal/{2000 + n // 12}/{n % 12 + 1}" for n in range(SIZE)]),
    "names": lambda: archive([f"/strip/{spelled(n)}" for n in range(SIZE)]),
    "UUIDs": lambda: archive([f"/v1/strip/{uuid.UUID(int=n * 3**75 % 2**128)}" for n in range(SIZE)]),
    "a numbered tree": lambda: tree([f"/node/{n}" for n in range(SIZE * 2)]),
    "a tree of names": lambda: tree([f"/node/{spelled(n)}" for n in range(SIZE * 2)]),
    "an outline": outline,
    "a catalogue that wraps round": lambda: (catalogue, "/part/0", {f"/part/{n}" for n in range(1500)}),
    "pages under each page": with_comments,
}


@pytest.mark.parametrize("name", FINITE)
def test_a_series_that_ends_is_crawled_whole(name):
    site, start, targets = FINITE[name]()
    crawl = simulate(site, start, resume_every=300)
    assert (crawl.fetched, crawl.cut) == (targets, {})
    assert len(crawl.probed) < 25


def limited(site, is_valid):
    return lambda target: site(target) if is_valid(target) else NOT_FOUND


def days(target):
    day = date.fromisoformat(target[-10:])
    return Page("No events", [f"/cal/{day + timedelta(by)}" for by in (-1, 1)])


def steps(address, *by):
    return lambda target: Page("No events", [address.format(number(target) + each) for each in by])


def named_months(target):
    names = [spelled(n) for n in range(12)]
    n = number(target) * 12 + names.index(target.split("/")[-1])
    return Page("No events", [f"/cal/{m // 12}/{names[m % 12]}" for m in (n - 1, n + 1)])


def short_years(target):
    year, month = map(int, target.split("/")[2:])
    return Page("No events", [f"/cal/{year + month // 12}/{month % 12 + 1}"]) if month <= 12 else NOT_FOUND


def signed(target):
    def address(n):
        return f"/cal?m={n}&sig={n * 3**40 % 16**12:012x}z"

    n = int(re.search(r"m=(\d+)", target)[1])
    return Page("No events", [address(n + 1)]) if n == 0 or target == address(n) else NOT_FOUND


def checked_sessions(ids, address):
    given_out = {"/"}

    def site(target):
        links = [address.format(next(ids)) for _ in range(2)]
        given_out.update(links)
        return Page("Welcome", links)

    return limited(site, given_out.__contains__)


def by_way_of_redirects(target):
    n = number(target)
    return Page(None, [f"/cal/{n + 1}"]) if target.startswith("/next") else Page("No events", [f"/next/{n}"])


def counted_sessions(ids):
    return lambda target: Page("Welcome", [f"/s{next(ids)}/home" for _ in range(2)])


ENDLESS = {
    "days from 1970 to 2037": lambda: (
        limited(days, lambda t: "1970" <= t[5:9] <= "2037"),
        "/cal/2026-06-01",
    ),
    "days with no future": lambda: (limited(days, lambda t: t[5:9] <= "2026"), "/cal/2026-12-01"),
    "years up to 9999": lambda: (
        limited(steps("/cal/{}", 1, -1), lambda t: 0 < number(t) < 10_000),
        "/cal/2026",
    ),
    "months up to 9999": lambda: (limited(steps("/c?m={}", 1), lambda t: number(t) < 120_000), "/c?m=24312"),
    "months by name": lambda: (
        limited(named_months, lambda t: number(t) < 10_000),
        f"/cal/2026/{spelled(1)}",
    ),
    "years of two digits": lambda: (short_years, "/cal/26/1"),
    "below zero": lambda: (limited(steps("/l?start={}", -10), lambda t: number(t) <= 0), "/l?start=0"),
    "signed links": lambda: (signed, "/cal?m=0"),
    "by way of redirects": lambda: (by_way_of_redirects, "/cal/1"),
    "sessions that are checked": lambda: (checked_sessions(tokens(), "/home/{}"), "/"),
    "sessions that are counted": lambda: (counted_sessions(itertools.count()), "/"),
}


@pytest.mark.parametrize("name", ENDLESS)
def test_a_trap_that_refuses_some_urls_still_ends(name):
    assert simulate(*ENDLESS[name](), most=900).cut


def test_a_record_whose_number_is_common_elsewhere_is_asked_about_too():
    cut = Cut(f"{ORIGIN}/admin/shop/item/1/change/", f"{ORIGIN}/admin/shop/item/", 2)

    async def probe(url):
        return (
            ProbeResult(url, 200, [cut.url], None) if url == cut.parent else ProbeResult(url, 404, [], None)
        )

    assert finish(has_end([cut], None, probe, has_name=False))


def test_a_series_is_spared_and_its_endless_neighbour_is_not():
    strips, start, targets = numbered("/index.php?app=a&view=strip&n={}")
    months = steps("/index.php?app=a&view=month&n={}", 1)

    def site(target):
        if target == "/":
            return Page("Home", [start, "/index.php?app=a&view=month&n=1"])
        return months(target) if "month" in target else strips(target)

    assert simulate(site, most=SIZE + 300).fetched > targets


@pytest.mark.parametrize(
    "answer", [None, ProbeResult(f"{ORIGIN}/login", 200, [], None)], ids=["silence", "sign-in"]
)
def test_only_a_site_that_still_shows_the_series_can_say_that_it_ends(answer):
    async def probe(url):
        return answer

    assert not finish(has_end([Cut(f"{ORIGIN}/s/200", f"{ORIGIN}/s/199", 9)], None, probe, has_name=True))


TARGETS = st.lists(
    st.sampled_from([*"/?&=-%0129aF;", "2027", "20270101", "1798761600", "9" * 5000]), max_size=12
)


@given(TARGETS, TARGETS, st.booleans())
def test_any_url_can_be_asked_about_and_probes_stay_on_its_site(target, parent, has_name):
    async def probe(url):
        assert url.startswith(f"{ORIGIN}/")
        return ProbeResult(url, 200, [cut.url], None)

    cut = Cut(f"{ORIGIN}/{''.join(target)}", f"{ORIGIN}/{''.join(parent)}", 9)
    assert series_of(cut.url).startswith(f"{ORIGIN}/")
    assert finish(has_end([cut], None, probe, has_name=has_name)) in (True, False, None)
