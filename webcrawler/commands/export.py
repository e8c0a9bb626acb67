"""`scrapy export`."""

from webcrawler.cli.adapter import CommandAdapter
from webcrawler.cli.export import ExportCommand


class Command(CommandAdapter):
    command = ExportCommand()
