"""`scrapy extract`."""

from webcrawler.cli.adapter import CommandAdapter
from webcrawler.cli.extract import ExtractCommand


class Command(CommandAdapter):
    command = ExtractCommand()
