"""Offering a plain command to Scrapy. It is not in `commands`, where Scrapy would take it for a command."""

import argparse

from scrapy.commands import ScrapyCommand

from webcrawler.cli.command import Command


class CommandAdapter(ScrapyCommand):
    requires_crawler_process = False
    command: Command

    def syntax(self) -> str:
        return self.command.syntax

    def short_desc(self) -> str:
        return self.command.summary

    def long_desc(self) -> str:
        return f"{self.command.summary}. {self.command.details}"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        self.command.add_options(parser)
        parser.set_defaults(profile=None)

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        """It takes none of Scrapy's."""

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        self.exitcode = self.command.run(args, opts)
