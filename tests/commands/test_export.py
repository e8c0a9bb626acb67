import csv
import io

from tests.reports.written import page, write_crawl
from tests.sites import Answer, branching, html, moved
from webcrawler.reports.exports import FORMATS


def rows(cli, name):
    return [tuple(row) for row in csv.reader(io.StringIO(cli.run("export", "out", name).stdout))]


def test_the_result_files_are_the_crawls_own_bytes(cli, serve):
    cli.crawl(serve(branching(12)).url(), keywords="more,absent")
    for name in "result", "site-map", "keywords":
        cli.run("export", "out", name, "--json", "-o", f"{name}.json")
    assert cli.result_files(".") == cli.result_files("out")


def test_links_have_their_text_and_skips_their_reason(cli, serve, dead_url):
    home = f"""<meta http-equiv=refresh content="9; /a">
        <a href="/a?utm_source=x#-part">=SUM(1,\n "2")</a> <a href="mailto:a@b.test">Mail</a>
        <a href="//[">Invalid</a> <a href="old"><img alt="Picture"></a>
        <a href="{dead_url}" rel=nofollow>Away</a> <a href="/x,y.png">File</a>"""
    site = serve({"/": Answer(home), "/a": html(), "/old": moved("/a")})
    cli.crawl(site.url())
    assert rows(cli, "links") == [
        ("source", "target", "fragment", "text", "nofollow"),
        (site.url(), site.url("/a"), "", "", "false"),
        (site.url(), site.url("/a"), "'-part", '\'=SUM(1, "2")', "false"),
        (site.url(), site.url("/old"), "", "Picture", "false"),
        (site.url(), dead_url, "", "Away", "true"),
        (site.url(), site.url("/x,y.png"), "", "File", "false"),
        (site.url("/old"), site.url("/a"), "", "", "false"),
    ]
    assert rows(cli, "skipped") == [
        ("url", "reason"),
        (dead_url, "offsite"),
        (site.url("/x,y.png"), "static"),
    ]


def test_standard_output_may_be_named_as_the_file(cli):
    write_crawl(cli.folder / "out", [page("/")])
    assert cli.run("export", "out", "skipped", "-o", "/dev/stdout").stdout == "url,reason\n"


def test_the_help_names_every_format_and_its_options(cli):
    words = cli.run("export", "--help").stdout.split()
    assert {*FORMATS, *(option.flag for each in FORMATS.values() for option in each.options)} <= set(words)
