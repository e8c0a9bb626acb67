from itertools import pairwise

import pytest

from tests.sites import Answer, Raw, branching, html, moved, text
from webcrawler.web.robots import MAX_ROBOTS_BYTES

RULES = "User-agent: *\nDisallow: /private"
PAGES = {"/": html("/private", "/open"), "/private": html(), "/open": html()}


def crawl_each(cli, serve, robots_answers, **options):
    """One crawl of a site for each answer to robots.txt."""
    sites = [serve(PAGES | {"/robots.txt": answer}) for answer in robots_answers]
    (cli.folder / "urls.txt").write_text("\n".join(site.url() for site in sites))
    cli.crawl(urls="urls.txt", **options)
    return sites


def test_a_file_that_is_not_there_allows_all_whatever_its_body_says(cli, serve):
    answers = [text(RULES, status=status) for status in (400, 401, 403, 404, 410, 451)]
    answers += [Answer(status=204), moved("/robots.txt"), moved("mailto:a@b.test"), html(text="Not found")]
    for site in crawl_each(cli, serve, answers):
        assert sorted(site.requested) == ["/", "/open", "/private"]


def test_a_file_that_cannot_be_had_is_retried_briefly_and_then_forbids_all(cli, serve):
    answers = [Answer(status=status) for status in (429, 500, 502, 503)]
    answers += [Answer(status=503, headers={"Retry-After": 120}), Raw(b"")]
    working, *failing = crawl_each(cli, serve, [text(RULES), *answers])
    assert working.requested == ["/", "/open"]
    assert [site.requested for site in failing] == [[]] * len(answers)
    assert [len(site.log) for site in failing[:5]] == [10, 10, 10, 10, 1]


def test_a_start_url_behind_a_failing_file_names_the_cause(cli, serve):
    site = serve({"/robots.txt": Answer(status=503)})
    assert "robots.txt answered 503" in cli.start_crawl(site.url()).failure()


def test_the_rules_are_found_however_they_arrive(cli, serve):
    elsewhere = serve(
        {f"/{hop}": moved(f"/{hop + 1}", 308) for hop in range(5)} | {"/5": text(RULES)}, host="127.0.0.2"
    )
    at_second_try = iter([Answer(status=503), text(RULES)])
    cut_rule = "\nDisallow: /"
    answers = [
        moved(elsewhere.url("/0"), 301),
        lambda asked: next(at_second_try),
        Answer("#\n" * 200_000 + RULES, content_type="application/octet-stream"),
        text(f"{RULES}\n".ljust(MAX_ROBOTS_BYTES - len(cut_rule), "#") + cut_rule + "other\n" + "#" * 2**21),
    ]
    for site in crawl_each(cli, serve, answers, DOWNLOAD_MAXSIZE=100_000):
        assert site.requested == ["/", "/open"]


@pytest.mark.parametrize("setting", ["USER_AGENT", "ROBOTSTXT_USER_AGENT"])
def test_the_group_for_the_user_agent_that_is_set_applies(cli, serve, setting):
    site = serve(PAGES | {"/robots.txt": text(f"{RULES}\n\nUser-agent: foobot\nDisallow: /open")})
    cli.crawl(site.url(), **{setting: "Mozilla/5.0 (compatible; FooBot/2.1; +http://foo.test/)"})
    assert site.requested == ["/", "/private"]


def test_a_redirect_does_not_lead_past_the_rules(cli, serve):
    site = serve(PAGES | {"/robots.txt": text(RULES), "/open": moved("/private?from=open")})
    cli.crawl(site.url())
    assert site.requested == ["/", "/open"]


def test_crawl_delay_spaces_pages_and_sitemaps(cli, serve):
    site = serve(branching(4) | {"/robots.txt": text("User-agent: *\nCrawl-delay: 0.5")})
    cli.crawl(site.url())
    gaps = [later.at - earlier.at for earlier, later in pairwise(site.log[1:])]
    assert len(gaps) == 4
    assert min(gaps) > 0.3


def test_nofollow_forms(cli, serve):
    def header(*values):
        return {"headers": {"X-Robots-Tag": list(values)}}

    def tag(name, content):
        return {"head": f'<meta name="{name}" content="{content}">'}

    followed = [
        header("otherbot: nofollow"),
        header("noindex"),
        tag("otherbot", "none"),
        tag("robots", "all"),
    ]
    not_followed = [
        header("none"),
        header("NoIndex,NoFollow"),
        header("otherbot: noindex", "webcrawler: nofollow"),
        header("unavailable_after: 25 Jun 2010 15:00:00 GMT, nofollow"),
        tag("robots", "NONE"),
        tag("WebCrawler", "nofollow"),
    ]
    pages = {f"/{n}": html(f"/behind/{n}", **form) for n, form in enumerate(followed + not_followed)}
    site = serve(pages | {"/": html(*pages), ...: html()})
    cli.crawl(site.url())
    assert set(site.requested) == {"/", *pages, *(f"/behind/{n}" for n in range(len(followed)))}


def test_robotstxt_obey_turns_it_all_off(cli, serve):
    site = serve(
        {
            "/robots.txt": text("User-agent: *\nDisallow: /\nCrawl-delay: 200"),
            "/": html("/a", headers={"X-Robots-Tag": "none"}),
            "/a": html(),
        }
    )
    assert list(cli.crawl(site.url(), ROBOTSTXT_OBEY=False).pages) == site.urls("/", "/a")
