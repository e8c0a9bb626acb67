"""The screens about a stored crawl, in a real browser."""

import csv
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.service.visiting import NARROW, folder_of, follow, press, rows_of, spill, visit
from tests.sites import Answer, Server, html, moved, spelled
from webcrawler.service.folder_settings import read_settings

PRODUCTS = [f"/shop/{shelf}/{spelled(number)}.html" for shelf in ("black", "green") for number in range(12)]
CHAIN = [f"/{spelled(number)}" for number in range(100, 160)]


def titled(title, *hrefs, text=""):
    return html(*hrefs, head=f"<title>{title}</title>", text=text or f"All about {title}.")


@pytest.fixture(scope="module")
def site(shared):
    """Crawled whole, then with two pages edited and a limit of 2, and then whole again."""
    site = Server(
        {target: titled(target, "/", text=f"tea {target}") for target in PRODUCTS}
        | {target: titled(target, *CHAIN[number + 1 : number + 2]) for number, target in enumerate(CHAIN)}
        | {
            "/": titled("Home", "/prices", "/%C3%BCber%20uns", "/old", *PRODUCTS, CHAIN[0]),
            "/prices": titled("Prices", text="Sencha costs 4 euros."),
            "/%C3%BCber%20uns": titled("Café", "/prices", "/my%20file"),
            "/old": moved("/prices"),
        }
    )
    site.routes["/%C3%BCber%20uns"].headers["X-Served-By"] = "teapot"

    def crawl(**fields):
        assert (
            shared.submit("/ui/start", url=site.url(), render="never", keywords="tea", **fields).status == 303
        )
        assert shared.settle()["error"] is None

    crawl()
    site.routes["/prices"] = titled("Prices", text="Sencha costs 5 euros.")
    site.routes[PRODUCTS[0]] = titled(PRODUCTS[0], "/", text="tea is sold out")
    crawl(limit=2)
    crawl()
    yield site
    site.close()


def test_changes_pass_over_a_trial_and_any_two_crawls_can_be_compared(browse, shared, site):
    @browse
    def _(page):
        page.goto(shared.origin)
        expect(rows_of(page, site).locator(".badge")).to_have_text(["Complete", "Cut short"])
        visit(page, shared, "changes", site)
        expect(page.locator(".report .url")).to_have_text(["/prices", PRODUCTS[0]])
        expect(page.locator("ins")).to_contain_text(["Sencha costs 5 euros.", "tea is sold out"])
        page.get_by_label("From").select_option(index=1)
        press(page, "Compare")
        expect(page.locator("main")).to_contain_text("No changes in the pages that both crawls reached")

        visit(page, shared, "page", site, url=site.url("/prices"), tab="history")
        expect(page.locator("del")).to_contain_text("Sencha costs 4 euros.")
        expect(page.locator(".rows > li")).to_have_count(2)


def test_the_table_is_sorted_filtered_and_downloaded(browse, shared, site):
    @browse
    def _(page):
        visit(page, shared, "pages", site)
        addresses = page.locator("tbody .url")
        follow(page, "Links in")
        expect(addresses.first).to_have_text("/")
        expect(addresses.nth(1)).to_have_text("/prices")
        follow(page, "Failed")
        expect(addresses).to_have_text(["/my file"])
        follow(page, "All")
        page.get_by_role("searchbox").fill("ÜBER")
        press(page, "Filter")
        expect(addresses).to_have_text(["/über uns"])
        with page.expect_download() as download:
            follow(page, "Download 1 row")
        text = download.value.path().read_text("utf-8")
        [row] = csv.DictReader(text[1:].splitlines())
        assert (text[0], row["title"], row["links_in"], row["links_out"]) == ("\ufeff", "Café", "1", "2")


def test_a_finding_opens_the_page_at_its_link_and_the_page_tells_the_rest(browse, shared, site):
    @browse
    def _(page):
        visit(page, shared, "audit", site, q="my file")
        expect(page.locator(".kinds a")).to_have_text(["Broken links 1"])
        follow(page, "/über uns")
        marked = page.frame_locator("iframe").locator("a:has(mark:target)")
        expect(marked).to_have_attribute("href", "/my%20file")
        follow(page, "Findings")
        expect(page.locator(".report")).to_contain_text("Broken links")
        follow(page, "Details")
        expect(page.locator("main")).to_contain_text("teapot")
        follow(page, "Links out")
        follow(page, "/prices")
        follow(page, "Links in")
        expect(page.locator(".report .url")).to_have_text(["/", "/über uns", "/old"])
        follow(page, "/old")
        expect(page.locator(".notice")).to_have_text("This address redirects to /prices")


def test_the_tree_has_folders_keeps_its_place_and_stays_readable_when_deep(browse, shared, site):
    @browse
    def _(page):
        visit(page, shared, "tree", site, by="path")
        page.locator(".folder", has_text="shop/").click()
        page.locator(".folder", has_text="green/").click()
        last = page.locator("details", has_text="green/").last.get_by_role("link", name=f"{spelled(9)}.html")
        last.click()
        expect(page.locator(".page-head")).to_contain_text("/shop/green/")
        page.go_back()
        expect(last).to_be_in_viewport()

        page.set_viewport_size(NARROW)
        visit(page, shared, "tree", site)
        for _ in range(3):
            page.locator("details:not([open]) > summary .count").last.click()
            expect(page.locator("[open] > ul > li:only-child > [data-unfold]")).to_have_count(0)
        deepest = page.get_by_role("link", name=CHAIN[-1])
        box = deepest.bounding_box()
        assert (box["height"] < 30, box["x"] < 150, spill(page)) == (True, True, 0)


def test_the_graph_gathers_pages_into_sections_that_open(browse, shared, site):
    @browse
    def _(page):
        visit(page, shared, "graph", site)
        nodes = page.locator("svg:visible .node")
        expect(nodes).to_have_count(22)
        boxes = [label.bounding_box() for label in nodes.locator("text").all()]
        for number, a in enumerate(boxes):
            for b in boxes[:number]:
                assert any(
                    a[at] + a[by] <= b[at] or b[at] + b[by] <= a[at]
                    for at, by in [("x", "width"), ("y", "height")]
                )
        nodes.filter(has_text="shop/").locator("circle").click()
        expect(page.locator("tbody tr").first.locator("td")).to_have_text(
            ["black/", "12", "12", "Rest of the site 12", "12", "Rest of the site 12"]
        )


def test_no_screen_spills_at_340_pixels(browse, shared, site):
    @browse
    def _(page):
        page.set_viewport_size(NARROW)
        for screen in "overview pages hits audit changes graph fields downloads settings like".split():  # noqa: SIM905
            visit(page, shared, screen, site)
            page.evaluate("document.querySelectorAll('.folds details').forEach(fold => fold.open = true)")
            assert spill(page) <= 0, screen
        for tab in "page", "details", "out", "findings", "history":
            visit(page, shared, "page", site, url=site.url(PRODUCTS[0]), tab=tab)
            assert spill(page) <= 0, tab


def test_a_site_is_renamed_scheduled_and_deleted_and_an_old_tree_stays_true(browse, shared, serve):
    site = serve({"/": html("/a"), "/a": html("/a1"), "/b": html("/b1"), ...: html()})
    hook = serve({"/hook": Answer()})
    folder = shared.process.folder / "crawls" / folder_of(site)
    shared.crawl(site.url())

    @browse
    def _(page):
        site.routes["/"] = html("/c", "/b", "/a")
        visit(page, shared, "tree", site)
        shared.crawl(site.url())
        follow(page, "/a1")
        expect(page.locator(".crawl-head")).to_contain_text("There is a newer crawl")

        visit(page, shared, "settings", site)
        page.get_by_label("Shown as").fill("Tea <shop>")
        press(page, "Save name")
        expect(page.locator("h1")).to_have_text("Tea <shop>")
        page.get_by_label("Repeat this crawl").select_option("Every day")
        page.get_by_label("Next run").fill("2090-01-02T03:00")
        press(page, "Save schedule")
        expect(page.locator("main")).to_contain_text("It runs in")
        expect(page.get_by_label("Next run")).to_have_value("2090-01-02T03:00")
        assert read_settings(folder).schedule.next_at.isoformat() == "2090-01-01T18:00:00+00:00"
        page.get_by_label("Address to tell").fill(hook.url("/hook"))
        press(page, "Send a test")
        expect(page.locator("main")).to_contain_text("Delivered")

        press(page.locator(".history > li").first, "Delete")
        press(page, "Yes, delete")
        expect(page.locator(".crawl-head")).to_contain_text("3 pages")
        (folder / "notes.txt").write_text("mine")
        press(page, "Delete this site")
        press(page, "Yes, delete")
        expect(page.locator("#stored")).not_to_contain_text("Tea <shop>")

    assert [path.name for path in folder.iterdir()] == ["notes.txt"]


def test_a_newer_or_damaged_file_is_a_row_with_the_cause(browse, shared, site):
    data = shared.process.folder / "crawls"
    for name in "newer", "torn", "garbled":
        (data / name).mkdir()
        with closing(sqlite3.connect(data / folder_of(site) / "crawl.db")) as db:
            db.execute("VACUUM INTO ?", [str(data / name / "crawl.db")])
    for name, change in ("newer", "PRAGMA user_version = 99"), ("garbled", "UPDATE crawl SET options = '{}'"):
        with closing(sqlite3.connect(data / name / "crawl.db")) as db, db:
            db.execute(change)
    (data / "torn/crawl.db").write_bytes((data / "torn/crawl.db").read_bytes()[:9000])

    @browse
    def _(page):
        page.goto(shared.origin)
        expect(page.locator(".unreadable")).to_contain_text(
            ["is damaged", "by a newer webcrawler", "malformed"]
        )
        for left in 2, 1, 0:
            press(page.locator(".unreadable").first, "Delete")
            press(page, "Yes, delete")
            expect(page.locator(".unreadable")).to_have_count(left)
