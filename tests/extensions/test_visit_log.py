import os
import re

from tests.sites import Answer, Raw, branching, html, moved, text


def test_the_visitor_log_is_first_in_first_out_and_lists_every_link(serve, cli):
    hrefs = ["/a#x", "/old", "/a", "//me:pw@127.0.0.2:1/?utm_id=\x1b[2J", "tel:1", "/z.png"]
    site = serve(
        {"/": html(*hrefs), "/a": html("/b"), "/old": moved("/new"), "/z.png": text(""), ...: html()}
    )
    lines = cli.crawl(site.url(), CONCURRENT_REQUESTS=1).stdout.replace(site.origin, "")
    assert re.findall("Visitor: Visiting (.*)", lines) == ["/", "/a", "/old", "/b", "/new"]
    assert site.requested == ["/", "/a", "/old", "/b", "/new", "/z.png"]  # the last is a HEAD, and no visit
    assert dict(re.findall(r"Visitor: Found on (\S+) Links\n((?:----> .*\n)*)", lines)) == {
        "/": "----> /a#x\n----> /old\n----> /a\n----> http://127.0.0.2:1/?utm_id=%1B[2J\n----> /z.png\n",
        "/a": "----> /b\n",
        "/old": "----> /new\n",
        "/b": "",
        "/new": "",
    }


def test_found_blocks_stay_whole_among_many_requests(serve, cli):
    site = serve(branching(80))
    run = cli.crawl(site.url(), CONCURRENT_REQUESTS=32)
    blocks = re.findall(r"Found on (\S+) Links\n((?:----> .*\n)*)", run.stdout)
    assert {url: block.split()[1::2] for url, block in blocks} == {
        url: page["links"] for url, page in run.pages.items()
    }


def test_the_request_log_numbers_each_attempt(serve, cli):
    answers = iter([Raw(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n"), Answer()])
    site = serve({"/": lambda _: next(answers)})
    log = cli.crawl(site.url(), VISIT_LOG="requests").stdout.replace(site.origin, "")
    assert re.sub(r"(?m)^\[\d{4}-\d\d-\d\dT[\d:]{8}\.\d{3}Z\] ", "", log).splitlines() == [
        'Start crawl "/"',
        'Request (#1) "/"',
        'Fetched (#1) "/" with error "body was cut short"',
        'Request (#2) "/"',
        'Fetched (#2) "/" with code 200',
        'Finish crawl "/" on count 1',
        'Save the result in "out/result.json"',
    ]


def test_the_crawl_goes_on_when_the_reader_of_the_log_has_left(serve, cli):
    def pipe_to_nobody():
        reading, writing = os.pipe()
        os.close(reading)
        os.dup2(writing, 1)

    run = cli.crawl(serve(branching(20)).url(), preexec_fn=pipe_to_nobody)
    assert len(run.pages) == 20
    assert run.stderr.startswith("Crawled 20 pages")
