"""The feed, in each of Scrapy's formats and ways."""

import csv
import gzip
import io
import json
import marshal
import pickle
from xml.etree import ElementTree

import pytest

from tests.sites import Answer, Raw, branching, html

TITLE = '=HYPERLINK("é,\x01<&>")'
FIELDS = (
    "url status error depth parent content_type size title description canonical noindex redirect links "
    "keywords data rendered fetched_at"
)


def crawl(cli, site, *argv):
    return cli.start("crawl", "site", "-a", f"root_url={site.url()}", "-a", "output=out", *argv)


def loaded(path, load):
    stream = io.BytesIO(content := path.read_bytes())
    items = []
    while stream.tell() < len(content):
        items.append(load(stream))
    return items


def test_every_format_holds_the_same_pages(serve, cli):
    head = f"<title>{TITLE}</title><meta name=description content=' -1 '><link rel=canonical href=/c#x>"
    home = html(
        "/a,b", "/cut", "/a,b#x", "/z.png", head=head, text="green tea", headers={"X-Robots-Tag": "noindex"}
    )
    site = serve({"/": home, "/a,b": Answer(b"{}", content_type="application/json"), "/cut": Raw(b"")})
    feeds = [
        word for kind in ("jsonl", "json", "csv", "xml", "marshal", "pickle") for word in ("-O", f"f.{kind}")
    ]
    crawl(cli, site, *feeds, "-a", "keywords=green tea", "-s", "RETRY_TIMES=0").wait()

    items = loaded(cli.folder / "f.jsonl", lambda stream: json.loads(stream.readline()))
    links = site.urls("/a,b", "/cut", "/z.png")
    assert [list(item) for item in items] == [FIELDS.split()] * 3
    assert list(items[0].values())[:-1] == [
        *(site.url(), 200, None, 0, None, "text/html", len(home.body.encode()), TITLE, "-1", site.url("/c")),
        *(True, None, links, {"green tea": 1}, {}, False),
    ]
    assert cli.json("f.json") == items
    assert loaded(cli.folder / "f.marshal", marshal.load) == items
    assert loaded(cli.folder / "f.pickle", pickle.load) == items

    rows = list(csv.DictReader((cli.folder / "f.csv").read_text("utf-8").splitlines()))
    assert [row["url"] for row in rows] == [item["url"] for item in items]
    assert (rows[0]["title"], rows[0]["description"]) == (f"'{TITLE}", "'-1")
    assert (rows[0]["links"].split(), json.loads(rows[0]["keywords"])) == (links, {"green tea": 1})

    elements = list(ElementTree.parse(cli.folder / "f.xml").getroot())
    assert [element.findtext("url") for element in elements] == [item["url"] for item in items]
    assert elements[0].findtext("title") == TITLE.replace("\x01", "\ufffd")
    assert elements[0].findtext("keywords/value/name") == "green tea"


def test_a_feed_on_standard_output_sends_the_visit_log_to_standard_error(serve, cli):
    run = crawl(cli, serve(branching(3)), "-o", "-:json").wait()
    assert len(json.loads(run.stdout)) == run.stderr.count("Visitor: Visiting") == 3


def test_scrapys_feed_options_apply(serve, cli):
    (cli.folder / "old.jsonl").write_text('{"status": 0}\n')
    feeds = {
        "old.jsonl": {"format": "jsonl"},
        "parts/%(batch_id)d.csv": {"format": "csv", "batch_item_count": 2, "fields": {"depth": "Clicks"}},
        "f.gz": {"format": "jsonl", "postprocessing": ["scrapy.extensions.postprocessing.GzipPlugin"]},
    }
    crawl(
        cli, serve(branching(3)), "-s", f"FEEDS={json.dumps(feeds)}", "-s", "FEED_EXPORT_FIELDS=status"
    ).wait()
    new = '{"status": 200}\n' * 3
    assert (cli.folder / "old.jsonl").read_text() == '{"status": 0}\n' + new
    assert gzip.decompress((cli.folder / "f.gz").read_bytes()).decode() == new
    parts = [path.read_text().split() for path in sorted((cli.folder / "parts").iterdir())]
    assert parts == [["Clicks", "0", "1"], ["Clicks", "1"]]


@pytest.mark.parametrize(
    ("argv", "cause"),
    [
        (["-O", "file/f.jsonl"], "Cannot write the feed file/f.jsonl: "),
        (["-O", "/dev/full:csv"], "No space left on device"),
        (["-O", "%(nothing)s.jsonl"], "nothing"),
        (["-O", "f.csv", "-s", "FEED_EXPORT_FIELDS=url,titel"], "a page has no field “titel”"),
        (["-O", "nowhere://f.jsonl"], "Unknown feed storage scheme"),
        (["-O", "f.jsonl", "-s", "FEED_EXPORT_BATCH_ITEM_COUNT=1"], "%(batch_id)d"),
    ],
)
def test_a_feed_that_cannot_be_written_fails_the_crawl(serve, cli, argv, cause):
    (cli.folder / "file").touch()
    run = crawl(cli, serve(branching(3)), *argv)
    assert run.failure().startswith("Cannot write the feed")
    assert cause in run.stderr
    assert cli.result_files() == {}
