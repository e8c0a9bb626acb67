"""Where the browser comes from, and that it goes."""

import json
import os
import re
import signal
from contextlib import suppress

import psutil
import pytest

from tests.browser.apps import app, descendants, is_alive, loading, showing
from tests.cli import SCRIPTS
from tests.sites import html, text, until
from webcrawler.browser.chromium import launch_options

NO_BROWSER = json.dumps({"executable_path": "/no/such/chromium"})


def test_an_ordinary_site_never_imports_playwright(serve, cli):
    site = serve({"/": html(text="Hello", head="<script>var visits = 1</script>")})
    imports = cli.crawl(site.url(), env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "webcrawler.browser.renderer" in imports
    assert not re.search(r"\| +(scrapy_)?playwright", imports)


def test_without_a_browser_shells_are_kept_as_served_and_reported(serve, cli):
    shell = app(body='<nav><a href="/about">oolong</a></nav><div id="root"></div>')
    site = serve({"/": shell, "/about": html("/app"), "/app": app()})
    crawl = cli.crawl(site.url(), keywords="oolong", PLAYWRIGHT_LAUNCH_OPTIONS=NO_BROWSER)
    assert [page["error"] for page in crawl.pages.values()] == ["needs a browser", None, "needs a browser"]
    assert crawl.pages[site.url()]["keywords"] == {"oolong": 1}
    assert "2 pages needed a browser" in crawl.stderr
    assert "playwright install chromium" in crawl.stderr


def test_render_always_without_a_browser_ends_in_one_line(serve, cli, dead_url):
    crawl = cli.start_crawl(
        serve({"/": html()}).url(), render="always", PLAYWRIGHT_CDP_URL=dead_url + "s3cret"
    )
    assert crawl.failure() == "render=always needs a browser. No browser answers at PLAYWRIGHT_CDP_URL."
    assert "s3cret" not in crawl.stderr


@pytest.mark.parametrize("name", ["PLAYWRIGHT_LAUNCH_OPTIONS", "PLAYWRIGHT_MAX_CONTEXTS"])
def test_a_bad_setting_is_named_before_anything_is_fetched(serve, cli, name):
    site = serve({"/": app()})
    assert cli.start_crawl(site.url(), **{name: "headless"}).failure().startswith(f"Bad {name}")
    assert site.log == []


@pytest.mark.parametrize(("user_id", "has_sandbox"), [(0, False), (1000, True)])
def test_the_sandbox_is_on_except_as_root(monkeypatch, user_id, has_sandbox):
    monkeypatch.setattr(os, "geteuid", lambda: user_id)
    assert launch_options({})["chromium_sandbox"] is has_sandbox


def remote_by_cdp(cli, chromium):
    options = launch_options({})
    flags = ["--headless", "--no-first-run", "--disable-background-networking", *options["args"]]
    flags += ["--remote-debugging-port=0", f"--user-data-dir={cli.folder / 'profile'}"]
    browser = cli.spawn(chromium, *flags, *([] if options["chromium_sandbox"] else ["--no-sandbox"]))
    return browser, {"PLAYWRIGHT_CDP_URL": until(lambda: re.search(r"ws://\S+\s", browser.stderr))[0].strip()}


def remote_by_playwright(cli, chromium):
    config = {"executablePath": chromium, "host": "127.0.0.1", "args": launch_options({})["args"]}
    (cli.folder / "server.json").write_text(json.dumps(config))
    server = cli.spawn(SCRIPTS / "playwright", "launch-server", "--browser=chromium", "--config=server.json")
    return server, {
        "PLAYWRIGHT_CONNECT_URL": until(lambda: re.search(r"ws://\S+\s", server.stdout))[0].strip()
    }


@pytest.mark.parametrize("start_remote", [remote_by_cdp, remote_by_playwright])
def test_a_remote_browser_renders_by_the_same_rules_and_is_left_running(serve, cli, chromium, start_remote):
    remote, setting = start_remote(cli, chromium)
    socket_opener = "<script>new WebSocket(`ws://${location.host}/socket`)</script>"
    site = serve({"/": loading("/data", head=socket_opener), "/data": text("oolong", delay=0.3)})
    crawl = cli.crawl(site.url(), keywords="oolong", PLAYWRIGHT_LAUNCH_OPTIONS=NO_BROWSER, **setting)
    assert crawl.pages[site.url()]["keywords"] == {"oolong": 1}
    assert site.requested == ["/", "/data"]
    assert remote.popen.poll() is None


@pytest.mark.usefixtures("chromium")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_browser_outlives_an_interrupted_crawl_which_then_resumes(serve, cli, stop):
    spinning = app(
        'fetch("/running").then(() => { fetch("/spinning"); setTimeout(() => { for (;;); }, 50) })'
    )
    site = serve({"/": html("/app"), "/app": spinning, ...: text("")})
    crawl = cli.start_crawl(site.url())
    until(lambda: "/spinning" in site.requested, 60)
    processes = descendants(crawl)
    if stop == signal.SIGINT:  # a terminal tells the whole group
        os.killpg(crawl.popen.pid, stop)
    else:
        crawl.popen.kill()
    assert "Traceback" not in crawl.wait(None, timeout=25).stderr
    until(lambda: not any(map(is_alive, processes)))

    site.routes["/app"] = showing("oolong")
    resumed = cli.crawl(site.url())
    assert "Resuming" in resumed.stderr
    assert resumed.pages[site.url("/app")]["rendered"]


@pytest.mark.usefixtures("chromium")
@pytest.mark.parametrize(
    ("victim", "error"),
    [
        ("--type=renderer", "needs a browser, but it crashed"),
        ("^(?!.*--type=).*--remote-debugging-pipe", None),
        ("run-driver", None),
    ],
    ids=["tab", "browser", "driver"],
)
def test_a_crash_costs_at_most_the_page_that_crashed(serve, cli, victim, error):
    data = [text("oolong"), text("", delay=60)]
    site = serve(
        {
            "/": loading("/data", body='<nav><a href="/next">on</a></nav><div id="root"></div>'),
            "/data": lambda asked: data.pop(),
            "/next": showing("tea"),
        }
    )
    crawl = cli.start_crawl(site.url())
    until(lambda: "/data" in site.requested, 60)
    for process in descendants(crawl):
        with suppress(psutil.NoSuchProcess):
            if re.search(victim, " ".join(process.cmdline())):
                process.kill()
    pages = crawl.wait().pages
    assert pages[site.url()]["error"] == error
    assert pages[site.url("/next")]["rendered"]
    assert "Traceback" not in crawl.stderr
