"""`scrapy serve`."""

from webcrawler.cli.adapter import CommandAdapter
from webcrawler.cli.serve import ServeCommand


class Command(CommandAdapter):
    command = ServeCommand()
