"""webcrawler beside other crawlers."""

from functools import partial

from benchmarks import CACHE
from benchmarks.nginx import Site, serve
from benchmarks.ours import AT_ONCE, crawl_command
from benchmarks.peers import PEERS
from benchmarks.runs import USAGE_COLUMNS, Series, in_turn, run_afresh
from benchmarks.sites import load_sites
from benchmarks.suites import Plan, Suite
from benchmarks.table import Table, progress


def run(plan: Plan) -> None:
    for site in load_sites(plan.sites, plan.pages):
        with serve(site) as server:
            commands = {name: peer.command(server.url, AT_ONCE) for name, peer in PEERS.items()}
            commands["ours"] = crawl_command(server)
            entrants = {name: partial(run_afresh, server, commands[name]) for name in plan.only}
            report(site, in_turn(entrants, plan.runs, may_rest=PEERS))


def stock_pages(site: Site, stock: Series | None) -> set[str]:
    """The pages that the stock spider fetches. They are kept for the runs that leave it out."""
    kept = CACHE / "stock-pages" / f"{site.title}.txt"
    if stock and not stock.failure:
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text("\n".join(stock[0].pages))
    if not kept.exists():
        progress("The stock spider has never crawled this site, so missing pages go unnoticed.")
        return set()
    return set(kept.read_text().splitlines())


def report(site: Site, results: dict[str, Series]) -> None:
    expected = stock_pages(site, results.get("stock"))
    ours = results.get("ours")
    table = Table(
        f"{site.title}, {AT_ONCE} requests at once", "crawler", *USAGE_COLUMNS, "time ÷ ours", "pages"
    )
    for name, series in results.items():
        title = PEERS[name].title if name in PEERS else "webcrawler"
        table.row(
            title, *series.usage_cells(), series.ratio_cell(ours, expected), series.pages_cell(expected)
        )


SUITE = Suite(
    "webcrawler beside other crawlers",
    run,
    rows=("ours", *PEERS),
    sites=("one-page", "postgresql", "jdk", "small", "linux", "rust", "python"),
    pages=10_000,
    peers=PEERS,
)
