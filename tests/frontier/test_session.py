import json
import time
from dataclasses import replace

import pytest

from tests.members import FORM, WALLS, Members, files_with
from tests.sites import Answer, html, moved, text
from webcrawler import CrawlError
from webcrawler.store.history import open_history
from webcrawler.store.reader import open_crawl
from webcrawler.store.responses import StoredFiles, read_body


def cookie(sid):
    return {"headers": {"Cookie": f"sid={sid}"}}


@pytest.mark.parametrize("wall", WALLS)
def test_a_session_that_ends_is_renewed_once_for_all_waiting_requests(serve, tmp_path, wall):
    site = Members(serve, size=30, length=22, wall=wall)
    assert site.crawl(tmp_path, **site.login) == site.whole
    assert site.attempts == 2
    assert files_with(tmp_path, "rd77") == []


@pytest.mark.parametrize("wall", WALLS)
def test_without_a_password_the_crawl_is_interrupted_and_resumes_with_fresh_cookies(serve, tmp_path, wall):
    site = Members(serve, length=12, wall=wall)
    with pytest.raises(CrawlError, match=r"the session has ended: it .*sign-in.* fresh cookies"):
        site.crawl(tmp_path, **cookie("s0"))
    site.server.log.clear()
    site.length = 1000
    assert site.crawl(tmp_path, **cookie(site.open_session())) == site.whole
    assert len(set(site.server.requested) & site.pages.keys()) <= 10


@pytest.mark.parametrize("wall", ["redirect", "form in place", "redirect to a form by another name"])
def test_a_session_that_had_ended_before_the_start_prunes_nothing(serve, tmp_path, wall):
    site = Members(serve, size=3, wall=wall)
    site.crawl(tmp_path, keep=1, **cookie("s0"))
    site.left.clear()
    with pytest.raises(CrawlError, match=r"Cannot crawl .*sign-in"):
        site.crawl(tmp_path, keep=1, **cookie("s0"))
    with open_history(tmp_path) as crawls:
        assert [crawl.progress.pages for crawl in crawls] == [3]


def test_a_public_home_page_does_not_hide_that_the_session_has_ended(serve, tmp_path):
    public = {"/": html("/a", "/b", "/n/1"), "/a": html(), "/b": html()}
    site = Members(serve, size=2, public=public)
    site.crawl(tmp_path, **cookie("s0"))
    with pytest.raises(CrawlError, match="redirects to the sign-in page"):
        site.crawl(tmp_path, **cookie("stale"))
    assert site.crawl(tmp_path, **site.login) == dict.fromkeys(["/", "/a", "/b", "/n/1"], 200)
    assert site.crawl(tmp_path / "anonymous")["/n/1"] == 302


@pytest.mark.parametrize("by_form", [False, True])
def test_pages_that_are_closed_to_this_user_are_stored_as_they_answer(serve, tmp_path, by_form):
    site = Members(serve)
    site.pages = {
        "/": html("/admin", "/staff", "/login"),
        "/admin": moved("/login"),
        "/staff": Answer("", 401),
    }
    pages = site.crawl(tmp_path, **(site.login if by_form else cookie("s0")))
    assert (pages, site.attempts) == ({"/": 200, "/admin": 302, "/staff": 401, "/login": "form"}, by_form)


def test_a_sign_in_box_on_every_page_costs_no_request(serve, tmp_path):
    box = "<form method=post><input name=u><input type=password name=p></form>"
    site = Members(serve, public={...: html("/a", "/b", text=box)})
    site.crawl(tmp_path, **cookie("any"))
    assert sorted(site.server.requested) == ["/", "/a", "/b"]


@pytest.mark.parametrize(("looks_after", "bye_takes"), [(0.05, 0), (0.05, 0.1), (0.7, 0)])
def test_a_link_that_ends_each_session_is_left_alone(serve, tmp_path, looks_after, bye_takes):
    site = Members(serve)

    def look_late(asked):
        """Sent together, `/bye` always ends the session first."""
        site.server.lock.release()
        time.sleep(looks_after)
        site.server.lock.acquire()
        return site.inside(asked)

    site.server.routes["/a"] = look_late

    def leave(asked):
        site.left.update(dict.fromkeys(site.left, 0))
        return replace(moved("/login"), delay=bye_takes)

    site.pages = {"/": html("/bye", "/a"), "/a": html(), "/bye": leave}
    assert site.crawl(tmp_path, **site.login) == {"/": 200, "/a": 200}
    assert site.attempts <= 6


def test_a_late_answer_does_not_undo_the_new_session(serve, tmp_path):
    site = Members(serve, size=8, length=6)
    site.wall = lambda asked: Answer(
        status=401, headers={"Set-Cookie": "sid=; Max-Age=0; Path=/"}, delay=0.4 * (asked.target == "/n/7")
    )
    assert (site.crawl(tmp_path, **site.login), site.attempts) == (site.whole, 2)


def test_a_refused_renewal_is_tried_once_and_the_crawl_resumes(serve, tmp_path):
    site = Members(serve, length=10)
    answers = iter([site.sign_in, lambda asked: Answer(FORM.format("Locked out")), *[site.sign_in] * 9])
    site.server.routes["/session"] = lambda asked: next(answers)(asked)
    with pytest.raises(CrawlError, match=r"The session has ended.*Locked out.*resumes"):
        site.crawl(tmp_path, **site.login)
    assert site.attempts == 2
    assert site.crawl(tmp_path, **site.login) == site.whole


def test_a_resume_has_the_sites_cookies_and_nothing_keeps_the_users(serve, tmp_path):
    site = Members(serve, size=6)
    site.left["s3cret"] = 1000
    site.pages["/"].headers = {"Set-Cookie": ["theme=d4rk; Path=/", "sid=s3cret; Path=/"]}
    last = site.pages["/n/5"]

    def go_down(asked):
        site.server.routes[...] = Answer(status=500)
        return Answer(status=500)

    site.pages["/n/5"] = go_down
    with pytest.raises(CrawlError, match="resumes"):
        site.crawl(tmp_path, {"RETRY_TIMES": 0}, **cookie("s3cret"))
    [kept] = files_with(tmp_path, "d4rk")
    assert ((tmp_path / kept).stat().st_mode & 0o777, files_with(tmp_path, "s3cret")) == (0o600, [])
    site.server.routes[...], site.pages["/n/5"] = site.inside, last
    site.server.log.clear()
    assert site.crawl(tmp_path, **cookie("s3cret")) == site.whole
    assert {asked.headers["Cookie"] for asked in site.server.log} == {"sid=s3cret; theme=d4rk"}
    assert files_with(tmp_path, "d4rk") == []


def test_page_wide_nofollow_is_passed_over_and_the_other_rules_hold(serve, tmp_path):
    site = Members(serve, public={"/robots.txt": text("User-agent: *\nDisallow: /login\nDisallow: /c")})
    home = "<meta name=robots content=none><a href=/a>a</a><a href=/b rel=nofollow>b</a><a href=/c>c</a>"
    site.pages = {"/": Answer(home), "/a": html("/d", headers={"X-Robots-Tag": "nofollow"}), "/d": html()}
    assert site.crawl(tmp_path, **site.login) == site.whole


def test_a_browsers_cookies_go_only_to_the_crawls_hosts_and_their_own_paths(serve, tmp_path):
    port, linked = serve({...: html()}), serve({...: html()}, host="127.0.0.2")
    site = Members(serve)
    site.pages = {"/": html("/shop/a", port.url(), linked.url()), "/shop/a": html()}
    cookies = [
        {"name": "sid", "value": "s0", "domain": "127.0.0.1", "path": "/"},
        {"name": "cart", "value": "1", "domain": "127.0.0.1", "path": "/shop"},
        {"name": "old", "value": "1", "domain": "127.0.0.1", "path": "/", "expirationDate": 1e9},
        {"name": "mail", "value": "1", "domain": "127.0.0.2", "path": "/"},
    ]
    (tmp_path / "c.json").write_text(json.dumps(cookies))
    site.crawl(tmp_path / "out", cookies=tmp_path / "c.json", check="external")
    sent = {asked.target: asked.headers["Cookie"] for asked in site.server.log}
    assert (sent["/"], sent["/shop/a"]) == ("sid=s0", "cart=1; sid=s0")
    assert [{asked.headers["Cookie"] for asked in each.log} for each in (port, linked)] == [{None}, {None}]


@pytest.mark.parametrize("by_form", [False, True])
def test_a_sign_in_page_is_not_kept_in_place_of_a_file(serve, tmp_path, by_form):
    site = Members(serve, length=6, wall="form in place")
    site.pages = {f"/{n}.png": Answer(b"PNG", content_type="image/png") for n in range(6)}
    site.pages["/"] = Answer("".join(f"<img src={target}>" for target in site.pages))
    if not by_form:
        with pytest.raises(CrawlError, match="the session has ended"):
            site.crawl(tmp_path, files="assets", **cookie("s0"))
    site.crawl(tmp_path, files="assets", **(site.login if by_form else cookie(site.open_session())))
    with open_crawl(tmp_path) as crawl:
        files = [StoredFiles(crawl).find(site.url(f"/{n}.png")) for n in range(6)]
        assert [read_body(crawl, file.body_id) for file in files] == [b"PNG"] * 6
