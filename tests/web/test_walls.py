import pytest

from webcrawler.web.walls import wall_in

URL = "https://a.test/tea"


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
    wall = wall_in(URL, 200, None, f"<head><TITLE lang=en>{title}</TITLE>".encode())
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
    wall = wall_in(URL, status, location, b"")
    assert (wall and wall.cause) == cause
