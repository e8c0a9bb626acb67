"""What Scrapy's manual promises, in a project of the user's own."""

import gzip
import json
import textwrap

import pytest

from tests.cli import SCRIPTS
from tests.sites import Answer, branching, html, moved, text

HEAD = """
import scrapy
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import Rule
from webcrawler.spiders.site import SiteSpider

class Own(SiteSpider):
    name = "own"

    def got(self, response, tag=None):
        name = tag or response.url.split("/", 3)[3]
        yield {"got": name, "status": response.status, "size": len(response.body)}

    def failed(self, failure):
        yield {"got": failure.request.url.split("/", 3)[3], "failure": failure.type.__name__}
"""
LARGE = bytes(range(256)) * 1024


@pytest.fixture
def scrapy(cli):
    """Run a Scrapy command on a spider with this class body."""

    def run(body, *argv, settings=""):
        (cli.folder / "scrapy.cfg").write_text("[settings]\ndefault = conf")
        (cli.folder / "conf.py").write_text(f"SPIDER_MODULES = ['own']\n{textwrap.dedent(settings)}")
        (cli.folder / "own.py").write_text(HEAD + textwrap.indent(textwrap.dedent(body), "    "))
        return cli.spawn(SCRIPTS / "scrapy", *(argv or ["crawl", "own", "-O", "own.jsonl"]))

    return run


def items(cli):
    """The spider's own items, by what each names."""
    lines = map(json.loads, (cli.folder / "own.jsonl").read_text().splitlines())
    own = [(item.pop("got"), item) for item in lines if "got" in item]
    assert len(own) == len(dict(own))
    return dict(own)


def test_every_request_ends_in_its_callback_or_errback_or_is_refused_aloud(cli, serve, scrapy, dead_url):
    other = serve({"/far": html()}, "127.0.0.2")
    site = serve(
        {
            "/robots.txt": text("User-agent: *\nDisallow: /private"),
            "/a.pdf": Answer(LARGE, content_type="application/pdf"),
            "/b.zip": Answer(LARGE, content_type="application/zip"),
            "/old": moved("/new"),
            "/home": moved("/"),
            "/away": moved(other.url("/far")),
            "/stay": moved("/never"),
            "/post": lambda asked: moved("/posted", 303),
            **dict.fromkeys(["/", "/new", "/posted", "/awaited"], html()),
        }
    )
    run = scrapy(
        f"""
        start_urls = [{site.url()!r}]

        async def parse_start_url(self, response):
            for target in "/a.pdf", "/gone", "/private", "/old", "/home", "/away", {dead_url + "dead"!r}:
                yield response.follow(target, self.got, errback=self.failed)
            yield response.follow("/wanted", self.got, meta={{"handle_httpstatus_list": [404]}})
            yield response.follow("/stay", self.got, meta={{"handle_httpstatus_list": [302]}})
            yield response.follow("/post", self.got, method="POST", body="a=1")
            yield response.follow("/private/unheard", self.got)
            yield scrapy.Request("data:,tea", self.got, cb_kwargs={{"tag": "data"}})
            yield {{"got": "awaited", "status": (await response.follow("/awaited")).status}}
            yield {{"got": "files", "file_urls": [*map(response.urljoin, ["/b.zip", "/private/f"])]}}
        """,
        settings="""
        ITEM_PIPELINES = {"scrapy.pipelines.files.FilesPipeline": 1}
        FILES_STORE = "files"
        RETRY_TIMES = 0
        CONCURRENT_REQUESTS = 1
        """,
    ).wait()
    got = items(cli)
    assert {name: item.get("status") or item.get("failure") for name, item in got.items()} == {
        **dict.fromkeys(["a.pdf", "new", "", "far", "posted", "data", "awaited"], 200),
        "gone": "HttpError",
        "private": "IgnoreRequest",
        "dead": "IgnoreRequest",
        "wanted": 404,
        "stay": 302,
        "files": None,
    }
    assert got["a.pdf"]["size"] == len(LARGE)
    assert [path.read_bytes() for path in cli.folder.glob("files/full/*")] == [LARGE]
    assert "/private/unheard: robots.txt forbids it" in run.stderr
    assert not [target for target in site.requested if target.startswith(("/private", "/never"))]


def test_a_spider_signs_in_from_its_own_start_with_its_own_arguments(cli, serve, scrapy):
    def members(asked):
        return html("/more") if asked.headers["Cookie"] == "theme=dark; sid=1" else Answer(status=403)

    site = serve({"/login": moved("/welcome", Set_Cookie="sid=1"), ...: members})
    body = f"""
        def __init__(self, user, **rest):
            super().__init__(**rest)
            self.user = user

        async def start(self):
            form = {{"user": self.user, "shelf": self.shelf}}
            url = {site.url("/login")!r}
            yield scrapy.FormRequest(url, self.signed_in, formdata=form, cookies={{"theme": "dark"}})

        def signed_in(self, response):
            yield response.follow("/")
    """
    scrapy(body, "crawl", "own", "-a", "user=ann", "-a", "shelf=tea", "-s", "HTTPAUTH_USER=ann").wait()
    assert site.requested == ["/login", "/welcome", "/", "/more"]
    assert all(asked.headers["Authorization"] for asked in site.log)
    assert [page["code"] for page in cli.json("crawls/own/result.json")["pages"]] == [200] * 3
    assert site.origin in cli.run("audit", "crawls/own").stdout


def test_priorities_domains_referrers_stats_and_another_handler(cli, serve, scrapy):
    friend, stranger = serve({...: html()}, "127.0.0.2"), serve({...: html()}, "127.0.0.3")
    zipped = gzip.compress(html("/shy", friend.url(), stranger.url(), "/a.png").body.encode())
    site = serve(
        {
            "/": Answer(
                zipped, headers={"Content-Encoding": "gzip", "Referrer-Policy": "origin-when-cross-origin"}
            ),
            "/shy": html("/behind", headers={"Referrer-Policy": "unknown, no-referrer"}),
            ...: html(),
        }
    )
    scrapy(
        f"""
        start_urls = [{site.url("/?a")!r}]
        allowed_domains = ["127.0.0.1", "127.0.0.2"]

        def parse_start_url(self, response):
            yield response.follow("/", priority=9)
            for priority in (-1, 0, 5) * (response.url[-1] == "a"):
                yield response.follow(f"/{{priority}}", self.got, priority=priority)
            yield scrapy.Request({stranger.url("/own")!r}, self.got, errback=self.failed)

        def closed(self, reason):
            stats = self.crawler.stats.get_stats()
            assert stats["downloader/response_status_count/200"] > 6 < stats["scheduler/dequeued"], stats
            open("closed", "w").close()
        """,
        *("crawl", "own", "-O", "own.jsonl", "-a", "check=assets"),
        settings="""
        CONCURRENT_REQUESTS = 1
        USER_AGENT = "teabot"
        DOWNLOAD_HANDLERS = {"http": "scrapy.core.downloader.handlers.http11.HTTP11DownloadHandler"}
        """,
    ).wait()
    assert [target for target in site.requested if target[-1].isdigit()] == ["/5", "/0", "/-1"]
    referrers = {asked.target: asked.headers["Referer"] for asked in site.log}
    assert [referrers[target] for target in ("/shy", "/behind", "/a.png")] == [site.url(), None, site.url()]
    assert (friend.requested[0], stranger.log, items(cli)["own"]) == ("/", [], {"failure": "IgnoreRequest"})
    assert {asked.headers["User-Agent"] for asked in site.log} == {"teabot"}
    assert (cli.folder / "closed").exists()


def test_a_redirect_takes_no_credential_of_a_post_to_another_host(cli, serve, scrapy):
    other = serve({...: html()}, "127.0.0.2")
    site = serve({"/": html(), "/post": moved(other.url("/in"), 307)})
    body = "def parse_start_url(self, response): yield response.follow('/post', self.got, method='POST')"
    headers = json.dumps({"X-Key": "s3cret", "Cookie": "sid=s3cret"})
    scrapy(body, "crawl", "own", "-a", f"root_url={site.url()}", "-a", f"headers={headers}").wait()
    assert other.requested == ["/in"]
    assert not any("s3cret" in str(asked.headers) for asked in other.log)


@pytest.mark.parametrize(
    ("command", "shows"),
    [
        ("parse URL --spider own -c got", "'n/1'"),
        ("parse URL --spider own", "/n/5"),
        ("fetch URL --spider own", 'href="/n/5"'),
        ("shell URL --spider own -c response.status", "200"),
        ("check own", ""),
    ],
)
def test_scrapys_other_commands_take_one_page_and_store_nothing(cli, serve, scrapy, command, shows):
    site = serve(branching(30))
    body = f'''
        start_urls = [{site.url()!r}]

        def checked(self, response):
            """
            @url {site.url("/n/1")}
            @returns items 1 1
            """
            yield {{}}
    '''
    assert shows in scrapy(body, *command.replace("URL", site.url("/n/1")).split()).wait().stdout
    assert site.requested == ["/n/1"]
    assert not (cli.folder / "crawls").exists()


def test_what_cannot_work_is_said_in_one_line(serve, scrapy):
    body = f"start_urls = [{serve({'/': html()}).url()!r}]"
    assert "Bad SCHEDULER" in scrapy(body, settings="SCHEDULER = 'scrapy.core.scheduler.Scheduler'").failure()
    closing = """
        from scrapy.exceptions import CloseSpider
        class Closing:
            def open_spider(self): raise CloseSpider("no database")
        ITEM_PIPELINES = {Closing: 1}
    """
    assert "closed first (no database)" in scrapy(body, settings=closing).failure()
    assert "ROBOTSTXT_PARSER has no effect" in scrapy(body, settings="ROBOTSTXT_PARSER = 'a.B'").wait().stderr
