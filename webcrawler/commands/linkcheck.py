"""`scrapy linkcheck`."""

from webcrawler.cli.adapter import CommandAdapter
from webcrawler.cli.linkcheck import LinkcheckCommand


class Command(CommandAdapter):
    command = LinkcheckCommand()
