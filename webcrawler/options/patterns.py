"""Reading the regular expressions by which a command picks URLs."""

import re

from webcrawler.errors import BadArgumentError


def url_pattern(text: str, option: str) -> re.Pattern[str]:
    """`option` is what the user knows it as, such as `--match`. Raises CrawlError."""
    if not text:  # as from a CI variable that is not set
        raise BadArgumentError(option, "it is empty, and so every URL contains it.")
    try:
        return re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        raise BadArgumentError(option, f"{text} is not a regular expression ({error}).") from None
