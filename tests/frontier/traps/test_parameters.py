"""A parameter that only reorders or changes nothing is learnt. One that matters anywhere is left alone."""

import itertools
import random
from urllib.parse import parse_qsl, quote, urlencode

import pytest

from tests.frontier.traps.model_crawl import NOT_FOUND, Page, footed, number, simulate, tokens
from tests.sites import spelled


def split(target):
    path, _, query = target.partition("?")
    return path, dict(parse_qsl(query))


def table(name, *, rows=60, per_page=60, carried="back"):
    """A list that sorts by any order of six columns. Its links to the rows carry the way back."""

    def site(target):
        path, query = split(target)
        if path != "/list":
            return Page(f"Record {spelled(number(path))}", ["/list"])
        order, page = query.get(name, ""), int(query.get("p", 0))
        columns = order.split(".") if order else []
        more = [{name: ".".join([c, *(d for d in columns if d != c)])} for c in "abcdef"]
        more += [query | {"p": page + 1}] * ((page + 1) * per_page < rows)
        shown = random.Random(order).sample(range(rows), rows)[page * per_page :][:per_page]
        back = f"?{carried}={quote(urlencode(query))}" if query else ""
        links = [f"/list?{urlencode(each)}" for each in more] + [f"/row/{n}{back}" for n in shown]
        return Page(" ".join(map(spelled, shown)), links)

    return site


@pytest.mark.parametrize("in_flight", [1, 50])
@pytest.mark.parametrize(
    ("name", "options"),
    [("o", {}), ("x", {}), ("sort", {"rows": 200, "per_page": 20}), ("x", {"rows": 200, "per_page": 50})],
)
def test_sortings_end_and_every_row_is_reached_by_its_plain_url(name, options, in_flight):
    crawl = simulate(table(name, **options), "/list", in_flight=in_flight, most=1000, resume_every=150)
    assert crawl.fetched >= {f"/row/{n}" for n in range(options.get("rows", 60))}
    assert crawl.redundant == {name, "back"}


def test_rows_that_all_read_alike_and_are_linked_only_by_variants_are_all_reached():
    lists = table("o", rows=500, per_page=100)

    def site(target):
        if target.startswith("/list"):
            return Page("Rows", lists(target).hrefs)
        n = number(split(target)[0])
        return Page("Record", [f"/row/{n}/history"]) if n < 500 else NOT_FOUND

    assert simulate(site, "/list").fetched >= {f"/row/{n}" for n in range(500)}


def articles(size, hrefs, variant=lambda n, query: ""):
    def site(target):
        path, query = split(target)
        if path == "/":
            return Page("Home", [f"/post/{spelled(n)}-{n}" for n in range(size)])
        n = number(path.replace("-", "/"))
        return Page(f"About {spelled(n)}\n{variant(n, query)}", [path + href for href in hrefs(n)])

    return site


def replies(n):
    return [f"?replytocom={n * 10 + comment}" for comment in range(10)]


@pytest.mark.parametrize("footers", [itertools.repeat(""), tokens(), itertools.count(10**6)])
def test_a_parameter_that_changes_nothing_is_not_explored(footers):
    crawl = simulate(footed(articles(100, replies), footers), most=450)
    assert crawl.redundant == {"replytocom"}


def test_it_is_learnt_also_where_the_plain_pages_were_not_read():
    def site(target):
        path = split(target)[0]
        return Page(path[1:], [f"/{spelled(n)}" for n in range(300)] if path == "/" else [f"{path}?ref=nav"])

    assert simulate(site, most=420).redundant == {"ref"}


def test_a_value_that_changes_nothing_does_not_speak_for_the_next():
    def site(target):
        path, query = split(target)
        if path == "/":
            return Page("Home", [f"/tag/{n}" for n in range(80)])
        n, page = number(path), int(query.get("page", 1))
        # The one tag with a second page is found only after `page=1` has been judged.
        more = {79: ["/tag/90?page=1"], 90: ["/tag/100?page=1"], 100: ["/tag/500"], 500: ["/tag/500?page=2"]}
        return Page(spelled(n * 10 + page), [f"{path}?page=1", *more.get(n, [])])

    crawl = simulate(site, in_flight=1)
    assert crawl.redundant == {"page"}
    assert "/tag/500?page=2" in crawl.fetched


@pytest.mark.parametrize(
    "variant",
    [
        lambda n, query: spelled(1000 + n) * (bool(query) and n >= 180),
        lambda n, query: "4.50" if query else "4.20",
        lambda n, query: "" if query else "In stock",
    ],
    ids=["only the last pages are translated", "one figure", "a line is missing"],
)
def test_a_parameter_that_matters_is_followed(variant):
    crawl = simulate(articles(200, lambda n: ["?lang=de"], variant), in_flight=1)
    assert (len(crawl.fetched), crawl.redundant) == (401, set())


def test_a_parameter_that_matters_elsewhere_is_followed_there():
    posts = articles(100, lambda n: [f"?p={m}" for m in range(6)])

    def site(target):
        if target.startswith("/list"):
            return Page(spelled(5000 + number(target)), [f"/list?p={min(number(target) + 1, 50)}"])
        page = posts(target)
        return Page(page.text, page.hrefs + ["/list?p=1"] * (target == "/"))

    crawl = simulate(site)
    assert (crawl.redundant, crawl.count("/list")) == ({"p"}, 50)


def test_a_sorting_that_shows_rows_which_nothing_else_does_is_followed():
    def site(target):
        path, query = split(target)
        if path != "/top":
            return Page(spelled(number(path)))
        first = max(ord(query.get("sort", "A")[-1]) - ord("a") - 12, 0) * 10
        sortings = [f"/top?sort={kind}{letter}" for letter in "abcdefghijklmnopqrstuvwxyz" for kind in "xyz"]
        return Page("Top ten", sortings + [f"/row/{n}" for n in range(first, first + 10)])

    assert simulate(site, "/top", in_flight=1).count("/row/") == 140


def test_a_parameter_that_the_site_adds_by_a_redirect_is_kept():
    posts = articles(100, lambda n: [f"?view={m}" for m in range(6)])

    def site(target):
        if target == "/post/late-500":
            return Page(None, [f"{target}?view=1"])
        page = posts(target)
        return Page(
            page.text, page.hrefs + ["/post/late-500?view=2"] * target.startswith(f"/post/{spelled(99)}")
        )

    crawl = simulate(site, in_flight=1)
    assert crawl.redundant == {"view"}
    assert crawl.count("/post/late-500?") >= 1


def test_of_two_parameters_that_each_name_the_page_one_stays():
    def site(target):
        query = split(target)[1]
        n = int(query.get("id") or query.get("slug", "s0")[1:])
        return Page(f"Strip {n}", [f"/s?id={m}&slug=s{m}" for m in range(1, 101)] * (not query))

    fetched = simulate(site, "/s").fetched
    assert {number(target) for target in fetched - {"/s"}} == set(range(1, 101))


def test_a_parameter_that_every_link_has_is_kept():
    def site(target):
        n = int(split(target)[1]["n"])
        return Page(f"Strip {n}", [f"/s?app=comic&n={n + 1}"] * (n < 100)) if n <= 100 else NOT_FOUND

    crawl = simulate(site, "/s?app=comic&n=1")
    assert (crawl.count("/s?app=comic&n="), len(crawl.fetched), crawl.cut) == (100, 100, {})
