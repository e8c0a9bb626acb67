"""Reading the text files that users name in arguments."""

from pathlib import Path

from turbohtml.detect import detect

from webcrawler.errors import CrawlError


def read_text(path: Path, argument: str) -> str:
    """The file's text, in whichever encoding an editor saved it."""
    try:
        data = path.expanduser().read_bytes()
    except OSError as error:
        raise CrawlError(f"Bad {argument}: cannot read {path}: {error.strerror}.") from None
    return data.decode(detect(data).codec or "utf-8").removeprefix("\ufeff")
