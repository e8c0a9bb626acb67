"""An offline copy beside wget's, and reading PDF files beside pdftotext."""

import gzip
import shlex
import sys
from functools import partial
from pathlib import Path

import pypdfium2

from benchmarks import PROGRAMS, BenchmarkError
from benchmarks.machine import is_isolated, require_program
from benchmarks.nginx import Site, serve
from benchmarks.ours import CRAWL_FOLDER, WEBCRAWLER, crawl_command
from benchmarks.process import Process, scratch_folder
from benchmarks.runs import USAGE_COLUMNS, Run, in_turn, run_afresh
from benchmarks.sites import DOCS, load_sites
from benchmarks.suites import Plan, Suite
from benchmarks.table import Table

LATENCY = 0.02


def compare_mirrors(site: Site, plan: Plan) -> None:
    if site.links_to_internet and not is_isolated():
        raise BenchmarkError(f"{site.title} loads files from the internet, so it needs a network namespace.")
    wget = require_program("wget", package="wget")
    with serve(site, latency=LATENCY) as server:
        steps = crawl_command(server, feed=None, files="all"), [WEBCRAWLER, "export", CRAWL_FOLDER, "mirror"]
        crawl, export = (shlex.join(map(str, step)) for step in steps)
        commands = {
            "`files=all`, then `export mirror`": f"{crawl} && {export} -o mirror",
            # wget exits with 8 where any link is broken.
            "`wget -mkp`": f"{wget} -q -mkp --no-proxy {server.url} || [ $? = 8 ]",
        }
        entrants = {name: partial(run_afresh, server, ["sh", "-c", line]) for name, line in commands.items()}
        results = in_turn(entrants, plan.runs)
    ours, theirs = results.values()
    title = f"An offline copy of {site.title}, with {LATENCY * 1000:.0f} ms of latency"
    table = Table(title, "program", *USAGE_COLUMNS, "time ÷ ours", "requests", "pages")
    for name, series in results.items():
        counts = f"{len(series[0].hits):,}", series.pages_cell(theirs[0].pages)
        table.row(name, *series.usage_cells(), series.ratio_cell(ours, theirs[0].pages), *counts)


def compare_pdf_readers(plan: Plan) -> None:
    pdftotext = require_program("pdftotext", package="poppler-utils")
    source = plan.folder or DOCS
    with scratch_folder() as folder:
        files = _copy_pdfs(source, folder)
        if not files:
            raise BenchmarkError(f"{source} has no PDF file. Name a folder of them with --folder.")
        pages = sum(len(pypdfium2.PdfDocument(file)) for file in files)

        def timed(*command: str | Path) -> Run:
            with Process([*command, *files], folder) as process:
                return Run(process.wait())

        one_by_one = f'for file; do {pdftotext} -q "$file" /dev/null; done'
        entrants = {
            "webcrawler, with links": partial(timed, sys.executable, PROGRAMS / "read_documents.py"),
            "`pdftotext`": partial(timed, "sh", "-c", one_by_one, "sh"),
        }
        results = in_turn(entrants, plan.runs)
    title = f"{len(files)} PDF files of {pages:,} pages in {source}, on one core"
    table = Table(title, "reader", *USAGE_COLUMNS, "pages a second")
    for name, series in results.items():
        table.row(name, *series.usage_cells(), series.failure or f"{pages / series.seconds:,.0f}")


def _copy_pdfs(source: Path, folder: Path) -> list[Path]:
    """Debian ships most of its PDF manuals gzipped."""
    copies = []
    for number, file in enumerate(sorted([*source.rglob("*.pdf"), *source.rglob("*.pdf.gz")])):
        copies.append(folder / f"{number}.pdf")
        copies[-1].write_bytes(
            gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        )
    return copies


def run(plan: Plan) -> None:
    if "mirror" in plan.only:
        for site in load_sites(plan.sites, plan.pages):
            compare_mirrors(site, plan)
    if "pdf" in plan.only:
        compare_pdf_readers(plan)


SUITE = Suite(
    "an offline copy beside wget, and PDF files beside pdftotext",
    run,
    rows=("mirror", "pdf"),
    sites=("python",),
    pages=1000,
    folder_help=f"a folder of PDF files; default: {DOCS}",
)
