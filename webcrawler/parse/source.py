"""One response, opened: what the steps of parsing read from."""

from typing import NamedTuple

from webcrawler.parse.options import Hints
from webcrawler.records import Fetched
from webcrawler.web.document import Document


class Source(NamedTuple):
    fetched: Fetched
    hints: Hints
    headers: dict[str, list[str]]  # those that shape a page, by their names in lower case
    content_type: str
    document: Document | None
