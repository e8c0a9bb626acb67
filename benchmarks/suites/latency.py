"""How much of the speed that a server's latency allows is kept, over HTTP/1.1 and HTTP/2."""

import asyncio
from statistics import median
from urllib.parse import urlsplit

import uvloop

from benchmarks.generated import small_site
from benchmarks.nginx import Hit, Server, serve
from benchmarks.ours import crawl_command
from benchmarks.runs import USAGE_COLUMNS, Series, run_afresh
from benchmarks.suites import Plan, Suite
from benchmarks.table import Table

LATENCY = 0.05
PAGES_A_SLOT = 200  # 10 seconds of waiting
AT_ONCE = ("10", "32", "128")
PROTOCOLS = {"http": "HTTP/1.1", "https": "HTTP/1.1 over TLS", "h2": "HTTP/2 over TLS"}


def bare_client(server: Server, at_once: int, pages: int) -> list[Hit]:
    """It asks again the moment that it has an answer, so what it loses is the server's own loss."""
    url = urlsplit(server.url)

    async def ask_in_turn() -> None:
        reader, writer = await asyncio.open_connection(url.hostname, url.port)
        for _ in range(pages // at_once):
            writer.write(f"HEAD {url.path} HTTP/1.1\r\nHost: {url.hostname}\r\n\r\n".encode())
            await reader.readuntil(b"\r\n\r\n")
        writer.close()

    async def ask_all() -> None:
        await asyncio.gather(*(ask_in_turn() for _ in range(at_once)))

    uvloop.run(ask_all())
    return server.take_hits()


def share(hits: list[Hit], at_once: int) -> float:
    """Of the speed that the latency allows, from the first request to the last."""
    return sum(bool(hit.page) for hit in hits) / at_once * LATENCY / (hits[-1].answered - hits[0].asked)


def run(plan: Plan) -> None:
    title = f"{LATENCY * 1000:.0f} ms of latency: pages a second, as a share of what that allows"
    columns = ("whole process", "first to last request", "pages")
    table = Table(title, "client", "at once", *USAGE_COLUMNS, *columns)
    for protocol in [each for each in PROTOCOLS if each in plan.only] or PROTOCOLS:
        options = {"https": protocol != "http", "http2": protocol == "h2"}
        with serve(small_site(plan.pages), hosts=1, latency=LATENCY, **options) as server:
            for at_once in map(int, [each for each in AT_ONCE if each in plan.only] or AT_ONCE):
                pages = min(plan.pages, at_once * PAGES_A_SLOT)
                command = crawl_command(server, CONCURRENT_REQUESTS=at_once, limit=pages)
                series = Series(run_afresh(server, command) for _ in range(plan.runs))
                kept = median(share(each.hits, at_once) for each in series)
                shares = f"{pages / at_once * LATENCY / series.seconds:.1%}", f"{kept:.1%}"
                cells = *series.usage_cells(), *shares, series.pages_cell(pages)
                table.row(PROTOCOLS[protocol], str(at_once), *cells)
                if protocol == "http":
                    bare = share(bare_client(server, at_once, max(pages // 4, at_once)), at_once)
                    blanks = [""] * (len(USAGE_COLUMNS) + 1)
                    table.row("a bare client", str(at_once), *blanks, f"{bare:.1%}", "")


SUITE = Suite(
    "the share of the speed that 50 ms of latency allows",
    run,
    rows=(*PROTOCOLS, *AT_ONCE),
    pages=10_000,
    runs=1,
)
