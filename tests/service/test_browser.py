from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect, sync_playwright

from examples.demo import example_site
from tests.service.client import Client
from tests.sites import Answer, branching, html

expect.set_options(timeout=60_000)


@pytest.fixture
def browse(chromium):
    """`@browse` runs a function with a page, in a thread: Playwright cannot share the tests' event loop."""

    def with_page(use):
        with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
            use(browser.new_page())

    with ThreadPoolExecutor(1) as thread:
        yield lambda use: thread.submit(with_page, use).result()


def start(page, service, url, keywords):
    page.goto(service.origin)
    page.get_by_label("Site address").fill(url)
    page.get_by_label("Keywords").fill(keywords)
    page.keyboard.press("Enter")


def test_a_visitor_crawls_the_example_site_reads_its_hits_searches_and_audits(browse, service):
    with example_site() as site:

        @browse
        def _(page):
            start(page, service, site, "oolong, steep")
            page.get_by_role("link", name="Read the hits").click(timeout=120_000)
            current = page.frame_locator("iframe").locator("mark:target")
            expect(current).to_have_id("webcrawler-hit-1")
            page.get_by_role("link", name="Next").click()
            expect(current).to_have_id("webcrawler-hit-2")
            expect(page.get_by_role("link", name="Next")).to_be_focused()
            page.locator(".hit-pages li a").nth(1).click()
            expect(page.locator("#pages")).to_contain_text("Page 2 of")
            page.wait_for_load_state()
            page.keyboard.press("p")
            expect(page.locator("#pages")).to_contain_text("Page 1 of")
            expect(current).to_have_id("webcrawler-hit-3")

            page.get_by_role("link", name="Search").click()
            page.get_by_role("searchbox").fill("sencha")
            page.keyboard.press("Enter")
            page.locator(".results a").first.click()
            expect(current).to_have_text("sencha", ignore_case=True)

            page.get_by_role("link", name="Audit").click()
            expect(page.locator(".report")).to_contain_text("/history/clippers/")

            page.get_by_role("link", name="Site tree").click()
            page.locator("summary", has_text="/kinds/").locator(".count").click()
            expect(page.get_by_role("link", name="/products/assam/")).to_be_visible()


def test_a_visitor_watches_pauses_and_resumes_a_crawl(browse, service, serve):
    site = serve(branching(120, delay=0.3))

    @browse
    def _(page):
        start(page, service, site.url(), "")
        expect(page.locator("#progress dd").first).not_to_have_text("0")
        page.get_by_role("button", name="Pause").click()
        page.get_by_role("button", name="Resume").click()
        expect(page.get_by_role("status")).to_contain_text("Crawled 120 pages")

    assert site.requested.count("/") == 1


def test_a_viewed_page_keeps_its_look_runs_no_script_and_cannot_reach_the_service(browse, service, serve):
    site = serve({"/look.css": Answer(".shop shop-note { color: rgb(1, 2, 3) }", content_type="text/css")})
    site.routes["/"] = Answer(f"""<link rel=stylesheet href=look.css><body class=shop onload="fetch('/ran')">
        <shop-note>tea</shop-note><script>fetch('/ran'); document.title = 'ran'</script>
        <img src=/picture onerror="fetch('/ran')"><svg onload="fetch('/ran')"></svg>
        <img src="{service.origin}/resetstatus"><link rel=stylesheet href="{service.origin}/resetstatus">
        <a href="{service.origin}/resetstatus" rel="noreferrer nofollow">reset</a>""")
    service.crawl(site.url(), render="never", searchOnlyHostnames=[f"127.0.0.1:{site.port}"])

    @browse
    def _(page):
        page.goto(f"{service.origin}/view?keywords=tea")
        expect(page.locator("shop-note")).to_have_css("color", "rgb(1, 2, 3)")
        assert (page.title(), page.evaluate("origin")) == (site.url(), "null")
        with page.expect_popup() as opened:
            page.get_by_role("link").click()
        expect(opened.value.locator("body")).to_contain_text("refused")

    assert sorted(site.requested) == ["/", "/look.css", "/picture"]
    assert not any(asked.headers["Referer"] for asked in site.log if asked.target == "/picture")
    assert service.status["url"] == site.url()


def test_a_page_on_another_port_cannot_use_a_signed_in_browser(browse, cli, serve):
    service = Client(cli, env={"WEBCRAWLER_TOKEN": "sesame"})
    target = serve({"/": html(text="tea")})
    other = serve({})
    other.routes["/"] = Answer(
        f"""<form method=post action="{service.origin}/ui/start">
        <input name=url value="{target.url()}"><button>Go</button></form>"""
    )

    @browse
    def _(page):
        page.goto(service.origin)
        page.get_by_label("Token").fill("sesame")
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", name="Crawl a site")).to_be_visible()
        page.goto(other.url())
        page.get_by_role("button").click()
        expect(page.locator("body")).to_contain_text("refused")
        assert service.get("/", {"Authorization": "Bearer sesame"}).json["url"] is None

        start(page, service, target.url(), "tea")
        page.get_by_role("link", name="Read the hits").click()
        expect(page.frame_locator("iframe").locator("mark")).to_have_text("tea")
