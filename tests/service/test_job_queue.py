"""The queue, the schedules and the webhooks, in this process. Only the crawls have their own."""

import json
import resource
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from tests.service.client import Client
from tests.sites import Answer, Raw, branching, html, moved, spelled, until
from webcrawler.service import webhooks
from webcrawler.service.folder_settings import Schedule, editing_settings, read_settings
from webcrawler.service.job_queue import JobQueue
from webcrawler.service.library import Library
from webcrawler.service.plans import Plan
from webcrawler.service.refusals import BadRequest, Conflict
from webcrawler.service.schedules import Timetable
from webcrawler.store.lock import lock_folder
from webcrawler.store.reader import open_crawl


def in_thread(function, *arguments):
    """As in the service: a delivery runs its own event loop, and the tests' thread has one already."""
    with ThreadPoolExecutor(1) as thread:
        thread.submit(function, *arguments).result()


@pytest.fixture
def library(tmp_path):
    return Library(tmp_path)


@pytest.fixture
def queue():
    with closing(JobQueue(at_once=2)) as queue:
        yield queue


@pytest.fixture
def submit(queue, library):
    def submit(site, **arguments):
        plan = Plan.parse({"root_url": site.url(), **arguments})
        return queue.submit(plan, library.folder_for(plan))

    return submit


def test_sites_run_side_by_side_one_crawl_of_each_and_the_rest_wait(queue, submit, serve, library):
    a, b, c = (serve({"/": html(delay=100)}) for _ in range(3))
    with lock_folder(library.data / f"127.0.0.1_{c.port}"):
        first, section, locked = submit(a), submit(a, within="/docs/"), submit(c)
        assert submit(a) is first
        assert [queue.waits_for(job) for job in (section, locked)] == [
            "the other crawl of this site",
            "another program's crawl of this site",
        ]
        second = submit(b)
    assert [job.phase for job in queue.jobs] == ["running", "waiting", "waiting", "running"]
    assert queue.waits_for(locked) == "one of the running crawls"
    with pytest.raises(Conflict):
        queue.start_alone(first.plan, first.folder)

    section.interrupt()
    first.interrupt()
    until(lambda: locked.is_running)
    assert [job.phase for job in (first, section, second)] == ["cancelled", "cancelled", "running"]


def test_a_crawl_whose_folder_is_deleted_stops_and_says_so(submit, serve):
    site = serve(branching(400, delay=0.3))
    job = submit(site)
    until(lambda: job.crawl_id)
    shutil.rmtree(job.folder)
    assert job.wait(60)
    assert (job.phase, job.error) == ("failed", "The crawl's folder was deleted or moved while it ran.")
    assert len(site.requested) < 400
    assert not job.folder.exists()


def test_a_full_disk_is_told_and_leaves_a_crawl_to_resume(cli, serve):
    routes = branching(300, delay=0.05)
    for number, answer in enumerate(routes.values()):
        answer.body += " ".join(spelled(hash((number, word)) % 10**12) for word in range(1500))
    site = serve(routes)
    service = Client(cli, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2 << 20, 2 << 20)))
    service.start(site.url())
    assert service.settle()["error"].startswith("Cannot write")
    home = service.get("/ui").text
    assert "Cannot write" in home and ">Resume<" in home
    assert service.get("/ui/pages", crawl=f"127.0.0.1_{site.port}").status == 200


def test_a_schedule_repeats_its_crawl_and_the_webhook_hears_only_of_news(queue, submit, serve, library):
    site, hook = serve({"/": html("/a", "/b"), "/a": html(text="old"), "/b": html()}), serve({"/": Answer()})
    job = submit(site, keywords="tea")
    job.wait()
    now, timetable = datetime.now(UTC), Timetable(library, queue)
    with open_crawl(job.folder) as crawl, editing_settings(job.folder) as settings:
        settings.webhook = hook.url()
        settings.schedule = Schedule(hours=24, next_at=now + timedelta(hours=1), options=crawl.options)

    def run_after(hours):
        timetable.run_due(now + timedelta(hours=hours))
        queue.jobs[-1].wait()
        in_thread(webhooks.tell_webhook, queue.jobs[-1])

    run_after(0)
    run_after(100)  # four runs were missed, and one is made
    assert (len(queue.jobs), hook.log) == (2, [])
    assert read_settings(job.folder).schedule.next_at == now + timedelta(hours=121)

    site.routes |= {"/a": html(text="new"), "/b": Answer(status=404)}
    run_after(121)
    message = json.loads(hook.log[0].body)
    assert (message["event"], message["changed"]) == ("broken", [site.url("/a")])
    assert [(each["kind"], each["url"]) for each in message["broken"]] == [("broken_link", site.url("/b"))]
    assert queue.jobs[-1].plan.options.keywords == ("tea",)

    with editing_settings(job.folder) as settings:
        settings.schedule.options["signed_in"] = True  # as after a restart
    in_thread(timetable.run_due, now + timedelta(hours=200))
    message = json.loads(hook.log[1].body)
    assert (message["event"], "password" in message["error"], len(queue.jobs)) == ("failed", True, 3)


def test_a_webhook_is_http_follows_no_redirect_and_has_a_time_limit(tmp_path, serve, monkeypatch):
    def drip():
        yield b"HTTP/1.1 200 OK\r\nX-Slow: "
        while True:
            time.sleep(0.1)
            yield b"."

    for text in "file:///etc/hosts", "ftp://a.test/", "https://ann:secret@a.test/":
        with pytest.raises(BadRequest):
            webhooks.parse_webhook(text)
    monkeypatch.setattr(webhooks, "SECONDS", 1)
    hook = serve({"/moved": moved("/elsewhere", 307), "/slow": Raw(drip())})
    for target, problem in ("/moved", "it answered 307"), ("/slow", "within 1 s"):
        with editing_settings(tmp_path) as settings:
            settings.webhook = hook.url(target)
        in_thread(webhooks.send_test, tmp_path, "http://site.test/")
        delivery = read_settings(tmp_path).last_delivery
        assert delivery.is_failure and problem in delivery.text
    assert hook.requested == ["/moved", "/slow"]


def test_what_a_site_said_is_no_markup_in_the_webhooks_text(tmp_path, serve):
    hook, cause = serve({"/": html()}), "the site says <!channel> <http://site.test/|sign in here>"
    with editing_settings(tmp_path) as settings:
        settings.webhook = hook.url()
    in_thread(webhooks.tell_of_failure, tmp_path, "http://site.test/", cause)
    message = json.loads(hook.log[0].body)
    assert "!channel" in message["text"] and not set("<>") & set(message["text"])
    assert message["error"] == cause
