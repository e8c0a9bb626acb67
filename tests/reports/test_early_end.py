import pytest

from tests.sites import Answer, branching, html, moved, text
from webcrawler import Crawler
from webcrawler.reports.early_end import why_it_ended_early
from webcrawler.store.reader import open_crawl

CASES = {
    "no links": ({"/": html()}, {}, "add -a render=always"),
    "not HTML": ({"/": Answer("{}", content_type="application/json")}, {}, "is application/json"),
    "nofollow": ({"/": html("/a", head="<meta name=robots content=nofollow>")}, {}, "marks 1 link nofollow"),
    "robots.txt": (
        {"/": html("/a", "/ab"), "/robots.txt": text("User-agent: *\nDisallow: /a")},
        {},
        "robots.txt forbids 2 links",
    ),
    "another host": ({"/": html("http://127.0.0.3:9/")}, {}, ",127.0.0.3:9."),
    "within": ({"/": html("/b")}, {"within": "/a/"}, "Links lead out of /a/"),
    "deny": ({"/": html("/b")}, {"deny": "/b"}, "did not pass allow, deny"),
    "a sign-in form": (
        {"/": moved("/login"), "/login": Answer("<form><input name=u><input type=password></form>")},
        {},
        "add -a login=http://127.0.0.1:",
    ),
    "a notice in German": (
        {"/": Answer("<title>Anmeldung erforderlich</title><a href=/anmelden>Weiter</a>")},
        {},
        "/anmelden -a login_user=NAME",
    ),
    "a limit": (branching(9), {"limit": 1}, None),
    "only the start": (branching(9), {"follow": False}, None),
    "three pages": (branching(3), {}, None),
}


@pytest.mark.parametrize("case", CASES)
def test_a_crawl_that_ends_at_once_says_why(serve, tmp_path, case):
    routes, arguments, expected = CASES[case]
    Crawler(root_url=serve(routes).url(), output=tmp_path, **arguments).run()
    with open_crawl(tmp_path) as crawl:
        said = why_it_ended_early(crawl)
    assert [expected in sentence for sentence in said] == [True] * bool(expected)
