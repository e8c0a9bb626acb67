"""Memory and speed on a site of a million pages, and resuming with as many queued."""

import time
from pathlib import Path

from benchmarks import BenchmarkError
from benchmarks.generated import SECTION_PAGES, huge_site
from benchmarks.nginx import Hit, Server, serve
from benchmarks.ours import crawl_command
from benchmarks.process import Process, scratch_folder
from benchmarks.runs import USAGE_COLUMNS, Run, Series, run_in
from benchmarks.suites import Plan, Suite
from benchmarks.table import Table

SPEED_COLUMNS = ("first tenth, pages/s", "last tenth, pages/s", "last ÷ first")
SHARE_BEFORE_KILL = 0.05
SETTLING_PAGES = 500  # the last listings are still being read meanwhile, which would flatter the last tenth


def speed_cells(hits: list[Hit]) -> list[str]:
    times = [hit.answered for hit in hits if hit.page]
    tenth = len(times) // 10
    if not tenth:
        return [""] * len(SPEED_COLUMNS)
    first, last = tenth / (times[tenth] - times[0]), tenth / (times[-1] - times[-1 - tenth])
    return [f"{first:,.0f}", f"{last:,.0f}", f"{last / first:.0%}"]


def crawl_whole(plan: Plan) -> None:
    site = huge_site(plan.pages)
    table = Table(f"The whole {site.title}", *USAGE_COLUMNS, *SPEED_COLUMNS, "s after the last page", "pages")
    kept = {"output": plan.folder.resolve(), "fresh": "true", "keep": 1} if plan.folder else {}
    with serve(site) as server:
        for _ in range(plan.runs):
            with scratch_folder() as folder:
                crawl = run_in(folder, server, crawl_command(server, feed="pages.jsonl", **kept))
            series, ended = Series([crawl]), crawl.usage.started + crawl.usage.seconds
            closing = f"{ended - crawl.hits[-1].answered:.1f}" if crawl.hits else ""
            table.row(*series.usage_cells(), *speed_cells(crawl.hits), closing, series.pages_cell(plan.pages))


def kill_after(enough: int, server: Server, folder: Path) -> Run:
    """Crawl `enough` pages, and end as `kill -9` does."""
    pages = 0
    with Process(crawl_command(server), folder) as process, server.log.open() as log:
        while pages < enough:
            if not process.is_running():
                raise BenchmarkError(f"The crawl ended after {pages:,} pages: {process.last_words()}")
            time.sleep(0.2)
            pages += log.read().count("\t200\t")
        return Run(process.kill(), server.take_hits())


def resume_with_full_queue(plan: Plan) -> None:
    """The listings come first, so every URL is queued by the time that a page below them is fetched."""
    untimed = plan.pages // SECTION_PAGES + SETTLING_PAGES
    share = int(plan.pages * SHARE_BEFORE_KILL)
    columns = (*USAGE_COLUMNS, *SPEED_COLUMNS, "s to the first page", "pages", "of them, fetched before")
    table = Table(f"{plan.pages:,} URLs queued", "crawl", *columns)
    with serve(huge_site(plan.pages, wide=True)) as server:
        for _ in range(plan.runs):
            fetched: set[str] = set()
            with scratch_folder() as folder:
                for name in ("until `kill -9`", "resumed"):
                    crawl = kill_after(untimed + share, server, folder)
                    first_page = next(hit.asked for hit in crawl.hits if hit.page) - crawl.usage.started
                    counts = [f"{len(crawl.pages):,}", f"{len(crawl.pages & fetched):,}"]
                    speeds = speed_cells(crawl.hits[untimed:])
                    table.row(name, *Series([crawl]).usage_cells(), *speeds, f"{first_page:.2f}", *counts)
                    fetched = crawl.pages


def run(plan: Plan) -> None:
    if "queued" in plan.only:
        resume_with_full_queue(plan)
    if "whole" in plan.only:
        crawl_whole(plan)


SUITE = Suite(
    "memory, speed and resuming at a million pages",
    run,
    rows=("queued", "whole"),
    pages=1_000_000,
    runs=1,
    folder_help="keep the whole crawl in this folder, for the commands suite",
)
