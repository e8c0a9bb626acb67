"""Reading the text files that users name in arguments."""

import os
from pathlib import Path

from webcrawler.errors import BadArgumentError


def expanded(path: str | Path) -> Path:
    """With the home folder for `~`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 - Path's own raises on an unknown ~user


def read_text(path: Path, argument: str) -> str:
    """The file's text, in whichever encoding an editor saved it."""
    from webcrawler.web.text import decode_plain  # which loads the HTML parser

    try:
        return decode_plain(path.read_bytes(), "text/plain")
    except OSError as error:
        raise BadArgumentError(argument, f"cannot read {path}: {error.strerror}.") from None
