import signal
from base64 import b64encode
from urllib.parse import parse_qs

import psutil
import pytest

from tests.service.client import Client
from tests.sites import Answer, branching, html, moved, until


@pytest.fixture
def long_site(serve):
    return serve(branching(150, delay=0.2))


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_stop_drains_the_queue_and_adds_nothing_to_it(service, serve):
    queued = [f"/a{n}" for n in range(40)]
    site = serve({"/": html(*queued), ...: lambda asked: html(asked.target + "x", delay=1)})
    service.start(site.url())
    until(lambda: service.status["queued"] > 0)
    assert [service.order(url=site.url(), keywords=["x"]).status, service.get("/resetstatus").status] == [
        409,
        409,
    ]
    assert service.get("/stop").json["inProgress"]
    status = service.settle()
    assert (status["error"], status["queued"], status["pages"]) == (None, 0, len(site.requested))
    assert set(queued) <= set(site.requested)
    assert not any(target.endswith("xxx") for target in site.requested)


def test_stop_is_heard_by_a_crawl_that_is_still_starting(service, long_site):
    service.start(long_site.url())
    service.get("/stop")
    assert service.settle()["error"] is None
    assert long_site.requested == ["/"]


def test_stop_now_is_heard_by_a_crawl_that_is_still_starting(service, long_site):
    service.start(long_site.url())
    service.get("/stop", now="true")
    assert service.settle()["error"] is None
    assert (long_site.requested, service.children) == ([], [])


def test_the_same_order_resumes_an_interrupted_crawl(service, long_site):
    service.start(long_site.url())
    until(lambda: service.status["pages"] > 20)
    service.get("/stop", now="true")
    status = service.settle()
    assert (status["error"], status["pages"] < 150) == (None, True)
    assert service.crawl(long_site.url())["pages"] == 150
    assert long_site.requested.count("/") == 1


def test_a_crawl_that_dies_is_an_error_and_resumes_from_the_interface(service, long_site):
    service.start(long_site.url())
    until(lambda: service.status["pages"] > 20)
    service.children[0].kill()
    assert "signal 9" in service.settle()["error"]

    service.press("/ui", "Resume")
    status = service.settle()
    assert (status["pages"], status["error"], long_site.requested.count("/")) == (150, None, 1)


@pytest.mark.parametrize(
    "ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda each: each.name
)
def test_no_process_outlives_the_service_and_the_next_one_resumes(cli, service, long_site, ending):
    service.start(long_site.url())
    until(lambda: service.status["pages"] > 20)
    children = service.children
    service.process.popen.send_signal(ending)
    assert "Traceback" not in service.process.wait(None).stderr
    until(lambda: all(map(is_gone, children)))
    assert len(long_site.requested) < 150

    restarted = Client(cli)
    assert "Paused" in restarted.get("/ui").text
    restarted.press(f"/ui/overview?crawl=127.0.0.1_{long_site.port}", "Resume")
    assert (restarted.settle()["pages"], long_site.requested.count("/")) == (150, 1)


def test_a_failed_crawl_reports_its_cause(service, serve):
    site = serve({})
    service.start(site.url())
    error = service.settle()["error"]
    assert error.startswith(f"Cannot crawl {site.url()}") and "404" in error
    assert service.storage == {}


def test_a_folder_that_the_command_line_is_crawling_is_refused(cli, service, serve):
    site = serve({"/": html("/slow"), "/slow": html(delay=25)})
    cli.start_crawl(site.url(), output=None)
    until(lambda: "Running" in service.get("/ui").text)
    assert service.order(url=site.url(), keywords=["tea"]).status == 409


def test_a_password_goes_to_the_site_and_shows_nowhere(service, long_site):
    url = long_site.url().replace("//", "//ann:hunter2@")
    shown = [service.start(url, limit=30)]
    shown += [(child.cmdline(), child.environ()) for child in service.children]
    shown += [service.get("/ui").text, service.settle(), service.submit("/ui/start", url=url, limit="0").text]
    assert "hunter2" not in repr(shown)

    service.submit(f"/ui/repeat?crawl=127.0.0.1_{long_site.port}")
    service.settle()
    sent = [asked.headers["Authorization"] for asked in long_site.log if asked.target == "/"]
    assert sent == ["Basic " + b64encode(b"ann:hunter2").decode()] * 2


def test_a_form_or_cookies_sign_in_and_a_later_service_asks_for_the_password(cli, service, serve):
    def sign_in(asked):
        if parse_qs(asked.body.decode()).get("secret") == ["@hunter2"]:
            return moved("/", Set_Cookie="id=ann; Path=/")
        return Answer("<form method=post><input name=user><input type=password name=secret></form>")

    def home(asked):
        return html(text="tea") if asked.headers["Cookie"] == "id=ann" else moved("/login")

    site = serve({"/": home, "/login": sign_in})
    service.crawl(site.url(), cookies="127.0.0.1\tFALSE\t/\tFALSE\t0\tid\tann\n")
    assert service.storage == {"tea": [site.url()]}
    service.crawl(site.url(), login=site.url("/login"), loginUser="ann", loginPassword="@hunter2")

    restarted, again = Client(cli), f"/ui/repeat?crawl=127.0.0.1_{site.port}"
    assert 'name="login_password"' in restarted.submit(again).text
    assert restarted.submit(again, login_password="@hunter2").status == 303
    assert (restarted.settle()["error"], [asked.method for asked in site.log].count("POST")) == (None, 2)
    assert not any(b"hunter2" in path.read_bytes() for path in cli.folder.rglob("*") if path.is_file())
