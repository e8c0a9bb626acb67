import sqlite3
from contextlib import closing
from dataclasses import replace

from tests.sites import Answer, branching, html, text

DATE = "Sat, 02 Jan 2027 10:00:00 GMT"


def validating(routes, header="ETag"):
    """A route that answers 304 while a page's body is the same."""
    condition = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}[header]

    def answer(asked):
        page = routes[asked.target]
        validator = f'W/"{hash(page.body)}"' if header == "ETag" else DATE
        if asked.headers[condition] == validator:
            return Answer(status=304, content_type="application/octet-stream")
        return replace(page, headers=page.headers | {header: validator})

    return {...: answer}


def count(cli, table):
    with closing(sqlite3.connect(cli.folder / "out/crawl.db")) as db:
        return db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def without_times(pages):
    return {url: page | {"fetched_at": None} for url, page in pages.items()}


def test_a_304_is_read_as_the_stored_page_with_its_headers(cli, serve):
    routes = {
        "/": html("/latin", "/plain", "/guarded"),
        "/latin": Answer(
            "<a href='/é?é'>café</a>".encode("cp1252"), content_type="text/html; charset=cp1252"
        ),
        "/%C3%A9?%E9": html(),
        "/plain": text("café"),
        "/guarded": html("/never", headers={"X-Robots-Tag": "none", "Link": "</>; rel=canonical"}),
    }
    site = serve(validating(routes, "Last-Modified"))
    cli.crawl(site.url())
    (cli.folder / "size.py").write_text(
        "from webcrawler import Extractor\n"
        "class Size(Extractor):\n"
        "    async def extract(self, response, bus, queue): await bus.push('letters', len(response.text))"
    )
    options = {"keywords": "café", "extractors": "size.py"}
    for _ in range(2):  # the validators outlast a 304 that does not repeat them
        site.log.clear()
        again = cli.crawl(site.url(), **options).pages
        assert {asked.status for asked in site.log if asked.target in routes} == {304}
    assert without_times(again) == without_times(cli.crawl(site.url(), output="new", **options).pages)
    assert cli.result_files() == cli.result_files("new")


def test_an_unchanged_body_is_stored_once_whatever_the_server_says(cli, serve):
    routes = branching(10)
    site = serve(routes)
    for number, options in enumerate([{}, {"fresh": True}, {"limit": 2}, {}]):
        routes["/n/1"].headers["ETag"] = f'"{number}"'
        cli.crawl(site.url(), **options)
    assert (count(cli, "crawls"), count(cli, "bodies"), count(cli, "content")) == (4, 10, 10)


def test_a_page_that_failed_in_between_is_still_revalidated(cli, serve):
    routes = {"/": html("/a"), "/a": html(text="tea")}
    site = serve(validating(routes))
    cli.crawl(site.url())
    site.routes["/a"] = Answer(status=500)
    cli.crawl(site.url(), RETRY_TIMES=0)
    del site.routes["/a"]
    assert cli.crawl(site.url(), keywords="tea").pages[site.url("/a")]["keywords"] == {"tea": 1}
    assert [asked.status for asked in site.log if asked.target == "/a"] == [200, 500, 304]
