"""Measure webcrawler against nginx on loopback, and print Markdown tables.

Wall time, CPU time and peak memory (resident, summed) are medians, and cover every process that a
crawler starts. Pages are counted in the server's log. A peer that has run for 20 s is not run again.
"""

import argparse
import compileall
import signal
import sys
from pathlib import Path

import webcrawler
from benchmarks import BenchmarkError, machine
from benchmarks.sites import SITE_NAMES
from benchmarks.suites import (
    Plan,
    broad,
    cluster,
    commands,
    features,
    files,
    latency,
    linkcheck,
    peers,
    render,
    scale,
    service,
)

SUITES = {
    "peers": peers.SUITE,
    "features": features.SUITE,
    "latency": latency.SUITE,
    "files": files.SUITE,
    "scale": scale.SUITE,
    "broad": broad.SUITE,
    "cluster": cluster.SUITE,
    "commands": commands.SUITE,
    "linkcheck": linkcheck.SUITE,
    "render": render.SUITE,
    "service": service.SUITE,
}


def argument_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    suites = parser.add_subparsers(dest="suite", required=True)
    for name, suite in SUITES.items():
        add = suites.add_parser(name, help=suite.about, description=suite.about).add_argument
        add("--runs", type=int, default=suite.runs, help="default: %(default)s")
        add("--only", nargs="+", choices=suite.rows, default=suite.rows, metavar="ROW", help="%(choices)s")
        add("--pages", type=int, default=suite.pages, help="size of the generated site; default: %(default)s")
        if suite.sites:
            about = f"%(choices)s; default: {' '.join(suite.sites)}"
            add("--sites", nargs="*", choices=SITE_NAMES, default=suite.sites, metavar="SITE", help=about)
        if suite.folder_help:
            add("--folder", type=Path, help=suite.folder_help)
    return parser


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that servers and crawlers are ended too
    arguments = vars(argument_parser().parse_args())
    suite = SUITES[arguments.pop("suite")]
    plan = Plan(**arguments)
    for row, peer in suite.peers.items():
        if row in plan.only:
            peer.install()
    machine.isolate()
    compileall.compile_dir(webcrawler.__path__[0], quiet=2)  # as pip would have
    print(f"`python -m benchmarks {' '.join(sys.argv[1:])}` on {machine.describe()}", flush=True)
    suite.run(plan)


if __name__ == "__main__":
    try:
        main()
    except BenchmarkError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
