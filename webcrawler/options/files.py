"""Reading the text files that users name in arguments."""

from pathlib import Path

from webcrawler.errors import CrawlError
from webcrawler.web.text import decode_plain


def read_text(path: Path, argument: str) -> str:
    """The file's text, in whichever encoding an editor saved it."""
    try:
        return decode_plain(path.read_bytes(), "text/plain")
    except OSError as error:
        raise CrawlError(f"Bad {argument}: cannot read {path}: {error.strerror}.") from None
