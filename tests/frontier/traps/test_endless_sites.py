"""Endless sites end by themselves, and the real pages among them are reached."""

import itertools
import random
import re
import string
import uuid
from datetime import date, datetime, timedelta
from urllib.parse import parse_qsl, urlencode

import pytest

from tests.frontier.traps.model_crawl import Page, footed, number, simulate, tokens
from tests.sites import spelled

MONTHS = {
    "en": "January February March April May June July August September October November December",
    "fr": "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "ru": "январь февраль март апрель май июнь июль август сентябрь октябрь ноябрь декабрь",
    "ja": "1月 2月 3月 4月 5月 6月 7月 8月 9月 10月 11月 12月",
}
WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]


@pytest.fixture(params=[1, 50], ids="{} in flight".format)
def crawl(request):
    return lambda site, start="/", **options: simulate(site, start, in_flight=request.param, **options)


def loop(*hrefs, text="Not found"):
    return lambda target: Page(text.format(target=target, crumbs=target.replace("/", " > ")), list(hrefs))


def counter(target):
    return Page(f"No events in month {number(target)}", [f"/cal?m={number(target) + by}" for by in (1, -1)])


def decade(target):
    years = range(number(target) + 1, number(target) + 11)
    return Page("Pick a year\n" + " ".join(map(str, years)), [f"/cal?year={year}" for year in years])


def ticked_boxes(target):
    ticked = set(target.partition("=")[2].split(",")) - {""}
    hrefs = ["/shop?colour=" + ",".join(sorted(ticked ^ {spelled(n)})) for n in range(20)]
    return Page("Nothing in " + ",".join(sorted(ticked)), hrefs)


def clock():
    for tick in itertools.count():
        now = datetime(2027, 1, 2) + timedelta(seconds=tick * 1.2345)
        yield f"{now.isoformat()} in 0.{tick * 7919 % 9973} s, request {uuid.UUID(int=tick * 3**70 % 2**128)}"


def calendar(address, views=("month",), language="en", events=()):
    """`address` formats the URL of a `view` of a `day`. With a day view, a month is a grid of links."""

    def link(view, day):
        day = {"month": day.replace(day=1), "week": day - timedelta(day.weekday()), "day": day}[view]
        return address(view, day)

    def site(target):
        if target.startswith("/event/"):
            return Page(f"All about {spelled(number(target))}")
        view, day = (views[0], date(2027, 1, 1)) if target == "/cal" else view_and_day(target)
        length = {"month": 31, "week": 7, "day": 1}[view]
        days = [day + timedelta(n) for n in range(length)]
        hrefs = [link(view, day - timedelta(1)), link(view, day + timedelta(length))]
        hrefs += [link(other, each) for other in views if other != view for each in days]
        title = f"{WEEKDAYS[day.weekday()]} {day.day} {MONTHS[language].split()[day.month - 1]} {day.year}"
        due = [each.toordinal() for each in days if each in events]
        lines = [title, *map(str, days), *map(spelled, due)]
        return Page("\n".join(lines), hrefs + [f"/event/{n}" for n in due])

    return site


def view_and_day(target):
    if "time=" in target:
        fields = (date(1970, 1, 1) + timedelta(seconds=number(target))).timetuple()[:3]
    else:
        fields = [*map(int, re.findall(r"\d+", re.sub(r"(\d{4})(\d\d)(\d\d)", r"\1-\2-\3", target)))]
    view = next((view for view in ALL_VIEWS if view in target), "day" if len(fields) == 3 else "month")
    return view, date(*[*fields, 1][:3])


def in_path(view, day):
    return f"/cal/{day:%Y/%m}" if view == "month" else f"/cal/{day:%Y/%m/%d}" + "/week" * (view == "week")


def in_query(view, day):
    return f"/cal?view={view}&date={day}"


def packed(view, day):
    return f"/cal/{view}/{day:%Y%m%d}"


def in_seconds(view, day):
    return f"/cal.php?view={view}&time={(day - date(1970, 1, 1)).days * 86400}"


def in_fields(view, day):
    return f"/?app=cal&view={view}&y={day.year}&m={day.month}" + f"&d={day.day}" * (view != "month")


def with_sessions(address, ids, *, per_link=False, pages=40):
    def site(target):
        n = next((n for n in range(pages) if re.search(rf"\bw{spelled(n)}\b", target)), 0)
        session = next(ids)
        linked = [m for m in (0, 1, 2, 2 * n + 1, 2 * n + 2) if m < pages]
        hrefs = [address.format(page="w" + spelled(m), id=next(ids) if per_link else session) for m in linked]
        return Page(f"Welcome\nAbout {spelled(n)}", hrefs)

    return site


def past_the_end(hrefs):
    def site(target):
        n = number(target)
        rows = [spelled(n * 10 + row) for row in range(10)] if n <= 30 else ["No results"]
        pager = " ".join(str(number(href)) for href in hrefs(n))
        return Page("\n".join([f"Page {n}, items {n * 10}-{n * 10 + 9}", *rows, pager]), hrefs(n))

    return site


ALL_VIEWS = ("month", "week", "day")
ALPHANUMERIC = string.ascii_letters + string.digits

# name: (site, start, most requests)
ENDLESS = {
    "path": lambda: (loop("more/"), "/loop/", 250),
    "branching path": lambda: (loop("a/", "b/", "c/", "d/", "e/"), "/loop/", 500),
    "path that is echoed": lambda: (loop("a/", "b/", text="No {target} here\n{crumbs}"), "/loop/", 400),
    "path of counters": lambda: (lambda t: Page("Folder", [f"{t.count('/')}/"]), "/loop/", 250),
    "growing query": lambda: (lambda t: Page(f"Nothing for {t}", [t + "&q=1"]), "/t?q=1", 250),
    "branching query": lambda: (lambda t: Page("Nothing", [t + "&a=1", t + "&b=2"]), "/t?q=1", 400),
    "growing search": lambda: (lambda t: Page(t[5:].replace("+", " "), [t + "+a", t + "+b"]), "/s?q=a", 400),
    "nested return address": lambda: (lambda t: Page("Sign in", ["/in?" + urlencode({"to": t})]), "/in", 250),
    "ticked boxes": lambda: (ticked_boxes, "/shop?colour=", 1500),
    "years in tens": lambda: (decade, "/cal?year=2020", 300),
    "redirects": lambda: (lambda t: Page(None, [f"/r/{number(t) + 1}"]), "/r/1", 250),
    "months by number": lambda: (counter, "/cal?m=5000", 300),
    "months with a clock": lambda: (footed(counter, clock()), "/cal?m=5000", 300),
    "months with a hex token": lambda: (footed(counter, tokens()), "/cal?m=5000", 300),
    "months with a short token": lambda: (footed(counter, tokens(ALPHANUMERIC, 8)), "/cal?m=5000", 400),
    "months with a base 36 token": lambda: (
        footed(counter, tokens(ALPHANUMERIC[26:].lower(), 8)),
        "/cal?m=5000",
        400,
    ),
    **{
        f"months in {lang}": lambda lang=lang: (calendar(in_path, language=lang), "/cal", 400)
        for lang in MONTHS
    },
    "days": lambda: (calendar(in_query, ["day"]), "/cal", 700),
    **{
        f"three views {address.__name__}": lambda address=address: (
            calendar(address, ALL_VIEWS),
            "/cal",
            1200,
        )
        for address in (in_path, packed, in_seconds, in_fields)
    },
    "three views with a clock": lambda: (footed(calendar(in_query, ALL_VIEWS), clock()), "/cal", 1200),
    "next page": lambda: (past_the_end(lambda n: [f"/list?page={n + 1}"]), "/list?page=1", 300),
    "row of pages": lambda: (past_the_end(lambda n: [f"/l/{n + by}" for by in range(1, 6)]), "/l/1", 700),
}
SESSIONS = {
    "parameter": lambda: with_sessions("/{page}?sid={id}", tokens()),
    "counter": lambda: with_sessions("/{page}?sid={id}", itertools.count()),
    "cache buster": lambda: with_sessions("/{page}?_={id}", itertools.count(1798761600000), per_link=True),
    "first segment": lambda: with_sessions("/{id}/{page}", tokens(string.ascii_lowercase)),
    "last segment": lambda: with_sessions("/site/{page}/{id}", tokens(ALPHANUMERIC), per_link=True),
}


@pytest.mark.parametrize("name", ENDLESS)
def test_an_endless_site_ends_under_one_pattern(crawl, name):
    site, start, most = ENDLESS[name]()
    assert len(crawl(site, start, most=most).patterns) == 1


@pytest.mark.parametrize("name", SESSIONS)
def test_ever_new_sessions_end_and_every_page_is_reached(crawl, name):
    fetched = crawl(SESSIONS[name](), most=2500).fetched
    names = {word for target in fetched for word in re.findall(r"\w+", target)}
    assert names >= {"w" + spelled(n) for n in range(40)}


@pytest.mark.parametrize(
    ("address", "views"),
    [(in_path, ["month"]), (in_path, ALL_VIEWS), (in_query, ALL_VIEWS), (in_fields, ALL_VIEWS)],
)
def test_events_are_reached_across_empty_years(crawl, address, views):
    events = {date(year, 6, 15) for year in range(2018, 2040, 3)}
    assert crawl(calendar(address, views, events=events), "/cal", most=2000).count("/event/") == len(events)


def shop(products, filters, values, *, in_path=False, base=None, spell=str, separator="\n"):
    """The last tenth of the products fit no filter, so only the end of the plain list has them."""
    dice = random.Random(0)
    traits = [{f"f{k}": spell(dice.randrange(values)) for k in range(filters)} for _ in range(products)]
    choices = [(f"f{k}", spell(value)) for k in range(filters) for value in range(values)]
    fits = {c: {n for n in range(products * 9 // 10) if traits[n][c[0]] == c[1]} for c in choices}

    def address(query):
        if in_path:
            return "/shop" + "".join(f"/{name}-{value}" for name, value in sorted(query.items()))
        return "/shop?" + "&".join(
            f"{name}={value}" for name, value in sorted((query | (base or {})).items())
        )

    def site(target):
        if target.startswith("/product/"):
            return Page(f"About {spelled(number(target))}", ["/shop"])
        query = dict(re.findall(r"/(\w+)-(\w+)", target) if in_path else parse_qsl(target[6:]))
        start = int(query.pop("page", 0)) * 12
        chosen = [fits[choice] for choice in query.items() if choice in fits]
        fitting = sorted(set.intersection(*chosen)) if chosen else range(products)
        fitting = fitting[::-1] if query.get("sort") == "down" and chosen else fitting
        shown = fitting[start : start + 12]
        more = [query | {name: value} for name, value in [*choices, ("sort", "down")] if name not in query]
        more += [query | {"page": start // 12 + 1}] * (len(fitting) > start + 12)
        text = f"{len(fitting)} results\n" + separator.join(map(spelled, shown))
        return Page(text, [*map(address, more), *(f"/product/{n}" for n in shown)])

    return site


@pytest.mark.parametrize(
    ("products", "filters", "values", "options", "most"),
    [
        (240, 8, 3, {}, 3000),
        (240, 8, 3, {"separator": " "}, 3000),
        (240, 8, 3, {"in_path": True, "spell": spelled}, 3000),
        (240, 8, 3, {"base": {"route": "list", "category": "7"}}, 3000),
        (1000, 5, 5, {"spell": spelled}, 7000),
    ],
)
def test_filters_end_and_every_product_is_reached(products, filters, values, options, most):
    result = simulate(shop(products, filters, values, **options), "/shop", in_flight=50, most=most)
    assert result.count("/product/") == products
    assert 1 <= len(result.patterns) <= 2


def test_traps_end_beside_a_long_list_that_does_not(crawl):
    def site(target):
        if target.startswith("/list"):
            return Page(spelled(number(target)), [f"/list?page={min(number(target) + 1, 3000)}"])
        if target == "/":
            return Page("Home", ["/list?page=1", "/cal?m=5000", "/loop/"])
        return counter(target) if target.startswith("/cal") else loop("a/", "b/")(target)

    result = crawl(site, most=3600)
    assert (result.count("/list"), result.patterns) == (3000, {"/cal?m=*", "/loop/**"})


@pytest.mark.parametrize("name", ["months by number", "branching path", "three views in_path"])
def test_a_trap_ends_however_often_the_crawl_is_resumed(name):
    site, start, most = ENDLESS[name]()
    assert simulate(site, start, most=most * 2, resume_every=40).cut
