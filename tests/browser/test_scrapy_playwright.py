"""A spider written for scrapy-playwright gets the guarded browser."""

import json

import pytest

from tests.browser.apps import app, asked_for
from tests.cli import SCRIPTS
from tests.sites import html, text

pytestmark = pytest.mark.usefixtures("chromium")

SPIDER = """
import json
from scrapy_playwright.page import PageMethod
from webcrawler.spiders.site import SiteSpider

STOCK = "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"

def say(**facts):
    print(json.dumps(facts), flush=True)

async def greet(page, request):
    await page.add_init_script("window.greeting = 'hello'")

async def tagged(*, playwright_request, scrapy_request_data, **_):
    return {**dict(scrapy_request_data["headers"].to_tuple_list()), "X-Tag": "1"}

class Own(SiteSpider):
    name = "own"
    custom_settings = {
        "DOWNLOAD_HANDLERS": {"http": STOCK, "https": STOCK},
        "PLAYWRIGHT_ABORT_REQUEST": lambda request: request.url.endswith("/ad"),
        "PLAYWRIGHT_PROCESS_REQUEST_HEADERS": tagged,
        "PLAYWRIGHT_CONTEXTS": {"german": {"locale": "de-DE", "user_data_dir": "profile"}},
    }

    def ask(self, response, path, callback, **keys):
        meta = {"playwright": True} | {f"playwright_{key}": value for key, value in keys.items()}
        return response.follow(path, callback, meta=meta, errback=self.failed)

    def parse_start_url(self, response):
        methods = [PageMethod("click", "button"), PageMethod("evaluate", "greeting")]
        yield self.ask(
            response, "/button", self.clicked, page_methods=methods, page_init_callback=greet,
            page_event_handlers={"console": lambda message: message.type == "log" and say(log=message.text)},
        )
        yield self.ask(response, "/first", self.first, context="german", include_page=True)
        picture = [PageMethod("screenshot", path="picture.png")]
        yield self.ask(response, "/picture", lambda response: None, page_methods=picture)
        missing = [PageMethod("click", "#missing", timeout=100)]
        yield self.ask(response, "/broken", self.clicked, page_methods=missing)

    def clicked(self, response):
        result = response.meta["playwright_page_methods"][1].result
        say(clicked=[response.css("#root::text").get(), result, response.flags])

    async def first(self, response):
        page = response.meta["playwright_page"]
        await page.evaluate("localStorage.tea = 'green'")
        yield self.ask(response, "/again", self.again, page=page, include_page=True, context="german")

    async def again(self, response):
        await response.meta["playwright_page"].close()
        say(again=response.css("#root::text").get())
        yield self.ask(response, "/shared", self.shows, context="german")
        yield self.ask(response, "/apart", self.shows)

    def shows(self, response):
        say(**{response.url.rpartition("/")[2]: response.css("#root::text").get()})

    def failed(self, failure):
        say(failed=[str(failure.value), failure.value.code])
"""


def test_its_settings_and_meta_keys_work_by_the_crawls_rules(serve, cli):
    other = serve({...: text("")})
    click = f"""console.log("ready"); document.querySelector("button").onclick = async () => {{
        await Promise.allSettled(["/ad", "/private", "{other.url("/x")}"].map(url => fetch(url)));
        root.textContent = await (await fetch("/data")).text() }}"""
    storage = app('root.textContent = `${localStorage.tea} ${navigator.language == "de-DE"}`')
    site = serve(
        {
            "/robots.txt": text("User-agent: *\nDisallow: /private"),
            "/": html(),
            "/button": app(click, body='<button>go</button><div id="root"></div>'),
            "/data": text("oolong"),
            "/broken": html(),
            "/picture": app(body='<img src="/pot.png">'),
            "/pot.png": text(""),
            **dict.fromkeys(["/first", "/again", "/shared", "/apart"], storage),
        }
    )
    (cli.folder / "own.py").write_text(SPIDER)
    arguments = ["-a", f"root_url={site.url()}", "-a", 'headers={"X-Key": "s3cret"}']
    run = cli.spawn(
        SCRIPTS / "scrapy", "runspider", "own.py", *arguments, "-sCONCURRENT_REQUESTS=1", "-sVISIT_LOG=off"
    ).wait()

    assert {key: value for line in run.stdout.splitlines() for key, value in json.loads(line).items()} == {
        "log": "ready",
        "clicked": ["oolong", "hello", ["playwright", "rendered"]],
        "again": "green true",
        "shared": "green true",
        "apart": "undefined false",
        "failed": ["needs a browser, but it failed: Page.click: Timeout 100ms exceeded.", "needs_browser"],
    }
    assert sorted(site.requested) == sorted(site.routes.keys() - {"/robots.txt"})
    [data], [elsewhere] = asked_for(site, "/data"), asked_for(other, "/x")
    assert [(each.headers["X-Tag"], each.headers["X-Key"]) for each in (data, elsewhere)] == [
        ("1", "s3cret"),
        ("1", None),
    ]
    assert (cli.folder / "picture.png").read_bytes().startswith(b"\x89PNG")
    assert "do not go with the page itself" in run.stderr
    assert "Traceback" not in run.stderr
