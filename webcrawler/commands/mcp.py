"""`scrapy mcp`."""

from webcrawler.cli.adapter import CommandAdapter
from webcrawler.cli.mcp import McpCommand


class Command(CommandAdapter):
    command = McpCommand()
