import gzip

import pytest

from tests.sites import Answer, html, moved, text


def urlset(*hrefs):
    entries = "".join(f"<url><loc>{href}</loc></url>" for href in hrefs)
    return Answer(f"<urlset>{entries}</urlset>", content_type="application/xml")


def index(*hrefs):
    entries = "".join(f"<sitemap><loc>{href}</loc></sitemap>" for href in hrefs)
    return Answer(f"<sitemapindex>{entries}</sitemapindex>", content_type="application/xml")


def targets(site):
    return [asked.target for asked in site.log]


def test_listed_pages_join_after_the_links_and_are_followed(cli, serve):
    site = serve(
        {
            "/": html("/a"),
            "/a": html("/b", delay=0.2),
            "/sitemap.xml": urlset("/b", "/orphan?utm_source=map#top", "/report.pdf", "http://127.0.0.2:9/"),
            "/orphan": html("/behind"),
            "/report.pdf": Answer(content_type="application/pdf"),
            ...: html(),
        }
    )
    pages = cli.crawl(site.url()).pages
    assert targets(site)[:-1] == ["/robots.txt", "/", "/a", "/b", "/sitemap.xml", "/orphan", "/behind"]
    assert (site.log[-1].method, site.log[-1].target) == ("HEAD", "/report.pdf")
    assert [pages[url]["depth"] for url in site.urls("/b", "/orphan")] == [2, None]


@pytest.mark.parametrize("options", [{"sitemaps": "false"}, {"follow": "false"}, {"DEPTH_LIMIT": 5}])
def test_when_no_sitemap_is_read(cli, serve, options):
    site = serve({"/": html(), "/sitemap.xml": urlset("/orphan")})
    cli.crawl(site.url(), **options)
    assert targets(site) == ["/robots.txt", "/"]


def test_robots_txt_names_the_sitemaps_and_its_rules_cover_what_they_list(cli, serve):
    cdn = serve({"/map": moved("/moved")}, host="127.0.0.2")
    site = serve(
        {
            "/robots.txt": text(
                f"Sitemap: {cdn.url('/map')}\nSitemap: /no/index\nUser-agent: *\nDisallow: /no"
            ),
            "/no/index": index("/no/map", "/map"),
            "/map": urlset("/no/page", "/b"),
            ...: html(),
        }
    )
    cdn.routes["/moved"] = text(site.url("/a"))
    crawl = cli.crawl(site.url())
    assert sorted(targets(site)) == ["/", "/a", "/b", "/map", "/no/index", "/robots.txt"]
    assert "/no/map: robots.txt forbids it" in crawl.stderr


def test_indexes_that_loop_or_nest_for_ever_end(cli, serve):
    def deeper(asked):
        depth = int(asked.target[1:])
        return index("/sitemap.xml", asked.target, f"/{depth + 1}")

    site = serve(
        {"/": html(), "/sitemap.xml": index("/1", "/map"), "/map": urlset("/a"), "/a": html(), ...: deeper}
    )
    crawl = cli.crawl(site.url())
    assert sorted(site.requested) == ["/", "/1", "/2", "/3", "/4", "/5", "/a", "/map"]
    assert "/6: indexes are nested more than 5 deep" in crawl.stderr


def test_a_bad_sitemap_is_reported_and_costs_no_other(cli, serve):
    bomb = gzip.compress(b" " * 51 * 2**20, 1)
    site = serve(
        {
            "/": html(),
            "/sitemap.xml": index("/bomb.gz", "/encoded", "/gone", "/wide", "/map"),
            "/bomb.gz": Answer(bomb, content_type="application/gzip"),
            "/encoded": Answer(bomb, headers={"Content-Encoding": "gzip"}),
            "/wide": index(*(f"/map/{number}" for number in range(50_001))),
            "/map": urlset("/a"),
            "/a": html(),
        }
    )
    crawl = cli.crawl(site.url())
    assert list(crawl.pages) == site.urls("/", "/a")
    assert crawl.stderr.count("larger than 50 MiB") == 2
    assert "/gone: it answered 404" in crawl.stderr
    assert "/wide: it takes the host past 50,000 sitemaps" in crawl.stderr


@pytest.mark.parametrize("answer", [Answer(status=404), html("/from-the-error-page", text="Not found")])
def test_a_site_without_a_sitemap_gets_no_warning(cli, serve, answer):
    site = serve({"/": html(), "/sitemap.xml": answer})
    assert "WARNING" not in cli.crawl(site.url()).stderr
    assert site.requested == ["/"]


def test_sitemaps_are_read_no_further_than_the_limit_needs(cli, serve):
    maps = {f"/map/{n}": urlset(f"/a{n}", f"/b{n}") for n in range(100)}
    site = serve(maps | {"/sitemap.xml": index(*maps), ...: html()})
    assert len(cli.crawl(site.url(), limit=4).pages) == 4
    assert len(site.requested) < 12
    assert not cli.json("out/result.json")["fin"]
