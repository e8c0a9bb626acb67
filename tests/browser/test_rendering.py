"""What comes of a page in the browser."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.browser.apps import app, asked_for, javascript, loading, showing
from tests.sites import Answer, html, moved, text
from webcrawler.store import bodies

pytestmark = pytest.mark.usefixtures("chromium")


def stored_body(cli, url):
    with closing(sqlite3.connect(cli.folder / "out/crawl.db")) as db:
        query = "SELECT bodies.data FROM pages JOIN bodies ON bodies.id = body_id WHERE url = ?"
        return bodies.unpack(db.execute(query, (url,)).fetchone()[0])


def test_only_shells_are_rendered_and_nothing_is_fetched_twice(serve, cli):
    shared = '<script src="/old.js"></script><link rel="stylesheet" href="/app.css">'
    heavy = '<img src="/a.png"><video src="/a.mp4" autoplay></video><p style="font-family: own">oolong</p>'
    shadow = 'root.attachShadow({mode: "open"}).innerHTML = "<p>café \\u8336</p><a href=/inner>in</a>"'
    site = serve(
        {
            "/": html("/a", "/b", "/shadow", "/deep/moves", head="<script>var visits = 1</script>"),
            "/a": showing(heavy, head=shared + '<link rel="prefetch" href="/next">'),
            "/b": showing('<a href="/found">on</a>', head=shared),
            "/shadow": Answer(app(shadow).body.encode("cp1252"), content_type="text/html; charset=cp1252"),
            "/deep/moves": app(
                'history.replaceState(0, "", "/new/"); root.innerHTML = "<a href=leaf>on</a>"'
            ),
            "/old.js": moved("/app.js"),
            "/app.js": javascript("document.title = 'Built'"),
            "/app.css": Answer("@font-face {font-family: own; src: url(/a.woff2)}", content_type="text/css"),
            **dict.fromkeys(["/found", "/inner", "/new/leaf"], html()),
        }
    )
    crawl = cli.crawl(site.url(), keywords="oolong,café 茶", CONCURRENT_REQUESTS=2)
    pages = crawl.pages
    rendered = {url for url, page in pages.items() if page["rendered"]}
    assert rendered == set(site.urls("/a", "/b", "/shadow", "/deep/moves"))
    assert sorted(site.requested) == sorted(site.routes)
    assert [pages[url]["keywords"] for url in site.urls("/a", "/shadow")] == [{"oolong": 1}, {"café 茶": 1}]
    assert pages[site.url("/b")]["title"] == "Built"
    assert '<template shadowrootmode="open"><p>café 茶' in stored_body(cli, site.url("/shadow")).decode()
    assert "rendered 4 pages" in crawl.stderr


def test_late_content_is_waited_for_and_endless_activity_is_not(serve, cli):
    def begun(script, words="Shop"):
        # A page that is kept until the time limit shows it.
        overdue = 'setTimeout(() => root.append(" overdue"), 25000)'
        return app(f'root.innerHTML = "<p>{words}</p><i id=out></i>"; {script}; {overdue}')

    ticker = "(function go() { out.textContent = Math.random().toString(36); setTimeout(go, 30) })()"
    pages = {
        "/slow": begun('fetch("/data").then(r => r.text()).then(text => root.append(text))'),
        "/slower": loading("/late-data"),
        "/timer": begun('setTimeout(() => root.append("ready"), 900)'),
        "/poll": begun('setInterval(() => fetch("/tick?at=" + Math.random()), 50)', "ready"),
        "/long-poll": begun('(async () => { for (;;) await fetch("/never") })()', "ready"),
        "/no-timers": begun("onload = () => { for (let id = 0; id < 99; id++) clearTimeout(id) }", "ready"),
        "/ticker": begun(ticker, "ready"),
    }
    answers = {
        "/data": text("ready", delay=2),
        "/late-data": text("ready", delay=6),
        "/never": text("", delay=90),
    }
    site = serve({"/": html(*pages), **pages, **answers, ...: text(".")})
    found = cli.crawl(site.url(), keywords="ready,overdue", DOWNLOAD_TIMEOUT=60).pages
    assert [found[url]["keywords"] for url in site.urls(*pages)] == [{"ready": 1}] * len(pages)


def test_a_page_whose_policy_forbids_scripts_is_taken_as_it_is(serve, cli):
    site = serve({"/": app(body="<p>ready</p>", headers={"Content-Security-Policy": "sandbox"})})
    page = cli.crawl(site.url(), keywords="ready", render="always", DOWNLOAD_TIMEOUT=5).pages[site.url()]
    assert (page["rendered"], page["error"], page["keywords"]) == (True, None, {"ready": 1})


def test_a_scripts_navigation_is_a_redirect_through_the_gate(serve, cli):
    def behind_a_cookie(asked):
        is_let_in = "seen=1" in asked.headers.get("Cookie", "")
        return html("/inside") if is_let_in else app('document.cookie = "seen=1"; location.reload()')

    site = serve(
        {
            "/robots.txt": text("User-agent: *\nDisallow: /private"),
            "/": html("/gone", "/forbidden", "/gate", headers={"Set-Cookie": "goal=/missing"}),
            "/gone": app('location.replace(document.cookie.split("=")[1])'),
            "/forbidden": app('setTimeout(() => { location.href = "/private" }, 100)'),
            "/gate": behind_a_cookie,
            "/inside": html(),
        }
    )
    pages = cli.crawl(site.url()).pages
    assert [pages[url]["redirect"] for url in site.urls("/gone", "/forbidden")] == site.urls(
        "/missing", "/private"
    )
    assert [pages[url]["status"] for url in site.urls("/missing", "/inside")] == [404, 200]
    assert (len(asked_for(site, "/missing")), asked_for(site, "/private")) == (1, [])


def test_a_route_is_a_page_unless_its_id_is_only_a_place_in_one(serve, cli):
    links = ["#/guide?id=install", "#/guide?id=anywhere", "#/item?id=1", "#/item?id=2", "#/?id=top", "#/"]
    views = {
        "": '<h1 id="top">Home</h1>' + "".join(f'<a href="{link}">go</a>' for link in links),
        "#/guide": '<h2 id="install">Install</h2>',
        "#/item": "Item ID",
    }
    script = f"""const [route, id] = location.hash.split("?id=");
        root.innerHTML = {json.dumps(views)}[route].replace("ID", id)"""
    site = serve({"/": app(script)})
    pages = cli.crawl(site.url()).pages
    assert pages[site.url()]["links"] == site.urls("/#/guide", "/#/item?id=1", "/#/item?id=2", "/")
    assert set(pages) == set(pages[site.url()]["links"])


def test_what_scrolling_reveals_is_read_and_an_endless_list_ends(serve, cli):
    def tall(script):
        gap = '<p style="height: 4000px">Teas</p>'
        return app(f"root.innerHTML = '{gap}<p id=middle>.</p>{gap}<p id=end>.</p>'; {script}")

    def seen(target, action):
        return f"new IntersectionObserver(([it]) => it.isIntersecting && ({action})).observe({target})"

    link = 'middle.innerHTML = "<a href=/found{}>oolong</a>"'.format
    more = 'fetch("/more").then(() => end.insertAdjacentHTML("beforebegin", root.firstChild.outerHTML))'
    pages = {
        "/observer": tall(seen("middle", link(1))),
        "/listener": tall(f"addEventListener('scroll', () => scrollY > 7000 && ({link(2)}))"),
        "/pane": tall("root.style = 'height: 300px; overflow: auto';" + seen("end", link(3))),
        "/virtual": tall(
            f"onscroll = () => scrollY > 3000 && scrollY < 5000 ? {link(4)} : middle.innerHTML = '.'"
        ),
        "/endless": tall(seen("end", more)),
    }
    site = serve({"/": html(*pages), **pages, "/more": text(""), ...: html()})
    found = cli.crawl(site.url(), keywords="oolong").pages
    assert [found[url]["links"] for url in site.urls(*pages)[:4]] == [site.urls(f"/found{n}") for n in "1234"]
    assert [found[url]["keywords"] for url in site.urls(*pages)[:3]] == [{"oolong": 1}] * 3
    assert 5 <= len(asked_for(site, "/more")) <= 11


def test_a_page_finds_no_trace_of_the_one_before_it_in_its_tab(serve, cli):
    mark = "localStorage.a = sessionStorage.b = name = document.cookie = 'c=1'"
    leavings = [
        mark,
        f"onpagehide = onunload = onbeforeunload = () => {{ {mark} }}",
        f"const c = new MessageChannel(); (c.port1.onmessage = () => {{ {mark}; c.port2.postMessage(0) }})()",
        "onpagehide = () => { for (;;); }",
        "await new Promise(done => { indexedDB.open('d').onsuccess = done })",
        "await (await caches.open('e')).put('/a', new Response('a'))",
        "",
    ]
    script = """(async () => {
        document.title = JSON.stringify([...Object.keys(localStorage), ...Object.keys(sessionStorage),
            ...name, ...document.cookie, ...await indexedDB.databases(), ...await caches.keys()]);
        %s; root.innerHTML = "<a href=/%d>on</a>" })()"""
    site = serve({f"/{n}": app(script % (each, (n + 1) % len(leavings))) for n, each in enumerate(leavings)})
    crawl = cli.crawl(site.url("/0"), LOG_LEVEL="INFO")
    assert [page["title"] for page in crawl.pages.values()] == ["[]"] * len(leavings)
    assert "'playwright/context_count': 3," in crawl.stderr  # a database or a cache ends its tab


def test_an_unruly_page_costs_only_itself(serve, cli):
    unruly = {
        "/spin": app("for (;;);", body='<nav><a href="/served">on</a></nav><div id="root"></div>'),
        "/huge": app('root.textContent = "tea ".repeat(1e5)'),
        "/broken": app(head='<script src="/down.js"></script>'),
        "/pushy": app("""alert(1); confirm(2); print(); open("/popup");
            root.innerHTML = "<a href=/file.zip download>a</a><a href=/tab target=_blank rel=nofollow>b</a>";
            for (const link of root.children) link.click()"""),
    }
    site = serve({"/": html(*unruly), **unruly, "/served": showing("tea"), "/down.js": Answer(status=500)})
    crawl = cli.crawl(site.url(), DOWNLOAD_TIMEOUT=6, DOWNLOAD_MAXSIZE=100_000, RETRY_TIMES=0)
    assert {url: page["error"] for url, page in crawl.pages.items() if page["error"]} == {
        site.url("/spin"): "needs a browser, but its scripts still ran after 6 s",
        site.url("/huge"): "needs a browser, but it grew beyond DOWNLOAD_MAXSIZE",
        site.url("/broken"): f"needs a browser, but could not load {site.url('/down.js')}: it answered 500",
    }
    assert [crawl.pages[url]["rendered"] for url in site.urls("/pushy", "/served")] == [True, True]
    assert not {"/popup", "/file.zip", "/tab"} & {asked.target for asked in site.log if asked.method == "GET"}
    assert "Traceback" not in crawl.stderr
