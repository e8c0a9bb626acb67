"""Markdown tables on standard output, a row at a time, and progress on standard error."""

import sys


class Table:
    def __init__(self, title: str, *columns: str) -> None:
        print(f"\n### {title}\n")
        self.row(*columns)
        self.row(*["---"] * len(columns))

    def row(self, *cells: str) -> None:
        print("|", " | ".join(cells), "|", flush=True)


def progress(message: str) -> None:
    print(f"  {message}", file=sys.stderr, flush=True)


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.0f}"
