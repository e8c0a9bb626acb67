"""Real scrapyd nodes, deployed to with scrapyd-deploy."""

import json
import os
import shutil
import signal
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.cli import SCRIPTS, Cli
from tests.sites import branching, until, unused_port

PROJECT = Path(__file__).parents[2]
# A node has the requirements and not the project, so the copy that the tests run from is hidden from it.
WITHOUT_THE_PROJECT = "import sys; sys.meta_path[:] = [f for f in sys.meta_path if 'Editable' not in repr(f)]"


class Node:
    def __init__(self, folder):
        self.folder, self.port = folder, unused_port()
        self.url = f"http://127.0.0.1:{self.port}/"
        (folder / "startup").mkdir()
        (folder / "startup/sitecustomize.py").write_text(WITHOUT_THE_PROJECT)
        (folder / "scrapyd.conf").write_text(
            f"[scrapyd]\nhttp_port = {self.port}\npoll_interval = 0.1\nitems_dir = items\n"
        )
        self.process = Cli(folder).spawn(SCRIPTS / "scrapyd", env={"PYTHONPATH": str(folder / "startup")})
        until(self.is_up)

    def is_up(self):
        with suppress(OSError):
            return self.call("daemonstatus")

    def call(self, name, form=None):
        data = form and urlencode(form, doseq=True).encode()
        path = f"{name}.json" if form else f"{name}.json?project=webcrawler"
        with build_opener(ProxyHandler({})).open(self.url + path, data) as response:
            answer = json.load(response)
        assert answer["status"] == "ok", answer
        return answer

    def schedule(self, site, **arguments):
        form = {"project": "webcrawler", "spider": "site", "root_url": site.url(), **arguments}
        return self.call("schedule", form)["jobid"]

    def finish(self, job):
        """Wait for the job, and return its log."""
        until(lambda: job in [each["id"] for each in self.call("listjobs")["finished"]], seconds=90)
        return (self.folder / f"logs/webcrawler/site/{job}.log").read_text()

    def feed(self, job):
        lines = (self.folder / f"items/webcrawler/site/{job}.jl").read_text().splitlines()
        return sorted(json.loads(line)["url"] for line in lines)

    def crawl_folder(self, site):
        return self.folder / f"crawls/127.0.0.1_{site.port}"

    def has_saved_pages(self, site):
        with closing(sqlite3.connect(self.crawl_folder(site) / "crawl.db")) as db:
            return db.execute("SELECT 1 FROM pages").fetchone()


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    nodes = [Node(tmp_path_factory.mktemp("node")) for _ in range(2)]
    clone = tmp_path_factory.mktemp("clone")
    shutil.copytree(PROJECT / "webcrawler", clone / "webcrawler")
    for name in "pyproject.toml", "README.md", "scrapy.cfg":
        shutil.copy(PROJECT / name, clone)
    with (clone / "scrapy.cfg").open("a") as config:
        config.writelines(f"\n[deploy:node{n}]\nurl = {node.url}\n" for n, node in enumerate(nodes))
    try:
        Cli(clone).spawn(SCRIPTS / "scrapyd-deploy", "--deploy-all-targets").wait()
        yield nodes
    finally:
        for node in nodes:
            node.process.kill()


def test_two_sites_run_as_jobs_on_two_nodes(nodes, serve):
    sites = [serve(branching(size)) for size in (12, 30)]
    jobs = [node.schedule(site, keywords="tr") for node, site in zip(nodes, sites, strict=True)]
    for node, site, job in zip(nodes, sites, jobs, strict=True):
        log = node.finish(job)
        assert f"Visitor: Visiting {site.url('/n/1')}\n" in log
        assert f"Crawled {len(site.routes)} pages" in log
        assert "ERROR" not in log
        assert node.feed(job) == sorted(site.urls(*site.routes))
        assert json.loads((node.crawl_folder(site) / "result.json").read_text())["count"] == len(site.routes)


@pytest.mark.parametrize("ending", ["cancelled", "killed"])
def test_an_interrupted_job_resumes_when_it_is_scheduled_again(nodes, serve, ending):
    node, site = nodes[0], serve(branching(300, delay=0.1))
    job = node.schedule(site)
    until(lambda: len(site.requested) > 50 and node.has_saved_pages(site))
    if ending == "cancelled":
        node.call("cancel", {"project": "webcrawler", "job": job})
    else:
        os.kill(node.call("listjobs")["running"][0]["pid"], signal.SIGKILL)
    node.finish(job)
    assert not (node.crawl_folder(site) / "result.json").exists()
    again = node.schedule(site)
    assert "Resuming" in node.finish(again)
    assert node.feed(again) == sorted(site.urls(*site.routes))
    assert site.requested.count("/") == 1


def test_a_bad_argument_is_named_in_the_jobs_log(nodes, serve):
    node = nodes[1]
    assert "Bad limit" in node.finish(node.schedule(serve({}), limit="many"))
