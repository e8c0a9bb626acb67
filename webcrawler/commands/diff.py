"""`scrapy diff`."""

from webcrawler.cli.adapter import CommandAdapter
from webcrawler.cli.diff import DiffCommand


class Command(CommandAdapter):
    command = DiffCommand()
