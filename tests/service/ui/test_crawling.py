"""Starting, watching, stopping and resuming crawls in a real browser."""

import threading
from base64 import b64encode

from playwright.sync_api import expect

from tests.cli import Cli
from tests.service.client import Client
from tests.service.visiting import (
    NARROW,
    card_of,
    fill_form,
    folder_of,
    follow,
    press,
    rows_of,
    spill,
    start,
    visit,
)
from tests.sites import Answer, Raw, branching, html, until


def held_back(routes, release, first=5):
    """The same routes, of which all but the first few answer only once `release` is set."""

    def late(answer):
        release.wait(100)
        yield f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nConnection: close\r\n\r\n{answer.body}".encode()

    def held(answer):
        return lambda asked: Raw(late(answer))

    return {
        target: answer if number < first else held(answer)
        for number, (target, answer) in enumerate(routes.items())
    }


def test_a_paused_crawl_outlasts_a_trial_and_stale_tabs_act_only_on_what_they_name(browse, shared, serve):
    release = threading.Event()
    site = serve(held_back(branching(30), release))

    @browse
    def _(page):
        card = start(page, shared, site)
        expect(card.locator("dd").first).to_have_text("5")
        expect(card).to_contain_text(f"No answer from {site.url('/n/')}")
        while_running = card.locator("form", has_text="Finish").get_attribute("action")
        follow(card, "Results so far")
        for screen in "Pages", "Audit", "Site tree", "Link graph", "Settings":
            page.locator(".tabs a", has_text=screen).click()
            expect(page.locator(".crawl-head")).to_contain_text("Running 5 pages")
        follow(page, "Crawls")
        press(card, "Pause")
        expect(card).to_contain_text("5 pages stored")
        resume = card.locator("form", has_text="Resume").get_attribute("action")
        stale = page.context.new_page()
        visit(stale, shared, "overview", site)

        expect(start(page, shared, site, limit=3)).to_contain_text("not followed: beyond the page limit")
        expect(rows_of(page, site).locator(".badge")).to_have_text(["Cut short", "Paused"])

        press(stale, "Resume")
        expect(card_of(stale, site)).to_contain_text("Crawling")
        assert shared.submit(while_running).status == 303  # the Finish of the job before
        release.set()
        expect(card_of(stale, site)).to_contain_text("Crawled 30 pages")
        expect(card_of(stale, site)).to_contain_text("Everything is stored")
        assert "It has finished since" in shared.submit(resume).text

    assert site.requested.count("/") == 2


def test_the_card_says_what_is_waited_for_and_a_long_queue_can_be_ended_now(browse, shared, serve):
    queued = [f"/q{number}" for number in range(300)]
    busy = Answer(status=429, headers={"Retry-After": "40"})
    site = serve(
        {"/": html("/gone", *queued), "/gone": Answer(status=404), "/q20": busy, ...: html(delay=0.2)}
    )

    @browse
    def _(page):
        page.set_viewport_size(NARROW)
        card = start(page, shared, site, keywords="a-keyword-of-quite-remarkable-length-indeed")
        expect(card).to_contain_text(f"{site.origin} is failing or asked for a pause")
        assert spill(page) <= 0
        press(card, "Finish")
        press(card, "End now")
        expect(card).to_contain_text("not followed: left at the stop. 1 page failed.")
        assert spill(page) <= 0
        follow(card, "links")
        expect(page.locator(".chip[aria-current]")).to_contain_text("Left at the stop")
        expect(page.locator(".crawl-head")).to_contain_text("Cut short")

    assert len(site.requested) < 100


def test_a_correction_is_used_and_a_double_click_is_one_crawl(browse, shared, serve):
    site = serve({"/shop": html(text="tea")})

    @browse
    def _(page):
        fill_form(page, shared, site.url("/shpo"), keywords="tea", deny="(", http_password="kept")
        press(page, "Start crawl")
        expect(page.locator("#refusal")).to_contain_text("not a regular expression")
        expect(page.locator("#deny")).to_be_focused()
        expect(page.locator("#http_password")).to_have_value("kept")
        page.locator("#deny").clear()
        page.locator("#http_password").clear()
        with page.expect_navigation():
            page.get_by_role("button", name="Start crawl").dblclick()

        card = card_of(page, site)
        expect(card).to_contain_text("404")
        card.get_by_label("Address to try again").fill(site.url("/shop"))
        with page.expect_response("**/ui/progress"):
            pass  # the screen keeps itself current, and must leave the correction alone
        press(card, "Try again")
        expect(card.get_by_role("link", name="Read the hits")).to_be_visible()
        expect(page.locator("#jobs > section", has_text=site.origin)).to_have_count(1)

    assert site.requested == ["/shpo", "/shop"]


def test_after_a_restart_a_crawl_that_had_a_password_asks_for_it(browse, shared, serve):
    release, right = threading.Event(), "Basic " + b64encode(b"ann:p@ss: w/rd").decode()
    site = serve(held_back(branching(12), release))
    before = Client(Cli(shared.process.folder))

    def sign_in(page, button, password="p@ss: w/rd"):
        page.get_by_label("HTTP user name").fill("ann")
        page.get_by_label("HTTP password").fill(password)
        press(page, button)

    @browse
    def _(page):
        card = start(page, before, site, http_user="ann", http_password="p@ss: w/rd")
        expect(card.locator("dd").first).to_have_text("5")
        before.process.popen.terminate()
        expect(page.locator("#offline")).to_be_visible()
        before.process.wait(None)
        release.set()

        visit(page, shared, "overview", site)
        press(page, "Resume")
        sign_in(page, "Resume", "wrong")
        expect(card).to_contain_text("not what the crawl signed in with")
        press(card, "Resume")
        sign_in(page, "Resume")
        expect(card).to_contain_text("Crawled 12 pages")

    assert (site.requested.count("/"), {asked.headers["Authorization"] for asked in site.log}) == (1, {right})
    files = [
        path for path in (shared.process.folder / "crawls" / folder_of(site)).rglob("*") if path.is_file()
    ]
    assert not any(b"w/rd" in path.read_bytes() or b"w%2Frd" in path.read_bytes() for path in files)


def test_a_list_is_uploaded_and_selectors_are_tried_on_a_stored_page(browse, shared, serve):
    site = serve({...: lambda asked: Answer(f"<h1>Thé {asked.target}</h1><a href=/other>more</a>")})
    listed = "\r\n".join(site.urls("/a", "/b")).encode("utf-16")

    @browse
    def _(page):
        fill_form(page, shared, "", urls="", select="name: h1::text")
        page.get_by_label("as a file").first.set_input_files(
            {"name": "l.csv", "mimeType": "text/csv", "buffer": listed}
        )
        page.get_by_label("Follow their links").uncheck()
        with page.expect_navigation():
            press(page, "Start crawl")
        expect(card_of(page, site)).to_contain_text("Crawled 2 pages")

        fill_form(page, shared, site.url("/b"), select="name: h1::text\nlink: //a/@href")
        press(page, "Preview")
        expect(page.locator("#preview td")).to_have_text(["Thé /b", "/other"])

        follow(card_of(page, site), "See the results")
        follow(page, "Fields")
        expect(page.locator(".preview td")).to_have_text(["Thé /a"])
        with page.expect_download() as download:
            page.get_by_role("button", name="Download").click()
        assert download.value.path().read_text("utf-8").split("\n")[:2] == [
            "\ufeffurl,name",
            f"{site.url('/a')},Thé /a",
        ]
        press(page, "Crawl again")
        until(lambda: len(site.requested) == 4)
        expect(card_of(page, site)).to_contain_text("Crawled 2 pages")

    assert sorted(site.requested) == ["/a", "/a", "/b", "/b"]


def test_a_rendered_crawl_is_watched_and_read_as_the_browser_built_it(browse, shared, serve):
    script = "<script>app.innerHTML = '<h1>Fresh ' + 'oolong</h1>'</script>"
    site = serve({"/": Answer(f"<div id=app></div>{script}")})

    @browse
    def _(page):
        fill_form(page, shared, site.url(), keywords="fresh oolong")
        page.get_by_text("Files and checks").click()
        page.get_by_label("Use a browser").select_option("For every page")
        press(page, "Start crawl")
        expect(card_of(page, site)).to_contain_text("Crawling")
        expect(card_of(page, site).get_by_role("link", name="Results so far")).to_have_count(0)
        follow(card_of(page, site), "Read the hits")
        expect(page.frame_locator("iframe").locator("h1 mark")).to_have_text("Fresh oolong")
        page.locator(".reader .url").click()
        expect(page.locator(".facts").first).to_contain_text("A browser, from its scripts")
