"""The `webcrawler` console script: Scrapy's command line with this project's settings, from any folder."""

import os

from scrapy.cmdline import execute


def main() -> None:
    os.environ["SCRAPY_SETTINGS_MODULE"] = "webcrawler.settings"
    execute()
