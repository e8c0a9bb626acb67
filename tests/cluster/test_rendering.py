"""The browser on the workers."""

import os

import psutil

from tests.browser.apps import app, asked_for, javascript, loading
from tests.cluster.dasks import crawl
from tests.sites import html, text, until
from webcrawler import DataBus, Extractor


class Click(Extractor):
    render = True

    def can_crawl(self, url):
        return url.endswith("/live")

    async def extract(self, response, bus, queue):
        page = response.meta["playwright_page"]
        await page.click("button")
        await bus.push("clicked", [await page.inner_text("button"), os.environ.get("WORKER_NAME")])


def test_pages_are_rendered_on_workers_and_their_requests_pass_the_coordinator(
    dask, serve, tmp_path, chromium, capsys
):
    site = serve(
        {
            "/robots.txt": text("User-agent: *\nDisallow: /private"),
            "/": loading("/api"),
            "/api": text('<p>Green tea <a href="/a">one</a> <a href="/b">two</a> <a href="/live">three</a>'),
            "/a": app(body='<div id="root"></div><script src="/app.js"></script>'),
            "/b": app(body='<div id="root"></div><script src="/app.js"></script>'),
            "/app.js": javascript('fetch("/private"); root.innerHTML = "<p>Black tea <a href=/end>on</a>"'),
            "/live": app(body="<button onclick=\"this.innerText = 'Thanks'\">More</button>"),
            "/end": html(),
        }
    )
    bus, heard = DataBus(), []
    bus.listen("clicked", lambda datagram: heard.append(datagram.data))
    options = {"keywords": "tea", "headers": '{"X-Token": "s3cret-token"}', "CLUSTER": dask.address}

    files = crawl(tmp_path, site.url(), bus=bus, extractors=[Click()], **options)

    assert sorted(site.requested) == ["/", "/a", "/api", "/app.js", "/b", "/end", "/live"]
    assert asked_for(site, "/api")[0].headers["X-Token"] == "s3cret-token"
    assert heard in ([["Thanks", "a"]], [["Thanks", "b"]])
    assert any(site.url("/end").encode() in content for content in files.values())
    assert "rendered 4 pages" in capsys.readouterr().err
    until(lambda: not any(psutil.Process(each.popen.pid).children() for each in dask.workers))
