"""Reading stored pages in a real browser: hits, searches, and what a page can and cannot do."""

import pytest
from playwright.sync_api import expect

from tests.service.visiting import NARROW, follow, visit
from tests.sites import Answer, Server, html, spelled

FILLER = "".join(f"<p>{spelled(number)} and more words</p>" for number in range(80))
TALL = '<svg xmlns="http://www.w3.org/2000/svg" width="200" height="900"/>'
HIDING = {
    "/dropdown": "<style>li ul { display: none }</style><ul><li>Menu<ul><li>oolong</ul></ul>",
    "/tab": "<style>.tab { height: 0; overflow: hidden }</style><p>Tabs</p><div class=tab>oolong</div>",
    "/revealed": "<style>body { opacity: 0 }</style>oolong<script>document.body.style.opacity = 1</script>",
    "/covered": "<p>oolong</p><div style='position: fixed; inset: 0; background: #fff'>Loading</div>",
    "/hanging": "<link rel=stylesheet href=/hanging.css><p>oolong",
}


@pytest.fixture(scope="module")
def site(shared):
    routes = {target: Answer(markup) for target, markup in HIDING.items()} | {
        "/counted": html(text="Green tea, black tea and green tea."),
        "/team": Answer(f"""<title>Staff</title><nav>Teas</nav>
            <main><p>Our team will start{FILLER}
            <p>At four we all stop for tea and a long talk.{FILLER}<p>Two teas and a biscuit."""),
        "/deep": Answer(f"""<!doctype html><style>* {{ scroll-behavior: smooth; overflow-anchor: none }}
            </style><img src=/slow.svg>{FILLER}<p>sencha</p>{FILLER}
            <details><summary>More</summary>sencha</details>"""),
        "/active": Answer(f"""<link rel=stylesheet href=look.css><body class=shop onload="fetch('/ran')">
            <shop-note>matcha</shop-note><script>fetch('/ran'); document.title = 'ran'</script>
            <img src=/picture onerror="fetch('/ran')" name=querySelector><svg onload="fetch('/ran')"></svg>
            <img src="{shared.origin}/resetstatus"><link rel=stylesheet href="{shared.origin}/resetstatus">
            <a href="{shared.origin}/resetstatus" rel="noreferrer nofollow">reset</a>"""),
    }
    site = Server({"/": html(*routes), **routes})
    site.routes["/slow.svg"] = Answer(TALL, content_type="image/svg+xml", delay=0.15)
    site.routes["/hanging.css"] = Answer(content_type="text/css", delay=100)
    site.routes["/look.css"] = Answer(".shop shop-note { color: rgb(1, 2, 3) }", content_type="text/css")
    keywords = "tea", "green tea", "oolong", "sencha", "matcha"
    shared.crawl(site.url(), *keywords, render="never", searchOnlyHostnames=[f"127.0.0.1:{site.port}"])
    yield site
    site.close()


def current_hit(page):
    return page.frame_locator("iframe").locator("mark:target")


def test_a_search_result_opens_at_its_snippets_hit_with_every_form_marked(browse, shared, site):
    @browse
    def _(page):
        visit(page, shared, "search", site)
        page.get_by_role("searchbox").fill("tea")
        page.keyboard.press("Enter")
        expect(page.locator(".results li", has_text="Staff")).to_contain_text("stop for tea")
        follow(page, "Staff")
        expect(page.locator("#stepper")).to_contain_text("Hit 2 of 3")
        expect(current_hit(page)).to_be_in_viewport()
        expect(page.frame_locator("iframe").locator("mark")).to_have_text(["Teas", "tea", "teas"])

        visit(page, shared, "search", site, q="start biscuit")
        follow(page, "Staff")
        expect(page.frame_locator("iframe").locator("mark")).to_have_text(["start", "biscuit"])


def test_a_hit_far_down_is_in_view_each_time_though_pictures_move_the_text(browse, shared, site):
    @browse
    def _(page):
        for attempt in range(4):
            if attempt == 3:
                page.set_viewport_size(NARROW)
            visit(page, shared, "hits", site, keyword="sencha")
            expect(page.frame_locator("iframe").locator("img")).to_have_js_property("naturalHeight", 900)
            expect(current_hit(page)).to_be_in_viewport()
        follow(page, "Next")
        expect(current_hit(page)).to_have_id("webcrawler-hit-2")
        expect(current_hit(page)).to_be_in_viewport()
        expect(page.get_by_role("button", name="Text only")).to_have_attribute("aria-pressed", "false")


def test_a_hit_that_the_page_cannot_show_is_shown_in_its_text(browse, shared, site):
    @browse
    def _(page):
        visit(page, shared, "hits", site, keyword="oolong")
        for target in HIDING:
            expect(page.locator(".reader .url")).to_have_text(site.url(target))
            cause = "style sheet does not load" if target == "/hanging" else "layout hides this hit"
            expect(page.locator(".remark:visible")).to_contain_text(cause)
            expect(current_hit(page)).to_be_in_viewport()
            page.keyboard.press("n")


def test_the_list_and_the_stepper_agree_and_keys_work_after_a_click_in_the_page(browse, shared, site):
    @browse
    def _(page):
        visit(page, shared, "hits", site)
        page.locator(".hit-pages a", has_text="/counted").click()
        expect(page.locator(".hit-pages [aria-current] .count")).to_have_text("3")
        expect(page.locator("#stepper")).to_contain_text("Hit 1 of 3")
        page.frame_locator("iframe").locator("p").click()
        page.keyboard.press("n")
        expect(current_hit(page)).to_have_id("webcrawler-hit-2")
        for key in "nnp":
            page.keyboard.press(key)
        expect(page.locator("#stepper")).to_contain_text("Hit 3 of 3")
        expect(current_hit(page)).to_have_text("green tea")


def test_a_viewed_page_keeps_its_look_runs_no_script_and_cannot_reach_the_service(browse, shared, site):
    status = shared.status

    @browse
    def _(page):
        visit(page, shared, "hits", site, keyword="matcha")
        expect(page.frame_locator("iframe").locator("shop-note")).to_have_css("color", "rgb(1, 2, 3)")
        assert page.frames[1].evaluate("[document.title, origin]") == [site.url("/active"), "null"]

        page.goto(f"{shared.origin}/view?keywords=matcha")
        assert (page.title(), page.evaluate("origin")) == (site.url("/active"), "null")
        with page.expect_popup() as opened:
            page.get_by_role("link").click()
        expect(opened.value.locator("body")).to_contain_text("refused")
        expect(opened.value.get_by_role("link", name="Continue")).to_have_attribute("href", "/ui")

    assert "/ran" not in site.requested
    assert {asked.headers["Referer"] for asked in site.log if asked.target == "/picture"} == {None}
    assert shared.status == status


def test_with_stored_assets_a_page_keeps_its_look_and_the_site_is_asked_nothing(browse, shared, serve):
    site = serve(
        {
            "/": Answer(
                "<link rel=stylesheet href=css/a.css><p>tea</p><img src=/tall.svg><img src=/missing.png>"
            ),
            "/css/a.css": Answer("@import 'b.css'; @import 'a.css';", content_type="text/css"),
            "/css/b.css": Answer(
                "p { color: rgb(1, 2, 3); background: url(../tall.svg) }", content_type="text/css"
            ),
            "/tall.svg": Answer(TALL, content_type="image/svg+xml"),
        }
    )
    shared.submit("/ui/start", url=site.url(), keywords="tea", files="assets")
    shared.settle()
    site.log.clear()

    @browse
    def _(page):
        visit(page, shared, "hits", site)
        frame = page.frame_locator("iframe")
        expect(frame.locator("p")).to_have_css("color", "rgb(1, 2, 3)")
        expect(frame.locator("img").first).to_have_js_property("naturalHeight", 900)
        expect(frame.locator("img").last).to_have_js_property("complete", True)

    assert site.log == []
