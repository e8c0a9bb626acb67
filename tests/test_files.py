"""`-a files=` from the crawl to the copies, against real servers."""

import gzip
import hashlib
import io
import json
import random
import sqlite3
import sys
import zipfile
from contextlib import closing
from types import SimpleNamespace

import pytest
from warcio.archiveiterator import ArchiveIterator

from tests.cli import Cli
from tests.documents import docx, pdf
from tests.sites import Answer, Server, branching, html, moved, text, until
from tests.skips import skipped
from webcrawler import Crawler, CrawlError
from webcrawler.reports.audit import audit
from webcrawler.reports.exports import FORMATS, save
from webcrawler.store.reader import open_crawl
from webcrawler.store.responses import StoredFiles, read_body

SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="5"/>'
LARGE = random.Random(1).randbytes(200_000)


def picture(width, **answer):
    return Answer(SVG.format(width), content_type="image/svg+xml", **answer)


def versioned(body, content_type):
    tag = f'"{hashlib.md5(body).hexdigest()}"'
    return lambda asked: (
        Answer(status=304, content_type=None)
        if asked.headers["If-None-Match"] == tag
        else Answer(body, content_type=content_type, headers={"ETag": tag})
    )


def rows(folder, query):
    with closing(sqlite3.connect(folder / "crawl.db")) as db:
        return db.execute(query).fetchall()


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    """One crawl with `files=all` of a site whose servers are then switched off."""
    other = Server(
        {"/far": picture(3), "/robots.txt": text("User-agent: *\nDisallow: /private"), ...: picture(9)},
        "127.0.0.2",
    )
    pictures = ("/moved.svg", "/gone.svg", other.url("/far"), other.url("/private"), "/drawn?id=1")
    sheet = b'@import "more.css"; p { color: rgb(1, 2, 3) }'
    site = Server(
        {
            "/": html(
                *(
                    "/a.pdf",
                    "/get?id=2",
                    "/bad.pdf",
                    "/a.zip",
                    "/download",
                    "/old",
                    "/missing",
                    "/drawn?id=1",
                ),
                other.url("/b.zip"),
                head='<title>Home</title><link rel=stylesheet href="/s/main.css?v=1">',
                text="".join(f'<img src="{each}">' for each in pictures),
                headers={"Set-Cookie": "sid=renewed77", "X-Served-By": "kettle", "X-Csrf-Token": "hush77"},
            ),
            "/s/main.css?v=1": Answer(gzip.compress(sheet), 200, "text/css", {"Content-Encoding": "gzip"}),
            "/s/more.css": Answer("p { width: 7px; background: url(../deep.svg) }", content_type="text/css"),
            "/deep.svg": picture(1),
            "/moved.svg": moved("/twin.svg"),
            "/twin.svg": picture(1),
            "/drawn?id=1": picture(4),
            "/a.pdf": Answer(pdf("Report on oolong", link="/from-pdf"), content_type="application/pdf"),
            "/get?id=2": Answer(
                docx("Minutes on oolong", title=LARGE.hex()), content_type="application/octet-stream"
            ),
            "/bad.pdf": Answer("%PDF-1.4 torn", content_type="application/pdf"),
            "/a.zip": Answer(LARGE, content_type="application/zip"),
            "/download": Answer(LARGE, content_type="application/zip"),
            "/old": moved("/from-pdf", 301),
            "/from-pdf": html(text="Found"),
        }
    )
    cli = Cli(tmp_path_factory.mktemp("files"))
    with closing(site), closing(other):
        run = cli.crawl(site.url(), files="all", keywords="oolong")
    with open_crawl(cli.folder / "out") as crawl:
        yield SimpleNamespace(site=site, other=other, run=run, crawl=crawl, folder=cli.folder)


def test_documents_are_pages_and_other_files_are_not(kept):
    pages = {url.removeprefix(kept.site.origin): page for url, page in kept.run.pages.items()}
    assert set(pages) == {
        *("/", "/a.pdf", "/get?id=2", "/bad.pdf", "/from-pdf", "/old", "/missing", "/download", "/drawn?id=1")
    }
    assert [pages[each]["keywords"] for each in ("/a.pdf", "/get?id=2")] == [{"oolong": 1}] * 2
    assert (pages["/bad.pdf"]["status"], pages["/bad.pdf"]["error"]) == (200, "the PDF file is damaged")


def test_each_file_is_fetched_once_where_robots_txt_allows_and_stored_once(kept):
    files = StoredFiles(kept.crawl)
    found = {
        each: files.find(kept.site.url(each)) for each in ("/a.zip", "/download", "/deep.svg", "/moved.svg")
    }
    assert read_body(kept.crawl, found["/a.zip"].body_id) == LARGE
    assert found["/a.zip"].body_id == found["/download"].body_id
    assert found["/deep.svg"].body_id == found["/moved.svg"].body_id
    assert kept.other.requested == ["/far"]
    fetched = [asked.target for asked in kept.site.log if asked.method == "GET"]
    assert sorted(fetched) == sorted([*set(fetched), "/download"])  # as a page, it was dropped after its head


def test_the_mirror_shows_in_a_browser_with_the_site_switched_off(kept, chromium, cli):
    save(kept.crawl, "mirror", cli.folder / "copy")
    look = """
import json, sys
from playwright.sync_api import sync_playwright
with sync_playwright() as playwright:
    page = playwright.chromium.launch(executable_path=sys.argv[1]).new_page(offline=True)
    page.goto(sys.argv[2])
    page.wait_for_url("**/127.0.0.1_*/index.html")
    seen = page.evaluate('''() => [[...document.images].map(each => each.naturalWidth),
        ...["color", "width"].map(name => getComputedStyle(document.querySelector("p"))[name])]''')
    page.click("a[href*=from-pdf]")
    print(json.dumps([*seen, page.inner_text("p")]))
"""
    shown = cli.spawn(sys.executable, "-c", look, chromium, (cli.folder / "copy/index.html").as_uri()).wait()
    assert json.loads(shown.stdout) == [[1, 0, 3, 0, 4], "rgb(1, 2, 3)", "7px", "Found"]
    [report] = cli.folder.glob("copy/*/a.pdf")
    assert report.read_bytes() == kept.site.routes["/a.pdf"].body


def test_the_warc_has_each_answer_as_served_and_no_secret(kept):
    archive = b"".join(FORMATS["warc"].stream(kept.crawl))
    answers, asked = {}, set()
    for record in ArchiveIterator(io.BytesIO(archive), check_digests="raise"):
        target = (record.rec_headers["WARC-Target-URI"] or "").removeprefix(kept.site.origin)
        body = record.content_stream().read()
        assert record.rec_headers.protocol == "WARC/1.1"
        if record.rec_type == "response":
            answers[target] = record.http_headers, body
        elif record.rec_type == "request":
            asked.add(target)
    assert asked == set(answers)
    assert (answers["/"][0]["X-Served-By"], answers["/old"][0]["Location"]) == ("kettle", "/from-pdf")
    assert (answers["/missing"][0].statusline, answers["/missing"][1]) == ("404 Not Found", b"Nothing here")
    assert answers["/a.pdf"][1] == kept.site.routes["/a.pdf"].body
    head, body = answers["/s/main.css?v=1"]
    assert (head["X-Archive-Orig-Content-Encoding"], head["Content-Length"]) == ("gzip", str(len(body)))
    assert body.startswith(b"@import")
    assert not any(secret in gzip.decompress(archive) for secret in (b"renewed77", b"hush77"))


def test_the_wacz_s_index_and_hashes_lead_to_its_records(kept):
    package = zipfile.ZipFile(io.BytesIO(b"".join(FORMATS["wacz"].stream(kept.crawl))))
    for resource in json.loads(package.read("datapackage.json"))["resources"]:
        assert resource["hash"] == f"sha256:{hashlib.sha256(package.read(resource['path'])).hexdigest()}"
    archive, index = package.read("archive/data.warc.gz"), package.read("indexes/index.cdx").splitlines()
    assert index == sorted(index)
    assert index[0].startswith(b"1,0,0,127:%d)/ " % kept.site.port)
    for entry in (json.loads(line.split(b" ", 2)[2]) for line in index):
        record = gzip.decompress(archive[int(entry["offset"]) :][: int(entry["length"])])
        assert f"WARC-Target-URI: {entry['url']}\r\n".encode() in record
    assert package.getinfo("archive/data.warc.gz").compress_type == zipfile.ZIP_STORED
    assert b'"title":"Home"' in package.read("pages/pages.jsonl")


def test_a_recrawl_revalidates_files_and_keep_prunes_them(serve, cli):
    site = serve(
        {
            "/": html("/a.pdf", head="<link rel=stylesheet href=/s.css>", text="<img src=/new.png>"),
            "/a.pdf": versioned(pdf("On oolong"), "application/pdf"),
            "/s.css": versioned(b"p { background: url(same.png) }", "text/css"),
            "/same.png": versioned(b"same", "image/png"),
            "/new.png": versioned(b"first", "image/png"),
        }
    )
    cli.crawl(site.url(), files="all")
    [before] = rows(cli.folder / "out", "SELECT count(*) FROM bodies")
    site.routes["/new.png"] = versioned(b"second", "image/png")
    site.log.clear()
    page = cli.crawl(site.url(), files="all", keywords="oolong", keep=1).pages[site.url("/a.pdf")]
    assert {asked.target for asked in site.log if asked.status == 304} == {"/a.pdf", "/s.css", "/same.png"}
    assert (page["content_type"], page["keywords"]) == ("application/pdf", {"oolong": 1})
    assert rows(cli.folder / "out", "SELECT count(*) FROM bodies") == [before]
    with open_crawl(cli.folder / "out") as crawl:
        files = [StoredFiles(crawl).find(url) for url in site.urls("/same.png", "/new.png", "/a.pdf")]
        assert [read_body(crawl, file.body_id) for file in files] == [b"same", b"second", pdf("On oolong")]
        assert [file.content_type for file in files] == ["image/png", "image/png", "application/pdf"]


def test_a_crawl_that_is_killed_among_its_files_goes_on_with_the_rest(serve, cli):
    names = [f"/{n}.svg" for n in range(60)]
    sheet = Answer("".join(f"p {{ background: url({name}) }}" for name in names), content_type="text/css")
    site = serve({"/": html(head="<link rel=stylesheet href=/s.css>"), "/s.css": sheet})
    site.routes |= {name: picture(n, delay=0.1) for n, name in enumerate(names)}
    first = cli.start_crawl(site.url(), files="assets", CONCURRENT_REQUESTS=2)
    until(
        lambda: len(site.log) > 5 and rows(cli.folder / "out", "SELECT count(status) FROM checks")[0][0] > 3
    )
    first.kill()
    cli.crawl(site.url(), files="assets")
    assert (site.requested.count("/"), site.requested.count("/s.css")) == (1, 1)
    with open_crawl(cli.folder / "out") as crawl:
        assert all(map(StoredFiles(crawl).find, site.urls(*names)))


def test_what_a_rendered_page_fetched_is_kept_beside_both_of_its_bodies(serve, cli, chromium):
    shell = "<div id=root></div><script src=/app.js></script>"
    script = "fetch('/api').then(each => each.json()).then(each => root.innerHTML = `<p>${each}</p>`)"
    site = serve(
        {
            "/": Answer(shell, content_type="text/html; charset=iso-8859-1"),
            "/app.js": Answer(script, content_type="text/javascript"),
            "/api": Answer('"Brewed by script"', content_type="application/json"),
        }
    )
    assert list(cli.crawl(site.url(), files="assets").pages) == [site.url()]
    with open_crawl(cli.folder / "out") as crawl:
        page, *_ = (content for _, content in FORMATS["mirror"].write_folder(FORMATS["mirror"].export(crawl)))
        records = ArchiveIterator(io.BytesIO(b"".join(FORMATS["warc"].stream(crawl))))
        served = {
            each.rec_headers["WARC-Target-URI"]: (
                each.http_headers["Content-Type"],
                each.content_stream().read(),
            )
            for each in records
            if each.rec_type == "response"
        }
    assert b"<p>Brewed by script</p>" in page
    assert b"<script" not in page
    assert served[site.url()] == ("text/html; charset=iso-8859-1", shell.encode())
    assert served[site.url("/api")] == ("application/json", b'"Brewed by script"')


def test_by_default_the_summary_counts_the_documents_that_were_left(serve, cli):
    site = serve({"/": html("/a.pdf", "/b.DOCX", "/c.zip", "/get")})
    site.routes["/get"] = Answer(pdf("Tea"), content_type="application/pdf")
    assert "3 documents were not read. -a files=documents" in cli.crawl(site.url()).stderr


def test_check_assets_tests_what_a_style_sheet_loads_and_the_audit_blames_the_page(serve, cli):
    site = serve(
        {
            "/": html(head="<link rel=stylesheet href=/old.css>"),
            "/old.css": moved("/s.css"),
            "/s.css": Answer("@import 'more.css'", content_type="text/css"),
            "/more.css": Answer("p { background: url(gone.png) }", content_type="text/css"),
        }
    )
    cli.crawl(site.url(), check="assets")
    with open_crawl(cli.folder / "out") as crawl:
        broken = [(each.url, each.sources) for each in audit(crawl).findings if each.kind == "broken_link"]
        assert (broken, StoredFiles(crawl).find(site.url("/s.css"))) == (
            [(site.url("/gone.png"), [site.url()])],
            None,
        )


def test_check_assets_tests_what_files_assets_keeps_of_a_rendered_page(serve, cli, chromium, dead_url):
    script = f"""for (const each of ['/api', '/gone', '/me', '{dead_url}']) fetch(each).catch(() => 0)
        import('/' + 'chunk.js').catch(() => root.innerHTML = '<p>Brewed by script <img src=/cup.svg>')"""
    site = serve(
        {
            "/": Answer("<div id=root></div><script src=/app.js></script>"),
            "/app.js": Answer(script, content_type="text/javascript"),
            "/api": Answer("[]", content_type="application/json"),
            "/me": Answer(status=401),
            "/cup.svg": picture(1),
        }
    )
    runs = [
        cli.start_crawl(site.url(), output=each, RETRY_TIMES=0, **{each: "assets"})
        for each in ("check", "files")
    ]
    expected = dict(
        zip(
            site.urls("/app.js", "/api", "/cup.svg", "/gone", "/chunk.js"), [200] * 3 + [404] * 2, strict=True
        )
    )
    for run, folder in zip(runs, ("check", "files"), strict=True):
        run.wait()
        assert dict(rows(cli.folder / folder, "SELECT url, status FROM checks")) == expected | {
            dead_url: None
        }
    with open_crawl(cli.folder / "check") as crawl:
        broken = {each.url: each.sources for each in audit(crawl).findings if each.kind == "broken_link"}
    assert broken == {url: [site.url()] for url in site.urls("/gone", "/chunk.js")}


@pytest.mark.parametrize(
    "wall", [Answer(status=403), html(head="<title>Halt</title>", text="Sind Sie ein Mensch?")]
)
def test_a_wall_that_goes_up_among_the_files_interrupts_the_crawl(serve, tmp_path, monkeypatch, wall):
    monkeypatch.setattr("webcrawler.frontier.outages._SHORT_PATIENCE", 0)
    pictures = {f"/{n}.svg": picture(n) for n in range(2)}
    pages = branching(12)
    pages["/"].body += "".join(f"<img src={each}>" for each in pictures)
    site = serve({...: lambda asked: wall if pictures.keys() & site.requested else pages[asked.target]})
    arguments = {
        "root_url": site.url(),
        "output": tmp_path,
        "files": "assets",
        "settings": {"RETRY_TIMES": 0},
    }
    with pytest.raises(CrawlError, match="resumes"):
        Crawler(**arguments).run()
    site.routes = pages | pictures
    Crawler(**arguments).run()
    with open_crawl(tmp_path) as crawl:
        kept = [read_body(crawl, StoredFiles(crawl).find(url).body_id) for url in site.urls(*pictures)]
    assert kept == [each.body.encode() for each in pictures.values()]


def test_files_all_keeps_to_nofollow_as_the_crawl_does(serve, cli):
    shy = "".join(f"<a rel=nofollow href=/{name}.zip>zip</a>" for name in ("shy", "both"))
    site = serve(
        {
            "/": html("/next", "/closed", text=shy),
            "/next": html("/both.zip"),
            "/closed": html(
                "/behind.zip", head="<meta name=robots content=nofollow>", text="<img src=/a.png>"
            ),
            ...: Answer(b"bytes", content_type="application/zip"),
        }
    )
    cli.crawl(site.url(), files="all")
    assert {each for each in site.requested if "." in each} == {"/both.zip", "/a.png"}
    assert skipped(cli)[site.url("/shy.zip")] == "nofollow"


def test_assets_that_fail_or_never_end_cost_only_themselves(serve, cli, dead_url):
    pictures = "/loop.png", "/huge.png", f"{dead_url}a.png", "/later", "/fine.png"
    site = serve(
        {
            "/": html(
                "/next",
                head="<link rel=stylesheet href=/s.css>",
                text="".join(f"<img src={each}>" for each in pictures),
            ),
            "/next": html("/later"),
            "/later": html(),
            "/loop.png": moved("/loop.png"),
            "/huge.png": Answer(LARGE, content_type="image/png"),
            "/fine.png": picture(1),
            ...: Answer("@import 'deeper/s.css';", content_type="text/css"),
        }
    )
    run = cli.crawl(site.url(), files="assets", DOWNLOAD_MAXSIZE=100_000)
    assert (len(run.pages), cli.json("out/result.json")["fin"]) == (3, True)
    assert "14 kept, 1 failed, 1 skipped" in run.stderr
    assert site.requested.count("/later") == 1
    with open_crawl(cli.folder / "out") as crawl:
        assert len(save(crawl, "mirror", cli.folder / "copy")) == 14 + 3 + 1
        archive = gzip.decompress(b"".join(FORMATS["warc"].stream(crawl)))
    assert b"error: body is over 100,000 bytes" in archive
