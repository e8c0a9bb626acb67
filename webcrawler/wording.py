"""Small turns of phrase for messages."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    """`1 page`, `1,200 pages`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str], most: int) -> str:
    """`a, b, and 3 more`."""
    rest = [f"and {len(items) - most:,} more"] if len(items) > most else []
    return ", ".join([*items[:most], *rest])


def one_and_others(url: str, others: int) -> str:
    return f"{url} and {counted(others, 'other page')}" if others else url
