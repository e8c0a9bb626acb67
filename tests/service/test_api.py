import json
import time

from tests.service.client import Client
from tests.sites import Answer, html, text

IDLE = {
    "inProgress": False,
    "startTime": None,
    "url": None,
    "keywords": [],
    "stopAfterNSeconds": -1,
    "searchOnlyHostnames": [],
    "pages": 0,
    "queued": 0,
    "error": None,
}


def test_the_status_follows_a_crawl_until_it_is_reset(service, serve):
    site = serve({"/": html("/a", text="tea"), "/a": html(text="milk")})
    assert service.status == IDLE

    started = service.start(site.url(), "tea", stopAfterNSeconds=600, searchOnlyHostnames=["127.0.0.1"])
    assert abs(started["startTime"] / 1000 - time.time()) < 60
    ordered = {"url": site.url(), "keywords": ["tea"], "searchOnlyHostnames": ["127.0.0.1"]}
    ordered |= {"stopAfterNSeconds": 600, "startTime": started["startTime"]}
    assert started == IDLE | ordered | {"inProgress": True}
    assert service.settle() == IDLE | ordered | {"pages": 2}

    assert service.get("/resetstatus").json == service.status == IDLE
    assert service.storage == {"tea": [site.url()]}


def test_a_crawl_goes_to_any_host_unless_hosts_are_named(service, serve):
    other = serve({"/": html(text="tea")}, "127.0.0.2")
    site = serve({"/": html(other.url(), text="tea")})
    service.crawl(site.url(), searchOnlyHostnames=["127.0.0.1"])
    assert other.log == []
    service.crawl(site.url())
    assert service.storage == {"tea": [site.url(), other.url()]}


def test_odd_keywords_and_the_other_options_reach_the_crawl(service, serve):
    site = serve({"/": html("/a", "/b", text='cat, "-s A=b" 1,5'), ...: html(text="category")})
    status = service.crawl(site.url(), "cat", '"-s A=b"', "1,5", wholeWords=True, limit=2, render="never")
    assert status["pages"] == 2
    assert service.storage == {"cat": [site.url()], '"-s A=b"': [site.url()], "1,5": [site.url()]}
    assert service.get("/view", keywords='["1,5"]').marks == ["1,5"]


def test_a_bad_order_is_refused_in_a_line_that_names_the_field(service, serve):
    site = serve({})
    good = {"url": site.url(), "keywords": ["tea"]}
    bad = [
        *(("url", value) for value in ("", "ftp://a.test/", 7, None)),
        *(("keywords", value) for value in ([], [" "], [1], ["\ud800"])),
        *(("stopAfterNSeconds", value) for value in ("soon", -2, True)),
        ("searchOnlyHostnames", ["a.test/b"]),
        ("limit", 0),
        ("render", "sometimes"),
        *((name, "mine") for name in ("output", "urls", "extractors", "headers", "LOG_FILE")),
    ]
    for name, value in bad:
        reply = service.order(**good | {name: value})
        assert (reply.status, reply.json["err"].split(":")[0]) == (400, f"Bad {name}")
    for body in "", "{", "[]":
        reply = service.send("POST", "/crawler", body, {"Content-Type": "application/json"})
        assert (reply.status, "JSON object" in reply.json["err"]) == (400, True)
    assert (service.status, site.log) == (IDLE, [])


def test_the_newest_crawl_of_a_page_decides_for_the_keywords_that_it_looked_for(service, serve):
    site = serve({"/": html("/a", "/b", text="tea milk"), "/a": html(text="tea"), "/b": html(text="tea")})
    service.crawl(site.url(), "tea", "milk", "sugar")
    site.routes["/"] = html("/a", text="coffee")
    service.crawl(site.url(), "tea")
    assert service.storage == {"tea": site.urls("/b", "/a"), "milk": [site.url()], "sugar": []}
    assert service.get("/view", keywords="milk").marks == ["milk"]


def test_storage_covers_nested_command_line_crawls_and_nothing_outside(cli, serve):
    site = serve({"/docs/": html(text="tea"), "/": html(text="secret")})
    cli.crawl(site.url("/docs/"), within="/docs/", keywords="tea", output=None)
    cli.crawl(site.url(), keywords="secret", output="elsewhere")
    data = cli.folder / "crawls"
    (data / "linked").symlink_to(cli.folder / "elsewhere")
    for name in "linked-file", "damaged":
        (data / name).mkdir()
    (data / "linked-file/crawl.db").symlink_to(cli.folder / "elsewhere/crawl.db")
    (data / "damaged/crawl.db").write_text("not a database" * 100)

    service = Client(cli)
    assert service.storage == {"tea": [site.url("/docs/")]}
    assert service.get("/ui/overview", crawl=f"127.0.0.1_{site.port}/docs").status == 200
    for name in "../elsewhere", cli.folder / "elsewhere", "linked", "linked-file", "damaged", "\0":
        assert service.get("/ui/overview", crawl=name).status == 404


def test_view_steps_through_the_pages_that_have_all_the_keywords(service, serve):
    other = serve({"/": text("<b>MILK</b> in tea")}, "127.0.0.2")
    site = serve({"/": html("/a", other.url(), text="tea"), "/a": Answer("<p>T<i>ea</i> with milk")})
    service.crawl(site.url(), "tea", "milk")

    assert service.get("/view", keywords="tea,milk").marks == ["T", "ea", "milk"]
    assert service.get("/view", keywords="Tea, milk", order=1).marks == ["MILK", "tea"]
    assert "&lt;b&gt;" in service.get("/view", keywords="tea", hostname="127.0.0.2").text
    for query in {"keywords": "tea,sugar"}, {"keywords": "tea", "order": 3}:
        assert service.get("/view", **query).status == 404
    for query in (
        {},
        {"keywords": ","},
        {"keywords": "tea", "order": -1},
        {"keywords": "a", "hostname": "a/b"},
    ):
        reply = service.get("/view", **query)
        assert (reply.status, list(reply.json)) == (400, ["err"])


def test_the_openapi_description_has_every_call_and_no_other_error_shape(service):
    described = service.get("/openapi.json").json
    assert list(described["paths"]) == ["/", "/crawler", "/stop", "/resetstatus", "/storage", "/view"]
    assert list(described["components"]["schemas"]["Status"]["properties"]) == list(IDLE)
    assert "422" not in json.dumps(described)
    assert "stopAfterNSeconds" in service.get("/ui/api").text
    assert service.get("/docs").json == {"err": "Not Found"}


def test_a_browser_that_asks_for_the_status_lands_on_the_interface(service):
    assert service.get("/", {"Accept": "text/html,*/*"}).headers["Location"] == "/ui"


def test_a_busy_port_is_one_line(service, cli):
    second = cli.start("serve", "--port", service.port)
    assert f"port {service.port}: Address already in use" in second.failure()
