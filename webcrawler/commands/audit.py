"""`scrapy audit`."""

from webcrawler.cli.adapter import CommandAdapter
from webcrawler.cli.audit import AuditCommand


class Command(CommandAdapter):
    command = AuditCommand()
