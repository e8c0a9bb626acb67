"""Redirects, and those among them that set a cookie and lead back."""

from tests.sites import Answer, html, moved


def gate(cookie, turned_away):
    """A page for those who have `cookie`."""
    return lambda asked: html(f"/in/{cookie}") if cookie in asked.headers.get("Cookie", "") else turned_away


def refresh(content, *hrefs, **answer):
    return html(*hrefs, head=f'<meta http-equiv=refresh content="{content}">', **answer)


def test_a_cookie_gate_ends_as_the_page_behind_it(serve, cli):
    gates = {
        "/self": gate("ka", moved("/self", 307, Set_Cookie="ka=1")),
        "/permanent": gate("kb", moved("/set-b", 301)),
        "/probe": gate("kc", moved("/probe?check", Set_Cookie="kc=1")),
        "/long": gate("kd", moved("/hop")),
        "/meta": gate("ke", refresh("0;url=/set-e")),
        "/session": gate("kf", moved("/session;jsessionid=1", Set_Cookie="kf=1")),
        "/twice": lambda asked: (
            gate("kh", moved("/twice", Set_Cookie="kh=1"))(asked)
            if "kg" in asked.headers.get("Cookie", "")
            else moved("/twice", Set_Cookie="kg=1")
        ),
        **{f"/crowd/{n}": gate("ki", moved("/set-i")) for n in range(20)},
    }
    setters = {
        "/set-b": moved("/permanent", Set_Cookie="kb=caf\xe9; Version=2"),
        "/probe?check": moved("/probe"),
        "/hop": moved("/set-d", 303),
        "/set-d": moved("/long", Set_Cookie=["other=1", "kd=1; Path=/long; Max-Age=600"]),
        "/set-e": refresh("0;url=/meta", headers={"Set-Cookie": "ke=1"}),
        "/set-i": moved("/crowd/0", Set_Cookie="ki=1"),
    }
    site = serve({"/": html(*gates), **gates, **setters, ...: html()})
    pages = cli.crawl(site.url()).pages
    outcomes = {target: pages[site.url(target)] for target in gates}
    assert [target for target, page in outcomes.items() if page["redirect"] or page["status"] != 200] == []
    assert all(pages[site.url(target)]["redirect"] for target in setters)
    assert all(page["links"][0] in pages for page in outcomes.values())


def test_a_gate_at_the_start_url_is_passed_within_a_depth_limit(serve, cli):
    site = serve({"/": gate("ok", moved("/set")), "/set": moved("/", Set_Cookie="ok=1"), ...: html("/deep")})
    pages = cli.crawl(site.url(), DEPTH_LIMIT=1).pages
    assert site.requested == ["/", "/set", "/", "/in/ok"]
    assert (pages[site.url()]["status"], pages[site.url()]["depth"]) == (200, 0)


def test_a_shared_gate_may_lead_back_to_a_page_whose_answer_is_late(serve, cli):
    late = Answer(status=302, headers={"Location": "/set"}, delay=0.5)
    gates = {"/late": gate("ok", late), "/quick": gate("ok", moved("/set"))}
    site = serve({"/": html(*gates), **gates, "/set": moved("/late", Set_Cookie="ok=1"), ...: html()})
    pages = cli.crawl(site.url()).pages
    assert [pages[url]["status"] for url in site.urls(*gates, "/set")] == [200, 200, 302]


def test_a_gate_that_never_opens_is_a_loop(serve, cli):
    site = serve(
        {
            "/": html("/fresh", "/same", "/none"),
            "/fresh": lambda asked: moved("/fresh", Set_Cookie=f"n={asked.at}; Path=/fresh"),
            "/same": moved("/same", Set_Cookie="n=1; Path=/same"),
            "/none": moved("/none"),
        }
    )
    pages = cli.crawl(site.url()).pages
    assert all(pages[url]["redirect"] == url for url in site.urls("/fresh", "/same", "/none"))
    assert [site.requested.count(target) for target in ("/fresh", "/same", "/none")] == [4, 2, 1]


def test_a_redirect_is_a_page_with_one_link(serve, cli):
    redirects = {
        **{f"/{status}": moved("to", status) for status in (300, 301, 302, 303, 307, 308)},
        "/body": html("/unlinked", status=302, headers={"Location": " /to?utm_id=1#part"}),
        "/header": html("/unlinked", headers={"Refresh": "1; URL='/to'"}),
        "/meta": refresh("0.5,to", "/unlinked"),
    }
    others = {
        "/slow": refresh("2;url=/to", "/"),
        "/reload": refresh("0;url=#top", "/to", "/"),
        "/noscript": html(
            "/to", "/", head="<noscript><img><meta http-equiv=refresh content='0;/x'></noscript>"
        ),
        "/created": html("/to", "/", status=201, headers={"Location": "/unlinked"}),
        "/nowhere": html("/to", "/", status=302),
    }
    broken = {"/mail": moved("mailto:me@a.test"), "/file": moved("file:///a"), "/invalid": moved("//[")}
    routes = redirects | others | broken
    site = serve({"/": html(*routes), "/to": Answer(), **routes})
    pages = cli.crawl(site.url()).pages
    seen = {
        target: (page["redirect"], page["links"]) for target in routes if (page := pages[site.url(target)])
    }
    assert seen == {
        **dict.fromkeys(redirects, (site.url("/to"), site.urls("/to"))),
        **dict.fromkeys(others, (None, site.urls("/to", "/"))),
        **dict.fromkeys(broken, (None, [])),
    }
    assert [target for target in routes if pages[site.url(target)]["error"]] == list(broken)
    assert sorted(site.requested) == sorted(["/", "/to", *routes])
