"""The `webcrawler` console script: Scrapy's command line with this project's settings, from any folder."""

import argparse
import gc
import os
import signal
import sys
from importlib import import_module

from webcrawler.cli.command import Command
from webcrawler.process import collect_seldom, fill_closed_streams

_OVERVIEW = """\
Crawl a whole site into one folder, then search, audit and diff it offline.

  webcrawler crawl site -a root_url=URL   crawl a site into crawls/HOST, or resume that crawl
  webcrawler search FOLDER WORDS          find pages by their text
  webcrawler audit FOLDER                 list broken links and other faults; --html FILE for a report
  webcrawler linkcheck PATH_OR_URL        crawl and audit a build folder or a site, in one command
  webcrawler diff FOLDER                  compare the folder's last two crawls
  webcrawler export FOLDER FORMAT         write CSV, GraphML, a sitemap, Markdown or JSON
  webcrawler extract FOLDER --select ...  get fields out of the pages by CSS or XPath, as a table
  webcrawler login URL -o FILE            sign in with a browser, for crawl site -a cookies=FILE
  webcrawler serve                        do all that from a browser, or over HTTP
  webcrawler mcp                          offer it to a language model, as an MCP server

Add --help to a command for its options. Scrapy's other commands, such as shell, work too."""


# Each is `NameCommand` in `cli/name.py`, and starts in a third of the time that Scrapy takes to load.
_PLAIN_COMMANDS = ("audit", "diff", "export", "extract", "linkcheck", "login", "mcp", "search", "serve")


def main() -> None:
    fill_closed_streams()
    if sys.argv[1:] in ([], ["-h"], ["--help"], ["help"]):
        print(_OVERVIEW)
        return
    os.environ["SCRAPY_SETTINGS_MODULE"] = "webcrawler.settings"
    collect_seldom()  # before the imports, which it makes a tenth quicker
    if holds_many_objects := sys.argv[1] in ("audit", "crawl"):
        gc.disable()  # an audit makes next to no cycles, and a crawl turns it on as its spider opens
    try:
        if sys.argv[1] in _PLAIN_COMMANDS:
            sys.exit(_run_plain(sys.argv[1], sys.argv[2:]))
        from scrapy.cmdline import execute

        execute()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    finally:
        if holds_many_objects:
            gc.freeze()  # or Python would search all that they hold for cycles as it exits


def _run_plain(name: str, words: list[str]) -> int:
    command: Command = getattr(import_module(f"webcrawler.cli.{name}"), f"{name.title()}Command")()
    parser = argparse.ArgumentParser(
        usage=f"webcrawler {name} {command.syntax}", description=f"{command.summary}. {command.details}"
    )
    command.add_options(parser)
    opts, leftovers = parser.parse_known_args(command.as_arguments(words))
    return command.run(leftovers, opts)
