"""The `webcrawler` console script: Scrapy's command line with this project's settings, from any folder."""

import os
import signal
import sys

from webcrawler.garbage import collect_seldom

_OVERVIEW = """\
Crawl a whole site into one folder, then search, audit and diff it offline.

  webcrawler crawl site -a root_url=URL   crawl a site into crawls/HOST, or resume that crawl
  webcrawler search FOLDER WORDS          find pages by their text
  webcrawler audit FOLDER                 list broken links and other faults; --html FILE for a report
  webcrawler diff FOLDER                  compare the folder's last two crawls
  webcrawler export FOLDER FORMAT         write CSV, GraphML, a sitemap, Markdown or JSON
  webcrawler serve                        do all that from a browser, or over HTTP

Add --help to a command for its options. Scrapy's other commands, such as shell, work too."""


def main() -> None:
    if sys.argv[1:] in ([], ["-h"], ["--help"], ["help"]):
        print(_OVERVIEW)
        return
    os.environ["SCRAPY_SETTINGS_MODULE"] = "webcrawler.settings"
    collect_seldom()  # before the imports, which it makes a tenth quicker
    try:
        from scrapy.cmdline import execute

        execute()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
