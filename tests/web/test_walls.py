import pytest

from webcrawler.web.walls import outline, wall_in, wording

URL = "https://a.test/tea"


def wall_of(status, location, body):
    return wall_in(URL, outline(URL, status, location, body), body)


@pytest.mark.parametrize(
    ("title", "is_certain"),
    [
        ("Just a moment…", True),
        ("Attention Required! | Cloudflare", True),
        ("Making sure you&#39;re not a bot!", True),
        ("\n  Access   Denied\n", False),
        ("Tea Shop - We&rsquo;ll be back soon!", False),
        ("Tea Shop - We’ll be back soon!", False),
        ("Bicycle maintenance", None),
        ("How a CAPTCHA works", None),
        ("Just a moment with the author", None),
    ],
)
def test_a_title_must_be_a_walls_whole_wording(title, is_certain):
    wall = wall_of(200, None, f"<head><TITLE lang=en>{title}</TITLE>".encode())
    assert (wall and wall.is_certain) == is_certain


@pytest.mark.parametrize(
    ("status", "location", "cause"),
    [
        (302, b"/sorry/index?id=7", "it redirects to https://a.test/sorry/index"),
        (303, b"//login.a.test/?token=7", "it redirects to the sign-in page https://login.a.test/"),
        (301, b"/captcha", None),
        (302, b"/green-tea?next=/captcha", None),
        (302, b"mailto:captcha@a.test", None),
        (302, b"http://[", None),
    ],
)
def test_a_temporary_redirect_is_judged_by_its_path(status, location, cause):
    wall = wall_of(status, location, b"")
    assert (wall and wall.cause) == cause


@pytest.mark.parametrize(
    ("body", "is_certain"),
    [
        ("<h1>Please prove that you&rsquo;re not a robot</h1><a href=https://guard.test>By Guard</a>", True),
        ("<p>The requested URL was rejected.<a href='#'>Go back</a>", False),
        ("<p>Checking your browser is wise.<a href=/tips>More tips</a>", None),
        ("<p>Checking your browser is wise." + " So is tea." * 50, None),
        ("<div id=app></div><noscript>Access denied</noscript><script>alert('access denied')</script>", None),
    ],
)
def test_only_a_short_page_without_links_is_judged_by_its_text(body, is_certain):
    wall = wall_of(200, None, body.encode())
    assert (wall and wall.is_certain) == is_certain


@pytest.mark.parametrize(("status", "is_wall"), [(202, True), (405, True), (404, False)])
def test_a_firewall_may_give_its_page_another_status(status, is_wall):
    assert bool(wall_of(status, None, b"<title>Human Verification</title>")) == is_wall


def test_a_wording_leaves_out_what_changes_from_one_request_to_the_next():
    body = b"<title>Halt</title><p>Stufe 2 f&uuml;r /tee?n=1 von 10.0.0.7, 12:30:01, Nr. 8f3a9c<style>x"
    assert wording(outline(URL, 200, None, body), body) == "halt stufe 2 für von nr."
