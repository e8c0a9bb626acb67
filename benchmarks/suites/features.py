"""What each feature and each way in costs, against webcrawler's own default run."""

import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from benchmarks import PROGRAMS
from benchmarks.generated import small_site
from benchmarks.machine import is_isolated
from benchmarks.nginx import Server, Site, serve
from benchmarks.ours import AT_ONCE, CRAWL_FOLDER, crawl_command, default_render, service
from benchmarks.process import scratch_folder
from benchmarks.runs import USAGE_COLUMNS, Run, Series, in_turn, run_afresh, run_in
from benchmarks.sites import load_sites, words_of
from benchmarks.suites import Plan, Suite
from benchmarks.table import Table, megabytes

HOSTS = 200
FIELDS = (
    '{"heading": "h1::text", "notes": ".note::text", "about": "//meta[@name=\\"description\\"]/@content"}'
)


def with_options(server: Server, feed: str | None = "pages.jsonl", **options: object) -> Run:
    return run_afresh(server, crawl_command(server, feed=feed, **options))


def with_keywords(server: Server, count: int) -> Run:
    return with_options(server, keywords=",".join(words_of(server.site, count)))


def over_https(server: Server) -> Run:
    with serve(server.site, https=True) as secure:
        return with_options(secure)


def through_library(server: Server) -> Run:
    command = [sys.executable, str(PROGRAMS / "library_crawl.py"), server.url, default_render(server)]
    return run_afresh(server, command, CONCURRENT=str(AT_ONCE))


def through_subclass(server: Server) -> Run:
    program, _, _, *arguments = crawl_command(server)
    return run_afresh(server, [program, "runspider", PROGRAMS / "own_spider.py", *arguments])


def through_service(server: Server) -> Run:
    """From the POST to the end of the crawl. The memory includes the service's own."""
    [keyword] = words_of(server.site, 1)
    with scratch_folder() as folder, service(folder) as running:
        posted, cpu_before = time.time(), running.process.cpu_seconds
        running.crawl(server, keyword)
        seconds, failure = time.time() - posted, running.status()["error"]
        usage = running.process.kill()
    usage = replace(usage, seconds=seconds, cpu_seconds=usage.cpu_seconds - cpu_before, failure=failure)
    return Run(usage, server.take_hits())


VARIANTS: dict[str, tuple[str, Callable[[Server], Run]]] = {
    "default": ("defaults: JSONL feed, visitor log, `render=auto`", with_options),
    "keyword": ("1 keyword", partial(with_keywords, count=1)),
    "keywords": ("1,000 keywords", partial(with_keywords, count=1000)),
    "csv": ("CSV feed", partial(with_options, feed="pages.csv")),
    "no-feed": ("no feed", partial(with_options, feed=None)),
    "log-requests": ("`VISIT_LOG=requests`", partial(with_options, VISIT_LOG="requests")),
    "log-off": ("`VISIT_LOG=off`", partial(with_options, VISIT_LOG="off")),
    "assets": ("`check=assets`", partial(with_options, check="assets")),
    "files": ("`files=all`", partial(with_options, files="all")),
    "signed-in": ("signed in, by a header", partial(with_options, headers='{"Authorization": "Bearer x"}')),
    "never": ("`render=never`", partial(with_options, render="never")),
    "depth": ("`DEPTH_LIMIT`, beyond the deepest page", partial(with_options, DEPTH_LIMIT=100)),
    "https": ("HTTPS with gzip", over_https),
    "select": ("`-a select=`, with three fields", partial(with_options, select=FIELDS)),
    "extractor": ("`-a extractors=`", partial(with_options, extractors=PROGRAMS / "library_crawl.py")),
    "library": ("`Crawler(...)` with the same extractor", through_library),
    "subclass": ("a subclass with a callback, middlewares and a pipeline", through_subclass),
    "post": ("`POST /crawler`, 1 keyword", through_service),
}


def compare_variants(site: Site, plan: Plan) -> None:
    chosen = [
        name for name in plan.only if name in VARIANTS and (name not in ("assets", "files") or is_isolated())
    ]
    if not chosen:
        return
    with serve(site) as server:
        entrants = {name: partial(VARIANTS[name][1], server) for name in ("default", *chosen)}
        results = in_turn(entrants, plan.runs)
    default = results["default"]
    expected = default[0].pages
    table = Table(f"Features, {site.title}", "crawl", *USAGE_COLUMNS, "time ÷ default", "pages")
    for name, series in results.items():
        ratio = series.ratio_cell(default, expected)
        table.row(VARIANTS[name][0], *series.usage_cells(), ratio, series.pages_cell(expected))


def crawl_twice(site: Site, plan: Plan) -> None:
    results = {"first": Series(), "second": Series()}
    store_sizes = {}
    with serve(site) as server:
        for _ in range(plan.runs):
            with scratch_folder() as folder:
                for name, series in results.items():
                    series.append(run_in(folder, server, crawl_command(server)))
                    store = (folder / CRAWL_FOLDER).glob("crawl.db*")
                    store_sizes[name] = sum(file.stat().st_size for file in store)
    downloads = {name: sum(hit.size for hit in series[0].hits) for name, series in results.items()}
    table = Table(f"Two crawls, {site.title}", "crawl", *USAGE_COLUMNS, "MB sent", "crawl.db MB", "pages")
    for name, series in results.items():
        sizes = [
            f"{megabytes(size[name])} ({size[name] / size['first']:.1%})" for size in (downloads, store_sizes)
        ]
        table.row(name, *series.usage_cells(), *sizes, series.pages_cell(results["first"][0].pages))


def crawl_many_hosts(plan: Plan) -> None:
    each = max(plan.pages // HOSTS, 1)
    pages = each * HOSTS
    with (
        serve(small_site(pages)) as one,
        serve(small_site(each), hosts=HOSTS) as many,
        scratch_folder() as folder,
    ):
        (folder / "urls.txt").write_text("\n".join(many.urls))
        entrants = {
            "1": partial(with_options, one),
            str(HOSTS): partial(with_options, many, urls=folder / "urls.txt"),
        }
        results = in_turn(entrants, plan.runs)
    table = Table(f"{pages:,} pages over many hosts", "hosts", *USAGE_COLUMNS, "time ÷ one host", "pages")
    for name, series in results.items():
        table.row(
            name, *series.usage_cells(), series.ratio_cell(results["1"], pages), series.pages_cell(pages)
        )


def run(plan: Plan) -> None:
    for site in load_sites(plan.sites, plan.pages):
        compare_variants(site, plan)
        if "recrawl" in plan.only:
            crawl_twice(site, plan)
    if "hosts" in plan.only:
        crawl_many_hosts(plan)


SUITE = Suite(
    "what each feature costs, against the default crawl",
    run,
    rows=(*VARIANTS, "recrawl", "hosts"),
    sites=("small",),
    pages=10_000,
)
