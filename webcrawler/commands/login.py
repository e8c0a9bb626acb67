"""`scrapy login`."""

from webcrawler.cli.adapter import CommandAdapter
from webcrawler.cli.login import LoginCommand


class Command(CommandAdapter):
    command = LoginCommand()
