"""Workers that die, hang, join late or differ, and a coordinator that is killed."""

import shutil
import signal
from itertools import pairwise
from pathlib import Path

import psutil
import pytest

import webcrawler
from tests.cluster.dasks import Dask, crawl
from tests.sites import branching, until
from webcrawler import CrawlError


@pytest.fixture
def own_dask(tmp_path_factory):
    dask = Dask(tmp_path_factory.mktemp("dask"))
    yield dask
    dask.close()


def test_no_failure_changes_a_byte(own_dask, serve, cli):
    site = serve(branching(200, delay=0.03))
    alone = crawl(cli.folder / "alone", site.url())
    site.log.clear()
    options = {"CLUSTER": own_dask.address, "CLUSTER_TIMEOUT": 5, "CONCURRENT_REQUESTS": 4}
    first, second = own_dask.add_workers("a", "b")

    def wait_for_pages(count):
        enough = len(site.requested) + count
        until(lambda: len(site.requested) >= enough, 60)

    # The coordinator is killed, and the workers end what they started for it.
    run = cli.start_crawl(site.url(), **options)
    wait_for_pages(40)
    run.kill()
    until(lambda: not any(psutil.Process(each.popen.pid).children() for each in (first, second)))

    # One worker is killed. The other hangs, is given up, and joins again.
    run = cli.start_crawl(site.url(), **options)
    until(lambda: all(psutil.Process(each.popen.pid).children() for each in (first, second)))
    wait_for_pages(30)
    first.kill()
    wait_for_pages(30)
    second.popen.send_signal(signal.SIGSTOP)
    until(lambda: "has not answered for 5 s" in run.stderr)
    second.popen.send_signal(signal.SIGCONT)

    assert len(run.wait().pages) == 200
    assert cli.result_files() == alone
    assert "has gone" in run.stderr and run.stderr.count("then lost") == 1
    assert "Traceback" not in run.stderr


def test_what_a_lost_worker_had_is_asked_for_again_at_the_hosts_pace(dask, serve, tmp_path):
    pages = branching(6, delay=0.1)
    [extra] = dask.add_workers("c")
    process = psutil.Process(dask.workers.pop().popen.pid)

    def kill_it_if_it_asked(asked):
        if extra.code is None:
            until(process.children)
            if any(each.raddr[1:] == (site.port,) for each in process.net_connections()):
                extra.kill()
        return pages[asked.target]

    site = serve({...: kill_it_if_it_asked})
    pace = {"DOWNLOAD_DELAY": 0.5, "DOWNLOAD_DELAY_JITTER": 0}
    crawl(tmp_path, site.url(), CLUSTER=dask.address, ROBOTSTXT_OBEY=False, **pace)
    assert (len(site.requested), len(set(site.requested))) == (7, 6)
    assert min(later.at - earlier.at for earlier, later in pairwise(site.log[1:])) > 0.2


def test_without_a_worker_of_this_version_nothing_is_sent(own_dask, dask, serve, tmp_path, capsys):
    site, other = serve(branching(3)), tmp_path / "other"
    shutil.copytree(Path(webcrawler.__file__).parent, other / "webcrawler")
    (other / "webcrawler/newer.py").write_text("A_CHANGE = 1\n")
    own_dask.add_workers("other", PYTHONPATH=str(other))

    with pytest.raises(CrawlError, match="has no worker to use"):
        crawl(tmp_path / "out", site.url(), CLUSTER=own_dask.address, CLUSTER_TIMEOUT=1)
    [line] = capsys.readouterr().err.splitlines()
    assert "is not used: it has version" in line
    assert site.log == []

    crawl(tmp_path / "out", site.url(), CLUSTER=dask.address)
    assert len(site.requested) == 3


@pytest.mark.parametrize(
    "address", ["head", "tcp://", "http://head:8786", "inproc://a/1", "tcp://head:99999"]
)
def test_a_bad_address_is_named(address, tmp_path):
    with pytest.raises(CrawlError, match="Bad CLUSTER: expected local"):
        crawl(tmp_path, "http://127.0.0.1:1/", CLUSTER=address)


def test_no_scheduler_touches_no_file(dead_url, tmp_path):
    address = dead_url.replace("http", "tcp").rstrip("/")
    with pytest.raises(CrawlError, match=f"No Dask scheduler answers at {address}: connection refused"):
        crawl(tmp_path / "out", dead_url, CLUSTER=address, CLUSTER_TIMEOUT=0.1)
    assert not (tmp_path / "out").exists()
