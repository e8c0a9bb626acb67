"""A list of URLs on as many hosts, against the same list on one.

Every name under `.localhost` is this machine, so one server stands for all the hosts, and no DNS is asked.
"""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import psutil

from benchmarks.generated import SECTION_PAGES, huge_site, word
from benchmarks.nginx import Server, serve
from benchmarks.ours import crawl_command
from benchmarks.process import Process, scratch_folder
from benchmarks.runs import USAGE_COLUMNS, Run, Series
from benchmarks.suites import Plan, Suite
from benchmarks.table import Table

PAGES_OF_A_SMALL_HOST = 5
ROWS = {
    "one": "one host",
    "few": f"a host for each {PAGES_OF_A_SMALL_HOST} URLs",
    "many": "a host for each URL, without robots.txt",
    "robots": "a host for each URL",
    "bad": "the same, with 1% more each that answer late, never answer and refuse",
}
SECONDS_FOR_A_SLOW_HOST = 2
SECONDS_FOR_A_SILENT_HOST = 5


def listed_urls(row: str, pages: int, port: int, bad_ports: list[int]) -> Iterator[str]:
    for number in range(pages):
        # A folder for each, so that a page brings as many new links on one host as on many.
        path = f"/{word(number)}/{number % (SECTION_PAGES - 1) + 1}.html"
        host = number // {"one": pages, "few": PAGES_OF_A_SMALL_HOST}.get(row, 1)
        yield f"http://h{host}.localhost:{port}{path}"
        if row == "bad" and number % 100 == 0:
            yield from (f"http://bad{number}.localhost:{each}{path}" for each in bad_ports)


@contextmanager
def counting_sockets(process: Process) -> Iterator[list[int]]:
    counts, done = [0], threading.Event()

    def count() -> None:
        with suppress(psutil.Error):
            while not done.wait(0.2):
                counts.append(psutil.Process(process.pid).num_fds())

    threading.Thread(target=count, daemon=True).start()
    try:
        yield counts
    finally:
        done.set()


def crawl(server: Server, row: str, pages: int) -> tuple[Run, int]:
    """Also the most descriptors that it had open."""
    with (
        scratch_folder() as folder,
        socket.create_server(("127.0.0.1", 0)) as silent,
        socket.socket() as shut,
        serve(server.site, latency=SECONDS_FOR_A_SLOW_HOST) as slow,
    ):
        shut.bind(("127.0.0.1", 0))
        bad_ports = [urlsplit(slow.url).port or 80, *(each.getsockname()[1] for each in (silent, shut))]
        urls = listed_urls(row, pages, urlsplit(server.url).port or 80, bad_ports)
        (folder / "urls.txt").write_text("\n".join(urls))
        options = {"ROBOTSTXT_OBEY": row != "many", "DOWNLOAD_TIMEOUT": SECONDS_FOR_A_SILENT_HOST}
        options["SLOW_HOST_REQUESTS"] = 240  # as at the default concurrency
        command = crawl_command(server, root_url="", urls="urls.txt", follow="false", **options)
        with Process(command, folder) as process, counting_sockets(process) as counts:
            return Run(process.wait(), server.take_hits()), max(counts)


def run(plan: Plan) -> None:
    columns = ("descriptors", "requests", "s to the last page", "CPU ms a page", "÷ one host", "pages")
    table = Table(f"{plan.pages:,} URLs of 2 kB pages, with `follow=false`", "list", *USAGE_COLUMNS, *columns)
    one_host = None
    with serve(huge_site(SECTION_PAGES)) as server:
        for row in plan.only:
            crawls = [crawl(server, row, plan.pages) for _ in range(plan.runs)]
            series = Series(each for each, _ in crawls)
            cost = min(each.usage.cpu_seconds for each in series) * 1000 / plan.pages
            one_host = cost if row == "one" else one_host
            counts = f"{max(most for _, most in crawls):,}", f"{len(series[0].hits):,}"
            times = f"{series[0].fetching_seconds:.1f}", f"{cost:.2f}"
            ratio = f"{cost / one_host:.2f}" if one_host else ""
            table.row(ROWS[row], *series.usage_cells(), *counts, *times, ratio, series.pages_cell(plan.pages))


SUITE = Suite("a list of URLs on many hosts, some dead", run, rows=tuple(ROWS), pages=10_000, runs=1)
