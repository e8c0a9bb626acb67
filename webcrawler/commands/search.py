"""`scrapy search`."""

from webcrawler.cli.adapter import CommandAdapter
from webcrawler.cli.search import SearchCommand


class Command(CommandAdapter):
    command = SearchCommand()
