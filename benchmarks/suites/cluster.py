"""One crawl on Dask workers: how it scales, and how many of them one coordinator can feed."""

import json
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks import PROGRAMS, BenchmarkError
from benchmarks.generated import pdf_site, scripted_site, small_site
from benchmarks.machine import require_program
from benchmarks.nginx import Server, free_port, serve
from benchmarks.ours import WEBCRAWLER, crawl_command
from benchmarks.process import Process, scratch_folder
from benchmarks.suites import Plan, Suite
from benchmarks.table import Table, progress

DASK = WEBCRAWLER.with_name("dask")
ON_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
SIZES = (8, 4, 2, 1)
AT_ONCE = 64


@contextmanager
def dask_cluster(size: int) -> Iterator[tuple[str, list[Process]]]:
    """The scheduler's address, and workers of one core each."""
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:

        def start(*arguments: str) -> Process:
            folder = stack.enter_context(scratch_folder())
            return stack.enter_context(Process([DASK, *arguments, *ON_LOOPBACK], folder))

        start("scheduler", "--port", str(port)).stop_sampling()
        workers = [start("worker", address, "--no-nanny", "--nthreads", "1") for _ in range(size)]
        for worker in workers:
            while not worker.has_said("Registered to"):
                if not worker.is_running():
                    raise BenchmarkError(f"A worker did not start: {worker.last_words()}")
                time.sleep(0.1)
        yield address, workers


def crawl(server: Server, address: str, pages: int, **options: object) -> tuple[float, list[Any]]:
    """The coordinator's CPU seconds, and the feed's items."""
    command = crawl_command(server, CLUSTER=address, CONCURRENT_REQUESTS=AT_ONCE, limit=pages, **options)
    with scratch_folder() as folder, Process(command, folder) as process:
        if (usage := process.wait()).failure:
            raise BenchmarkError(f"The crawl failed with {usage.failure}")
        items = list(map(json.loads, Path(folder, "pages.jsonl").read_bytes().splitlines()))
    if (whole := sum(item["status"] == 200 and not item["error"] for item in items)) != pages:
        raise BenchmarkError(f"The crawl has {whole:,} of {pages:,} pages.")
    progress(f"{pages:,} pages: {usage.seconds:.1f} s, {usage.cpu_seconds:.1f} s of CPU on the coordinator")
    return usage.cpu_seconds, items


def scaling(plan: Plan) -> None:
    speeds: dict[int, float] = {}
    each = max(1, plan.pages // 4)
    extractors = PROGRAMS / "waiting_extractor.py"

    def speed(pages: int) -> float:
        _, items = crawl(server, address, pages, extractors=extractors)
        starts, ends = zip(*(item["data"]["busy"][0] for item in items), strict=True)
        return float(pages / (max(ends) - min(starts)))

    with serve(small_site(each * SIZES[0])) as server, dask_cluster(SIZES[0]) as (address, workers):
        for worker in workers:
            worker.stop_sampling()
        speed(each)  # so that each worker has done its imports, which compete for this one machine
        for size in SIZES:
            while len(workers) > size:
                workers.pop().kill()
            speeds[size] = median(speed(each * size) for _ in range(plan.runs))
    title = "An extractor that waits 200 ms on each page, from its first page to its last"
    table = Table(title, "workers", "pages", "pages a second", "of linear")
    for size, pace in sorted(speeds.items()):
        table.row(str(size), f"{each * size:,}", f"{pace:.1f}", f"{pace / size / speeds[1]:.0%}")


def cost(plan: Plan) -> None:
    require_program("chromium", package="chromium")
    few = max(2, plan.pages // 2)
    kinds = {
        "plain, 9 kB and 50 links": (small_site(plan.pages * 20), plan.pages * 20, {}),
        "rendered, with one script each": (scripted_site(few, one_in=1), few, {}),
        "PDF of 20 pages": (pdf_site(plan.pages), plan.pages, {"files": "documents"}),
    }
    columns = (
        "pages",
        "coordinator, CPU ms a page",
        "workers, CPU ms a page",
        "worker cores that one coordinator feeds",
    )
    table = Table("On two workers, less a crawl of one page", "page", *columns)
    for kind, (site, pages, options) in kinds.items():
        with serve(site) as server, dask_cluster(2) as (address, workers):
            start_up, _ = crawl(server, address, 1, **options)
            before = sum(worker.cpu_seconds for worker in workers)
            coordinator = (
                median(crawl(server, address, pages, **options)[0] for _ in range(plan.runs)) - start_up
            )
            theirs = (sum(worker.cpu_seconds for worker in workers) - before) / plan.runs
        costs = [f"{seconds * 1000 / pages:.2f}" for seconds in (coordinator, theirs)]
        table.row(kind, f"{pages:,}", *costs, f"{theirs / coordinator:.1f}" if coordinator > 0 else "")


def run(plan: Plan) -> None:
    if not DASK.exists():
        raise BenchmarkError("Dask is missing: pip install '.[cluster]'")
    if "scaling" in plan.only:
        scaling(plan)
    if "cost" in plan.only:
        cost(plan)


SUITE = Suite(
    "1 to 8 Dask workers, and the coordinator's cost a page",
    run,
    rows=("scaling", "cost"),
    pages=160,
    runs=1,
)
