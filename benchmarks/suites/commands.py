"""The commands that ask a stored crawl, against the time that the crawl took."""

from pathlib import Path

from benchmarks import BenchmarkError
from benchmarks.generated import huge_site, word
from benchmarks.nginx import Site, serve
from benchmarks.ours import CRAWL_FOLDER, WEBCRAWLER, crawl_command
from benchmarks.process import Process, scratch_folder
from benchmarks.runs import USAGE_COLUMNS, Run, Series, run_in
from benchmarks.sites import load_sites, words_of
from benchmarks.suites import Plan, Suite
from benchmarks.table import Table

EXPORTS = ("pages", "links", "skipped", "graphml", "sitemap", "result", "site-map", "keywords")
MARKDOWN_EXPORTS = ("markdown", "chunks", "llms", "llms-full")
QUESTIONS = {  # each as typed, without the folder
    "search": "search WORD",
    "audit": "audit --fail-on trap",  # the manuals have broken links, and exit code 1 should mean a failure
    "audit-all": "audit --fail-on trap --checks all",
    "audit-html": "audit --fail-on trap --html audit.html",
    "diff": "diff",
    "extract": 'extract --select {"heading":"h1::text","notes":".note::text"} -o rows.csv',
    "structured": "export structured -o exported",
    **{name: f"export {name} -o exported" for name in EXPORTS + MARKDOWN_EXPORTS},
    "mirror": "export mirror -o exported",
    "warc": "export warc -o exported.warc.gz",
    "wacz": "export wacz -o exported.wacz",
    "markdown-files": "export markdown -o exported/",
}
GENERATED_KEYWORD = word(1000)


def ask(question: str, crawl: Path, keyword: str) -> Run:
    command, *arguments = question.replace("WORD", keyword).split()
    with scratch_folder() as folder, Process([WEBCRAWLER, command, crawl, *arguments], folder) as process:
        return Run(process.wait())


def ask_all(title: str, crawl: Path, keyword: str, plan: Plan, crawled: Series | None = None) -> None:
    table = Table(f"Commands, {title}", "command", *USAGE_COLUMNS, "time ÷ crawl")

    def report(label: str, series: Series) -> None:
        verdict = f"**failed**: {series.failure}" if series.failure else series.ratio_cell(crawled, 0)
        table.row(label, *series.usage_cells(), verdict)

    if crawled:
        report(f"the crawl (pages: {len(crawled[0].pages):,})", crawled)
    for name in plan.only:
        question = QUESTIONS[name]
        if name == "search":
            report("first `search`, which builds the index", Series([ask(question, crawl, keyword)]))
        series = Series()
        while len(series) < plan.runs and not series.has_run_long:
            series.append(ask(question, crawl, keyword))
        report(f"`{question}`", series)


def crawl_and_ask(site: Site, keyword: str, plan: Plan) -> None:
    with serve(site) as server, scratch_folder() as folder:
        command = crawl_command(server, keywords=keyword)
        crawled = Series([run_in(folder, server, command)])
        if crawled.failure:
            raise BenchmarkError(f"The crawl failed with {crawled.failure}")
        if "diff" in plan.only:
            run_in(folder, server, command)
        ask_all(site.title, folder / CRAWL_FOLDER, keyword, plan, crawled)


def run(plan: Plan) -> None:
    if plan.folder:
        ask_all(str(plan.folder), plan.folder.resolve(), GENERATED_KEYWORD, plan)
        return
    for site in load_sites(plan.sites, plan.pages):
        crawl_and_ask(site, words_of(site, 1)[0], plan)
    for pages in (plan.pages, plan.pages * 10) if plan.pages else ():
        crawl_and_ask(huge_site(pages), GENERATED_KEYWORD, plan)


SUITE = Suite(
    "search, audit, diff and export: on the sites, then on --pages (0 for none) and ten times that",
    run,
    rows=tuple(QUESTIONS),
    sites=("jdk",),
    pages=10_000,
    folder_help="ask only this crawl folder, such as one that the scale suite kept",
)
