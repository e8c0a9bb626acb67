from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.auditing import titled
from tests.cli import Cli
from tests.sites import Server, moved

RISKY = "</script><img src=x onerror=alert(1)>"
CHAPTERS = [f"/book/{n:02}" for n in range(30)]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    cli = Cli(tmp_path_factory.mktemp("report"))
    title = RISKY.replace("<", "&lt;")
    routes = {target: titled(title, "/", "/gone", text=target) for target in CHAPTERS}
    home = titled(
        "Home", *CHAPTERS, "/old", "/über my file" + "long" * 60, "#lost", "javascript://a b/", "/book/07#x"
    )
    site = Server({"/": titled("Home", "/mended", "/gone"), "/old": moved("/book/00"), **routes})
    cli.crawl(site.url())
    site.routes |= {"/": home, "/mended": titled("Mended")}
    cli.crawl(site.url().replace("//", "//me:secret@"), TRAPS_ENABLED=False)
    site.close()
    cli.run("audit", "out", "--html", "report.html", code=1)
    return cli.folder / "report.html"


def in_browser(test):
    """Hand `test` the open report, which must load nothing else and meet no error."""

    def visit(chromium, report):
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=chromium).new_page()
            events = []
            for event in ("request", "console", "pageerror", "dialog"):
                page.on(event, lambda happened: events.append(happened))
            page.goto(report.as_uri())
            test(page)
            assert [getattr(each, "url", each) for each in events] == [report.as_uri()]

    def on_a_thread(chromium, report):
        with ThreadPoolExecutor() as pool:  # this one has the reactor's loop, which Playwright cannot share
            pool.submit(visit, chromium, report).result()

    return on_a_thread


def rows(table):
    return [row.split() for row in table.locator("tr").all_inner_texts()]


@in_browser
def test_the_summary_and_charts_count_the_crawl(page):
    assert page.locator(".totals dd").all_inner_texts() == ["34", "4", "1", "9"]
    assert rows(page.get_by_role("table", name="Status codes")) == [["200", "31"], ["302", "1"], ["404", "2"]]
    assert [row[-1] for row in rows(page.get_by_role("table", name="Click depth"))] == ["1", "32", "1"]
    assert rows(page.locator("#most-linked tbody"))[:2] == [["/", "Home", "30"], ["/gone", "404", "30"]]


@in_browser
def test_findings_filter_sort_and_unfold_by_keyboard(page):
    addresses = page.locator("#finding-list .address")
    expect(addresses.first).to_have_text("/gone")
    page.get_by_label("Sort").select_option("address")
    expect(addresses.first).to_contain_text("The whole site")

    page.get_by_role("radio", name="All").press("ArrowRight")
    expect(addresses).to_have_count(2)
    page.get_by_label("Filter").fill("BOOK/29")
    expect(addresses).to_have_text(["/gone"])

    page.locator("#findings").get_by_text("Linked from 30 pages").press("Enter")
    page.locator(".sources").get_by_role("button").press("Enter")
    expect(page.locator(".sources a")).to_have_text(CHAPTERS)
    expect(page.locator(".sources a").nth(20)).to_be_focused()


@in_browser
def test_it_opens_with_what_to_fix_first_and_what_changed(page):
    first = page.locator("#first-list .address").all_inner_texts()
    assert (first[0], len(first)) == ("/gone", 8)
    expect(page.locator("#fixed-list .address a").first).to_have_text("/mended")
    expect(page.locator("#new-list")).to_contain_text("/#lost")
    expect(page.locator("#new-list")).not_to_contain_text("/gone")


@in_browser
def test_an_address_is_shown_and_found_as_people_spell_it(page):
    for words in "ÜBER my file", "%C3%BCber%20my":
        page.get_by_label("Filter").fill(words)
        expect(page.locator("#finding-list .address")).to_contain_text(["/über my file"])


@in_browser
def test_the_tree_opens_a_folder_at_a_time(page):
    tree = page.locator("#tree")
    expect(tree.locator("summary").first).to_contain_text("2 failed")
    expect(tree.get_by_role("link", name="07")).to_have_count(0)
    tree.get_by_text("book/").click()
    expect(tree.get_by_role("link", name="07")).to_be_visible()


@in_browser
def test_pages_text_stays_text(page):
    expect(page.locator("#finding-list")).to_contain_text("javascript://a b/")
    page.get_by_label("Filter").fill("onerror")
    expect(page.locator("#finding-list")).to_contain_text(RISKY)
    expect(page.locator("img, a[href^=javascript]")).to_have_count(0)
    assert "secret" not in page.content()


@in_browser
def test_it_fits_a_phone_and_follows_its_dark_mode(page):
    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.set_viewport_size({"width": 320, "height": 600})
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
