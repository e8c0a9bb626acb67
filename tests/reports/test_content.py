"""What counts as main content, on a site and on a page alone."""

import pytest

from tests.reports.written import SITE, page, write_crawl
from tests.sites import spelled
from webcrawler.reports.content import learn_template, main_text
from webcrawler.store.contents import stored_page
from webcrawler.store.readable import readable_pages
from webcrawler.store.reader import open_crawl

PROMO = "Join our newsletter for weekly news on tea"
ARTICLE = '<meta property="og:type" content="article">'


def prose(number):
    return " ".join(spelled(100 * number + n) for n in range(40))


def paragraphs(*numbers):
    return "".join(f"<p>{prose(number)}</p>" for number in numbers)


def texts(folder, bodies):
    write_crawl(folder, [page(target, body=body) for target, body in bodies.items()])
    with open_crawl(folder) as crawl:
        template = learn_template(crawl)
        return {
            each.url.removeprefix(SITE): main_text(stored_page(crawl.db, each.content_id), template).split(
                "\n"
            )
            for each in readable_pages(crawl)
        }


def links(*labels):
    return "".join(f"<li><a href='/{label}'>{label}</a>" for label in labels)


def test_a_block_that_repeats_goes_but_a_heading_or_label_stays_with_its_own_text(tmp_path):
    def product(n):
        return f"""<h1>The Tea Shop</h1><div><div>{PROMO}</div><h1>Tea {n}</h1>
            <div>Price</div><div>{n} €</div>
            <h2>Brewing</h2><p>{prose(n)}</p><pre>pip install tea</pre>
            <table><tr><th>Origin<td>India</table>
            <p><a href=/{n}.pdf>Data sheet</a></p><p>{"In stock" if n % 4 else "Sold out"}</p>
            <h2>Keep in touch</h2><p>{PROMO}!</p><a href=/{n + 1}>Next</a></div>© Acme"""

    found = texts(tmp_path, {f"/{n}": product(n).replace("India", f"Estate {n}") for n in range(12)})
    assert found["/3"] == [
        *("Tea 3", "Price", "3 €", "Brewing", prose(3), "pip install tea"),
        *("Origin", "Estate 3", "Data sheet", "In stock"),
    ]


def test_a_menu_that_unfolds_around_each_page_goes_and_a_pages_own_list_stays(tmp_path):
    def chapter(n):
        menu = links("Home", "Guide", "Shop", "About", *(f"part-{n}-{k}" for k in range(6)))
        own = links(f"a{n}", f"b{n}", f"c{n}")
        return f"<div><ul>{menu}</ul></div><div><h1>Chapter {n}</h1><ul>{own}</ul></div>"

    assert texts(tmp_path, {f"/{n}": chapter(n) for n in range(8)})["/2"] == ["Chapter 2", "a2", "b2", "c2"]


def test_a_folder_may_have_a_template_of_its_own(tmp_path):
    bodies = {f"/docs/{n}": paragraphs(n) for n in range(30)}
    bodies |= {f"/blog/{n}": f"{paragraphs(50 + n)}<p>{PROMO}</p>" for n in range(10)}
    found = texts(tmp_path, bodies | {"/docs/news": f"{paragraphs(99)}<p>{PROMO}</p>"})
    assert (found["/blog/1"], found["/docs/news"]) == ([prose(51)], [prose(99), PROMO])


def test_copies_of_a_page_do_not_make_its_text_template(tmp_path):
    bodies = {f"/a?sort={n}": f"{paragraphs(1)}<!-- {n} -->" for n in range(9)}
    found = texts(tmp_path, bodies | {"/b": paragraphs(2), "/c": paragraphs(3)})
    assert found["/a?sort=0"] == [prose(1)]


def test_the_page_that_the_others_quote_keeps_its_text(tmp_path):
    found = texts(tmp_path, {f"/{n}": paragraphs(n, 9) for n in range(8)} | {"/about": paragraphs(9)})
    assert (found["/1"], found["/about"]) == ([prose(1)], [prose(9)])


TEASERS = "".join(f"<div class=card><h3><a href=/{n}>Other</a></h3>{paragraphs(n)}</div>" for n in (7, 8, 9))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"<div>Menu</div><div>{paragraphs(1, 2)}</div><div id=comments>{paragraphs(3, 4, 5)}</div>", [1, 2]),
        (
            f"<div>{paragraphs(1)}<div class=shareBox>Tell a friend</div>{paragraphs(2)}</div>{TEASERS}",
            [1, 2],
        ),
        (
            f"<div class=part>{paragraphs(1, 2, 3)}</div><div>Ad</div><div class=part>{paragraphs(4)}</div>",
            None,
        ),
        (f"<div>{paragraphs(1, 2)}<h2>More</h2><ul>{links('a', 'b')}</ul></div>", [1, 2]),
        (f"<div class=has-comments><div class=sidebar-layout>{paragraphs(1, 2)}</div></div>", [1, 2]),
        (f"<div class=a>{paragraphs(*range(8))}</div><div class=b>{paragraphs(8, 9)}</div>", range(10)),
    ],
    ids=["comments", "teasers", "split", "pointers", "misleading names", "split unevenly"],
)
def test_an_article_alone_is_found_by_its_prose(tmp_path, body, expected):
    wanted = [*map(prose, expected)] if expected else [*map(prose, (1, 2, 3)), "Ad", prose(4)]
    assert texts(tmp_path, {"/": ARTICLE + body})["/"] == wanted


def test_a_page_that_is_no_article_keeps_the_facts_around_its_text(tmp_path):
    body = f"<div>Imprint</div><div><h1>Pot</h1><div>12 €</div><div>{paragraphs(1, 2)}</div></div>"
    assert texts(tmp_path, {"/": body})["/"] == ["Pot", "12 €", prose(1), prose(2)]


def test_a_sites_article_loses_its_comments_and_keeps_its_date(tmp_path):
    def post(n):
        return f"""{ARTICLE}<p>{PROMO}</p><h1>Post {n}</h1><p class=date>May {n}</p>{paragraphs(n)}
            <div class=comments>{paragraphs(20 + n)}</div>"""

    assert texts(tmp_path, {f"/{n}": post(n) for n in range(5)})["/1"] == ["Post 1", "May 1", prose(1)]


def test_a_heading_outside_the_marked_content_joins_it(tmp_path):
    body = (
        "<title>Pots | Shop</title><header><h1><a href=/>Shop</a></h1><h1>Pots</h1></header><main>Clay</main>"
    )
    assert texts(tmp_path, {"/": body})["/"] == ["Pots", "Clay"]


def test_markup_of_any_depth_is_read(tmp_path):
    assert texts(tmp_path, {f"/{n}": "<div>" * 3000 + prose(n) for n in range(3)})["/1"] == [prose(1)]
