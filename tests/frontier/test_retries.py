import itertools
import random
import socket
import threading
import time
from collections import Counter
from email.utils import formatdate

import pytest

from tests.sites import Answer, Raw, branching, html, moved, until
from tests.skips import skipped
from webcrawler import Crawler, CrawlError
from webcrawler.store.reader import open_crawl


def busy(retry_after=None, status=503):
    return Answer(status=status, headers={"Retry-After": retry_after})


def in_turn(*answers):
    """Each answer once, and the last one from then on."""
    remaining = itertools.chain(answers, itertools.repeat(answers[-1]))
    return lambda asked: next(remaining)


def gaps(site, target):
    times = [asked.at for asked in site.log if asked.target == target]
    return [later - earlier for earlier, later in itertools.pairwise(times)]


def statuses(crawl):
    return Counter(page["status"] for page in crawl.pages.values())


def test_failures_are_retried_with_growing_waits(cli, serve):
    site = serve(
        {
            "/": html("/broken", "/flaky", "/missing"),
            "/broken": Answer(status=500),
            "/flaky": in_turn(Raw(b""), Answer(status=502), html()),
        }
    )
    crawl = cli.crawl(site.url())
    assert statuses(crawl) == {200: 2, 404: 1, 500: 1}
    first, second = gaps(site, "/broken")
    assert first >= 0.5
    assert second >= 1
    assert site.requested.count("/missing") == 1


@pytest.mark.parametrize(
    ("settings", "requests"),
    [({"RETRY_TIMES": 1}, 2), ({"RETRY_TIMES": 0}, 1), ({"RETRY_ENABLED": False}, 1)],
)
def test_a_retry_setting_caps_refusals_too(cli, serve, settings, requests):
    site = serve({"/": html("/busy", "/broken"), "/busy": busy(), "/broken": Answer(status=500)})
    page = cli.crawl(site.url(), **settings).pages[site.url("/busy")]
    assert [site.requested.count(target) for target in ("/busy", "/broken")] == [requests, requests]
    assert page["status"] == 503
    assert "RETRY_TIMES" in page["error"]


@pytest.mark.parametrize("header", [lambda: "2", lambda: formatdate(time.time() + 3, usegmt=True)])
def test_retry_after_pauses_the_whole_host(cli, serve, header):
    answers = iter([lambda: busy(header(), 429), html])
    site = serve({"/": html("/busy", "/next"), "/busy": lambda asked: next(answers)(), "/next": html()})
    assert statuses(cli.crawl(site.url(), CONCURRENT_REQUESTS=1)) == {200: 3}
    refused, following = next(pair for pair in itertools.pairwise(site.log) if pair[0].status == 429)
    assert following.at - refused.at > 1.9


def test_a_paused_host_holds_up_no_other(cli, serve):
    other = serve(branching(20), host="127.0.0.2")
    paused = serve({"/": html("/a", "/b", other.url()), "/a": in_turn(busy(3), html()), "/b": html()})
    crawl = cli.crawl(paused.url(), hosts="127.0.0.1,127.0.0.2", CONCURRENT_REQUESTS=1, sitemaps="false")
    assert statuses(crawl) == {200: 23}
    assert other.log[-1].at < min(asked.at for asked in paused.log if asked.target == "/b")


def test_a_rate_limited_site_is_crawled_whole(cli, serve):
    pages, served = branching(120), Counter()

    def limited(asked):
        served[window := int(asked.at * 2)] += 1
        return pages[asked.target] if served[window] <= 25 else busy(status=429)

    site = serve({...: limited})
    assert statuses(cli.crawl(site.url())) == {200: 120}
    assert sum(asked.status == 429 for asked in site.log) < 80


def test_pages_refused_for_good_are_given_up_and_cost_no_other(cli, serve):
    refused = [f"/busy/{number}" for number in range(40)]
    site = serve({"/": html(*refused, "/last"), "/last": html(), ...: busy()})
    crawl = cli.crawl(site.url())
    assert statuses(crawl) == {200: 2, 503: 40}
    assert all("stays refused" in crawl.pages[url]["error"] for url in site.urls(*refused))
    assert max(map(site.requested.count, refused)) <= 7


def test_a_host_that_asks_for_an_hour_interrupts_the_crawl(cli, serve):
    site = serve({"/": html("/a", "/b", "/c"), ...: busy(3600)})
    assert "five minutes" in cli.start_crawl(site.url(), CONCURRENT_REQUESTS=1).failure()
    assert site.requested == ["/", "/a"]
    assert cli.result_files() == {}


BOT_CHECK = html(head="<title>Just a moment...</title>")
NOTICE = html(head="<title>Under maintenance | Tea Shop</title>")


@pytest.mark.parametrize(
    ("while_down", "fan"),
    [
        (Answer(status=502), 1),
        (Answer(status=403), 20),
        (Raw(b""), 20),
        (BOT_CHECK, 20),
        (NOTICE, 1),
        (moved("/captcha?next=1"), 20),
        (moved("/accounts/login/"), 1),
    ],
)
def test_a_crawl_that_is_turned_away_is_interrupted_and_its_resume_asks_again(cli, serve, while_down, fan):
    pages = branching(30, fan)
    site = serve({...: lambda asked: pages[asked.target] if len(site.requested) < 6 else while_down})
    assert "The same command resumes" in cli.start_crawl(site.url(), RETRY_TIMES=0, keep=1).failure()
    assert cli.result_files() == {}
    site.routes = pages
    assert statuses(cli.crawl(site.url(), keep=1)) == {200: 30}
    assert cli.json("out/result.json")["fin"]


@pytest.mark.parametrize("wall", [NOTICE, moved("/login")])
def test_a_wall_at_the_start_of_a_second_crawl_prunes_nothing(cli, serve, wall):
    site = serve(branching(3))
    cli.crawl(site.url(), keep=1)
    whole, site.routes = cli.result_files(), {"/login": html(text="Who are you?"), ...: wall}
    assert cli.start_crawl(site.url(), RETRY_TIMES=0, keep=1).failure().startswith("Cannot crawl")
    assert cli.result_files() == whole


def stored(site, folder, **settings):
    """Crawl in this process, and return each stored page's status and size."""
    Crawler(root_url=site.url(), output=folder, sitemaps=False, settings={"WORKERS": 1, **settings}).run()
    with open_crawl(folder) as crawl:
        assert crawl.fin
        pages = {page.url.removeprefix(site.origin): (page.status, page.size) for page in crawl.pages()}
        assert crawl.progress.pages == len(pages)
        return pages


def as_stored(pages):
    return {target: (page.status, len(page.body)) for target, page in pages.items()}


def in_german(asked, *links):
    note = f"Bitte warten Sie, wir prüfen {asked.target} mit der Nummer {random.getrandbits(64):x}7f."
    return html(*links, head="<title>Einen Augenblick</title>", text=note)


WALLS_IN_ANY_WORDS = {
    "with links": (lambda asked: in_german(asked, "/"), 30),
    "at the one page that is queued": (in_german, 1),
    "a redirect": (lambda asked: moved(f"/tor?zu={asked.target}"), 30),
    "a sign-in form": (lambda asked: Answer("<form><input name=u><input type=password name=p></form>"), 1),
    "a blank page": (lambda asked: Answer(""), 30),
    "a proxy's 404": (lambda asked: Answer("404 page not found", 404, "text/plain"), 30),
}


@pytest.mark.parametrize("kind", WALLS_IN_ANY_WORDS)
def test_a_wall_is_known_by_a_control_that_now_gives_the_same_answer(serve, tmp_path, monkeypatch, kind):
    monkeypatch.setattr("webcrawler.frontier.outages._SHORT_PATIENCE", 0)
    wall, fan = WALLS_IN_ANY_WORDS[kind]
    pages = branching(30, fan)
    site = serve({...: lambda asked: pages[asked.target] if len(site.requested) < 12 else wall(asked)})
    for _the_wall_is_still_up_for_the_first_resume in range(2):
        with pytest.raises(CrawlError, match=r"(every URL|every page|that it served|sign-in).*resumes"):
            stored(site, tmp_path, RETRY_TIMES=0)
    site.routes = pages
    assert stored(site, tmp_path).items() >= as_stored(pages).items()


def test_a_page_without_words_or_links_is_no_wall_among_pages_without_words(serve, tmp_path):
    pages = {f"/{n}": Answer(f"<a href=/{n + 1}><img src=data:,></a>") for n in range(10)}
    pages |= {"/": moved("/0"), "/10": Answer("<canvas></canvas><script>draw()</script>")}
    assert stored(serve(pages), tmp_path) == as_stored(pages)


def test_pages_that_are_alike_cost_few_controls_and_an_app_s_shells_none(serve, tmp_path):
    alike = dict.fromkeys([f"/{n}" for n in range(20)], html(head="<title>Sold</title>", text="It has gone."))
    site = serve(pages := {"/": html(*alike), **alike})
    assert stored(site, tmp_path / "shop") == as_stored(pages)
    assert len(site.requested) <= len(pages) + 3
    app = serve({...: html(*alike, text="The same at every URL")})
    assert len(stored(app, tmp_path / "app")) == len(app.requested) == 21


@pytest.mark.parametrize("failure", [Answer(status=502), Raw(b""), busy()], ids=["502", "hangs up", "503"])
def test_a_host_that_fails_half_of_all_requests_is_crawled_whole(serve, tmp_path, failure):
    pages, tries = branching(40), Counter()

    def answer(asked):
        tries[asked.target] += 1
        is_unlucky = asked.target in ("/robots.txt", "/") and tries[asked.target] < 5
        fails = is_unlucky or random.Random(f"{asked.target} {tries[asked.target]}").random() < 0.5
        return failure if fails else pages.get(asked.target, Answer(status=404))

    assert stored(serve({"/robots.txt": answer, ...: answer}), tmp_path) == as_stored(pages)


def test_a_bot_check_at_the_start_is_named(cli, serve):
    assert "it shows a bot check" in cli.start_crawl(serve({...: BOT_CHECK}).url(), RETRY_TIMES=0).failure()


def test_pages_that_only_look_like_walls_are_pages(cli, serve):
    def gated(asked):
        return html("/a", "/b") if asked.headers["Cookie"] else moved("/verify")

    routes = {"/": gated, "/verify": moved("/", Set_Cookie="seen=1"), "/a": NOTICE, "/b": moved("/login")}
    site = serve(routes | {"/login": html(head="<title>Log in</title>")})
    for _ in range(2):
        assert statuses(cli.crawl(site.url())) == {200: 3, 302: 2}


def test_of_several_sites_the_others_finish_and_each_dead_one_is_named(cli, serve, dead_url):
    site = serve(branching(3))
    (cli.folder / "list.txt").write_text(f"{site.url()}\n{dead_url}")
    crawl = cli.crawl(urls="list.txt", RETRY_TIMES=0)
    assert f"Dead hosts {dead_url[:-1]}: connection refused" in crawl.stderr
    assert (skipped(cli), cli.json("out/result.json")["fin"]) == ({dead_url: "unreachable"}, False)


@pytest.mark.parametrize("while_down", [busy(), Answer(status=502), Raw(b"")], ids=["503", "502", "hangs up"])
def test_a_host_that_is_down_for_a_while_is_waited_for(cli, serve, while_down):
    def answer(asked):
        if len(site.requested) == 1:
            return html(*(f"/{number}" for number in range(60)))
        return html() if asked.at > site.log[1].at + 2.5 else while_down

    site = serve({...: answer})
    assert statuses(cli.crawl(site.url())) == {200: 61}
    assert len(site.requested) < 150


def test_a_huge_file_as_the_last_page_served_is_no_sign_of_an_outage(cli, serve):
    huge = Answer(bytes(500_000), content_type="video/mp4")
    site = serve({"/": html("/film", "/broken"), "/film": huge, "/broken": Answer(status=500, delay=0.3)})
    assert statuses(cli.crawl(site.url(), DOWNLOAD_MAXSIZE=200_000, RETRY_TIMES=0)) == {200: 2, 500: 1}


def test_many_broken_pages_are_no_outage(cli, serve):
    broken = [f"/{number}" for number in range(20)]
    site = serve({"/": html(*broken), ...: Answer(status=500)})
    assert statuses(cli.crawl(site.url())) == {200: 1, 500: 20}
    assert set(map(site.requested.count, broken)) == {3}


def test_a_server_that_restarts_loses_no_page(cli, serve):
    closing = {"headers": {"Connection": "close"}, "delay": 0.05}
    site = serve(
        {"/": html(*(f"/{n}" for n in range(100)), **closing), ...: html(**closing)}, host="127.0.0.7"
    )
    site.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    crawl = cli.start_crawl(site.url())
    until(lambda: len(site.requested) > 5)
    site.close()
    time.sleep(2.5)
    site.socket = socket.create_server(site.server_address)
    threading.Thread(target=site.serve_forever, daemon=True).start()
    assert statuses(crawl.wait()) == {200: 101}


def test_a_resumed_crawl_keeps_the_pause_and_can_still_give_a_page_up(cli, serve):
    site = serve({"/": html("/busy"), "/busy": in_turn(busy(5), busy())})
    first = cli.start_crawl(site.url())
    until(lambda: "/busy" in site.requested)
    time.sleep(2)  # for the pause to be saved
    first.kill()
    assert statuses(cli.crawl(site.url())) == {200: 1, 503: 1}
    assert gaps(site, "/busy")[0] > 4.9


def test_a_link_check_does_not_wait_for_another_site(cli, serve):
    other = serve({...: busy(200)}, host="127.0.0.2")
    site = serve({"/": html(*other.urls("/a", "/b"))})
    cli.start_crawl(site.url(), check="external").wait(timeout=60)
    assert set(other.requested) == {"/a", "/b"}
