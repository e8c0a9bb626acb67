"""A browser only where a page needs one, against a browser for every page."""

from functools import partial
from itertools import pairwise

from benchmarks.generated import scripted_site
from benchmarks.machine import require_program
from benchmarks.nginx import Site, serve
from benchmarks.ours import AT_ONCE, crawl_command
from benchmarks.peers import STOCK_PLAYWRIGHT
from benchmarks.runs import USAGE_COLUMNS, Run, in_turn, run_afresh
from benchmarks.suites import Plan, Suite
from benchmarks.table import Table, megabytes

MODES = ("auto", "always", "never")
FIFTHS = ("first", "second", "third", "fourth", "last")


def peak_memory_by_fifth(run: Run) -> list[int]:
    """The peak while each fifth of the pages was fetched."""
    times = [hit.answered for hit in run.hits if hit.page]
    bounds = [times[(len(times) - 1) * part // len(FIFTHS)] for part in range(len(FIFTHS) + 1)]
    return [
        max((size for at, size in run.usage.memory.items() if start <= at <= end), default=0)
        for start, end in pairwise(bounds)
    ]


def run(plan: Plan) -> None:
    require_program("chromium", package="chromium")
    compare(plan, scripted_site(plan.pages))
    compare(plan, scripted_site(plan.pages, one_in=1))  # a page without scripts is not waited for


def compare(plan: Plan, site: Site) -> None:
    with serve(site) as server:
        commands = {mode: crawl_command(server, render=mode) for mode in MODES}
        commands["stock"] = STOCK_PLAYWRIGHT.command(server.url, AT_ONCE)
        entrants = {name: partial(run_afresh, server, commands[name]) for name in plan.only}
        results = in_turn(entrants, plan.runs, may_rest=("always", "stock"))
    titles = {mode: f"`render={mode}`" for mode in MODES} | {"stock": STOCK_PLAYWRIGHT.title}

    table = Table(site.title, "crawler", *USAGE_COLUMNS, "time ÷ auto", "pages")
    for name, series in results.items():
        ratio = series.ratio_cell(results.get("auto"), plan.pages)
        table.row(titles[name], *series.usage_cells(), ratio, series.pages_cell(plan.pages))

    title = "Peak MB in each fifth of the pages (what Chromium's processes share is counted in each)"
    table = Table(title, "crawler", *FIFTHS)
    for name, series in results.items():
        if name in ("always", "stock") and not series.fault(plan.pages):
            table.row(titles[name], *map(megabytes, peak_memory_by_fifth(series[0])))


SUITE = Suite(
    "render=auto against a browser for every page",
    run,
    rows=(*MODES, "stock"),
    pages=500,
    peers={"stock": STOCK_PLAYWRIGHT},
)
