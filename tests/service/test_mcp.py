"""The MCP server, through the SDK's own client."""

import asyncio
import json
import re
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from mcp import Client, StdioServerParameters

from tests.cli import ENVIRONMENT, SCRIPTS
from tests.reports.written import SITE, page, write_crawl
from tests.sites import Answer, branching, html, moved, spelled, until
from webcrawler.service.mcp.paging import MOST_BYTES
from webcrawler.service.mcp.server import create_server
from webcrawler.store.lock import is_being_crawled

MANUAL = (Path(__file__).parents[2] / "docs" / "mcp.md").read_text()


class Model:
    def __init__(self, client):
        self.client = client

    async def __call__(self, tool, progress=None, **arguments):
        result = await self.client.call_tool(tool, arguments, progress_callback=progress)
        assert not result.is_error, result.content[0].text
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    async def refused(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error
        return result.content[0].text

    async def every(self, tool, key, **arguments):
        """The answers' entries, page by page."""
        pages, offset = [], 0
        while offset is not None:
            answer = await self(tool, offset=offset, **arguments)
            assert len(json.dumps(answer[key], separators=",:", ensure_ascii=False)) < MOST_BYTES + 300
            pages.append(answer[key])
            offset = answer["next_offset"]
        return pages


def in_session(server, talk):
    async def run():
        async with Client(server) as client:
            await talk(Model(client))

    with ThreadPoolExecutor(1) as thread:  # Twisted's loop is running in this one
        thread.submit(asyncio.run, run()).result()


def as_the_manual_starts_it(home, *more):
    [settings] = re.findall(r"```json\n(.*?)```", MANUAL, re.DOTALL)
    server = json.loads(settings)["mcpServers"]["webcrawler"]
    return StdioServerParameters(
        command=str(SCRIPTS / server["command"]),
        args=[*server["args"], *more],
        env=ENVIRONMENT | {"HOME": str(home)},
        cwd=home,
    )


def test_a_model_crawls_a_site_and_asks_it_everything(serve, tmp_path):
    def tea(price):
        prose = " ".join(map(spelled, range(40)))
        return Answer(
            f"<title>Assam</title><h1>Assam</h1><p>{prose}<h2 id=cost>Cost</h2><p class=price>{price}"
        )

    site = serve(
        {"/": html("/old", "/gone", text="Shop"), "/old": moved("/assam"), "/assam": tea("six pounds")}
    )
    slow = serve(branching(500, delay=0.2), host="127.0.0.2")
    name, counts = f"127.0.0.1_{site.port}", []

    async def count(pages, total, message):
        counts.append(pages)

    async def talk(model):
        started = await model("crawl", url=site.url(), render="never")
        assert (started["crawl"], started["state"], started["whole"]) == (name, "running", False)
        ended = await model("status", count, crawl=name, wait=50)
        assert (ended["state"], ended["whole"], ended["pages"]) == ("finished", True, 4)
        assert (ended["failures"], counts[-1]) == ({"404": 1}, 4)

        site.log.clear()
        [hit] = (await model("search", crawl=name, query="pound"))["hits"]
        section = await model("read_page", crawl=name, url=hit["section"]["url"])
        assert section["text"].split() == ["##", "Cost", "six", "pounds"]
        whole = await model("read_page", crawl=name, url="/old")
        assert (whole["url"], whole["text"][section["offset"] :]) == (site.url("/assam"), section["text"])
        links = await model("read_page", crawl=name, format="links")
        assert links["text"].split() == site.urls("/old", "/gone")
        assert "answered 404" in await model.refused("read_page", crawl=name, url="/gone")
        rows = (await model("extract", crawl=name, select={"price": ".price::text"}))["rows"]
        assert rows == [{"url": site.url("/assam"), "price": ["six pounds"]}]
        [finding] = (await model("audit", crawl=name, checks="broken_link"))["findings"]
        assert (finding["url"], finding["sources"]) == (site.url("/gone"), [site.url()])
        assert "only one crawl" in await model.refused("diff", crawl=name)
        assert site.log == []

        site.routes |= {"/assam": tea("nine pounds"), "/gone": html(text="Back")}
        assert (await model("crawl", url=site.url(), render="never", wait=50))["state"] == "finished"
        assert (await model("diff", crawl=name))["changes"] == [
            {"kind": "changed", "url": site.url("/assam")},
            {"kind": "status_changed", "url": site.url("/gone"), "before": 404, "after": 200},
        ]
        lines = (await model("diff", crawl=name, url="/assam"))["lines"]
        assert lines == ["@ Cost", "- six pounds", "+ nine pounds"]

        long = (await model("crawl", url=slow.url(), render="never"))["crawl"]
        while not (await model("status", crawl=long, wait=0.2))["pages"]:
            pass
        assert (await model("stop", crawl=long))["state"] == "interrupted"
        assert "unfinished" in (await model("search", crawl=long, query="tar"))["notes"][-1]
        await model("crawl", url=slow.url(), render="never")
        listed = (await model("list_crawls"))["crawls"]
        assert [(each["crawl"], each["state"]) for each in listed] == [(name, "finished"), (long, "running")]
        until(lambda: is_being_crawled(tmp_path / "crawls" / long))

    in_session(as_the_manual_starts_it(tmp_path, "--allow-private"), talk)
    until(lambda: not is_being_crawled(tmp_path / "crawls" / f"127.0.0.2_{slow.port}"))
    assert len(slow.requested) < 500


def test_the_manual_has_every_tool_and_argument(tmp_path):
    async def talk(model):
        rows = dict(re.findall(r"^\| `(\w+)` \|(.*?)\|", MANUAL, re.MULTILINE))
        for tool in (await model.client.list_tools()).tools:
            paging = {"offset"} if tool.name == "crawl" else {"offset", "limit"}
            assert (
                set(re.findall(r"\w+", rows.pop(tool.name)))
                == tool.input_schema["properties"].keys() - paging
            )
        assert not rows

    in_session(create_server(tmp_path), talk)


def test_no_private_address_is_reached_unless_that_is_allowed(serve, tmp_path):
    site = serve({"/": html()})

    async def talk(model):
        for host in "127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]":
            assert "--allow-private" in await model.refused("crawl", url=f"http://{host}:{site.port}/")

    in_session(create_server(tmp_path / "crawls"), talk)
    assert (site.log, list(tmp_path.iterdir())) == ([], [])


def test_the_crawl_itself_refuses_what_the_first_look_let_through(serve, tmp_path, monkeypatch):
    """As where a name's DNS answer changes in between."""
    site = serve({"/": html()})
    monkeypatch.setattr("webcrawler.service.mcp.crawl_tools._refuse_private", lambda url: asyncio.sleep(0))

    async def talk(model):
        assert "private address" in await model.refused("crawl", url=site.url(), wait=50)

    in_session(create_server(tmp_path), talk)
    assert site.log == []


def test_no_tool_names_a_file_or_code_or_leaves_the_data_folder(tmp_path, dead_url):
    data, outside = tmp_path / "data", write_crawl(tmp_path / "outside", [page("/", body="secret")])
    write_crawl(data / "shop", [page("/", body="tea")])
    write_crawl(data / "linked", [page("/", body="tea")])
    (data / "linked" / "search.db").symlink_to(tmp_path / "elsewhere.db")
    (data / "door").symlink_to(outside)
    (tmp_path / "fields.json").write_text('{"all": "body"}')

    async def talk(model):
        for name in "../outside", str(outside), "door", "shop/../../outside", "":
            assert "There are: linked, shop." in await model.refused("read_page", crawl=name)
            await model.refused("status", crawl=name)
        assert "leads out" in await model.refused("search", crawl="linked", query="tea")
        await model.refused("extract", crawl="shop", select=f"@{tmp_path / 'fields.json'}")
        assert "no argument extractors" in await model.refused("extract", crawl="shop", extractors="shop.py")
        assert "no argument output" in await model.refused("crawl", url=dead_url, output="..")
        assert "Bad url" in await model.refused("crawl", url=f"file://{outside}/crawl.db")
        assert "Bad url" in await model.refused("read_page", crawl="shop", url=f"file://{outside}/crawl.db")

    in_session(create_server(data, allow_private=True), talk)
    assert not (tmp_path / "elsewhere.db").exists()


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crawls")
    shelves = [page(f"/{n:02}", f"/lost/{n}", body=f"<p>tea {spelled(n)} {'茶' * 500}") for n in range(60)]
    lost = [page(f"/lost/{n}", status=404) for n in range(60)]
    huge = page("/", body="".join(f"<li>{spelled(n)}" for n in range(20_000)) + f"<pre>{'a' * 50_000}")
    write_crawl(folder / "shop", [huge, *shelves, *lost])
    return folder


def test_answers_are_bounded_and_their_pages_add_up_to_the_whole(library):
    async def talk(model):
        rows = await model.every("extract", "rows", crawl="shop", select={"text": "p::text"}, limit=200)
        assert len(rows) > 1
        assert [row["url"] for some in rows for row in some] == [f"{SITE}/{n:02}" for n in range(60)]
        hits = await model.every("search", "hits", crawl="shop", query="tea", limit=30)
        assert list(map(len, hits)) == [30, 30]
        assert len({hit["url"] for some in hits for hit in some}) == 60
        findings = await model.every("audit", "findings", crawl="shop", checks="broken_link")
        assert list(map(len, findings)) == [25, 25, 10]

        source = await model.every("read_page", "text", crawl="shop", format="html", max_chars=20_000)
        assert "".join(source).count("<li>") == 20_000
        [[row]] = await model.every(
            "extract", "rows", crawl="shop", select={"a": "li::text", "b": "pre::text"}
        )
        assert re.fullmatch(r"… \([\d,]+ more\)", row["a"][-1])
        assert row["b"][0].endswith(" more characters)")
        assert "in the field a" in await model.refused("extract", crawl="shop", select={"a": "b::txet"})

    in_session(create_server(library), talk)


def test_a_question_that_is_given_up_ends_its_worker_and_holds_up_no_other(library):
    def workers():
        return {
            child.pid
            for child in psutil.Process().children()
            if "webcrawler.workers.worker" in child.cmdline()
        }

    async def talk(model):
        before = workers()
        endless = asyncio.create_task(model("extract", crawl="shop", select={"a": "p"}, match="(.*.*.*)*!"))
        while not (busy := workers() - before):
            await asyncio.sleep(0.01)
        assert (await model("read_page", crawl="shop", url="00"))["text"].startswith("tea")
        endless.cancel()
        async with asyncio.timeout(10):
            while busy & workers():
                await asyncio.sleep(0.01)

    in_session(create_server(library), talk)


def test_ctrl_c_ends_it_though_the_client_is_still_there(tmp_path):
    command = [SCRIPTS / "webcrawler", "mcp", "--data", tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as server:
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        assert json.loads(server.stdout.readline())["id"] == 1
        server.send_signal(signal.SIGINT)
        assert server.wait(30) == -signal.SIGINT
